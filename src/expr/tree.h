/* The syntax tree of an expression, for the code that evaluates or rewrites it. Only for
 * src/expr. */
#pragma once

#include "expr/expr.h"
#include "expr/function.h"

/* No path through a tree is longer than this, so code may recurse over it. */
enum { MAX_HEIGHT = 1000 };

/* Each comment gives the node's field, then its children in order. */
typedef enum {
    NODE_CONSTANT,      /* value */
    NODE_VARIABLE,      /* slot, an index into expr_names */
    NODE_LOCAL,         /* slot, a comprehension's variable */
    NODE_UNARY,         /* op; the operand */
    NODE_BINARY,        /* op; left, right */
    NODE_COMPARE,       /* two or more operands, each but the first with its `comparison` */
    NODE_NOT,           /* the operand */
    NODE_AND,           /* two or more operands */
    NODE_OR,            /* two or more operands */
    NODE_CONDITIONAL,   /* the result if true, the condition, the result if false */
    NODE_SEQUENCE,      /* list_kind; the items */
    NODE_STAR,          /* what is unpacked into a sequence or a call */
    NODE_INDEX,         /* the sequence, the index */
    NODE_SLICE,         /* the sequence, start, stop, step */
    NODE_CALL,          /* function; the arguments */
    NODE_KEYWORD,       /* name; the argument */
    NODE_COMPREHENSION, /* list_kind and until; the item, then NODE_FOR and conditions */
    NODE_FOR,           /* the target (a local, or a sequence of targets), what it loops over */
    NODE_JOIN,          /* the parts of an f-string */
    NODE_FIELD,         /* conversion; the value, the format spec */

    /* expr_new leaves none of these. They let expr_expand see whether Python would fail first. */
    NODE_NAME,        /* name, of which nothing is known */
    NODE_NAMED_CALL,  /* name, of which nothing is known; the arguments */
    NODE_OTHER_CALL,  /* what is called, the arguments */
    NODE_ATTRIBUTE,   /* name; the object */
    NODE_UNSUPPORTED, /* name, in words; what Python would evaluate first */
} ExprKind;

/* A generator in any() or all() ends at the first item that settles the answer. */
typedef enum { UNTIL_END, UNTIL_TRUE, UNTIL_FALSE } Until;

typedef struct ExprNode {
    ExprKind kind;
    Operator comparison; /* with the operand before it, in a NODE_COMPARE */
    int count;           /* of children */
    int height;
    struct ExprNode *first, *last; /* children */
    struct ExprNode *next;         /* sibling */
    union {
        Value value;
        int slot;
        Operator op;
        const char *name;
        const Function *function;
        char conversion; /* 's', 'r', 'a' or none */
        struct {
            ListKind list_kind;
            Until until;
        };
    };
} ExprNode;

typedef struct Bytecode Bytecode;

struct Expr {
    ExprNode *root;
    Bytecode *code; /* NULL in a parameter's text, which is evaluated once */
    int local_count;
    GPtrArray *names; /* NULL in a parameter's text, which has no variables */
    char *source;
    ExprContext context; /* owns the nodes and their text */
};

/* Each of these functions reports a failure through the context's error. */

/* With `has_variables`, it also reads $M and .time, and lines may break anywhere. */
ExprNode *tree_parse(ExprContext *context, const char *source, bool has_variables);
/* Decides what each name in the expression's tree means. */
void tree_resolve(Expr *expr);
/* `node` is any part of `expr` that is outside its comprehensions. */
Value tree_eval(ExprContext *context, const Expr *expr, const ExprNode *node,
                const Value *variables);
/* Sets the error for a node that cannot be evaluated: NODE_NAME, or a kind after it. */
Value tree_reject(ExprContext *context, const ExprNode *node);
