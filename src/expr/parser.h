/* What the grammar shares with the reader of strings. After an error the tokens end and each
 * function still returns some node, so that only the outermost caller needs to check. */
#pragma once

#include "expr/lexer.h"
#include "expr/tree.h"

typedef struct {
    Lexer lexer;
    Machine *machine;
    int depth;
} Parser;

/* `child` may be NULL. */
ExprNode *parser_node(Parser *parser, ExprKind kind, ExprNode *child);
/* Returns `parent`. */
ExprNode *parser_add(Parser *parser, ExprNode *parent, ExprNode *child);
ExprNode *parser_constant(Parser *parser, Value value);
ExprNode *parser_named(Parser *parser, ExprKind kind, const char *name, ExprNode *child);
ExprNode *parser_list(Parser *parser, ExprKind kind, ListKind list_kind, ExprNode *child);
/* `right` is NULL for a unary operator. */
ExprNode *parser_operator(Parser *parser, Operator op, ExprNode *left, ExprNode *right);
ExprNode *parser_unsupported(Parser *parser, const char *what, ExprNode *child);

/* All of `source`, which need not outlive the tree, as a part of what `outer` is reading. */
ExprNode *parser_read(const Parser *outer, const char *source);
/* One string, or several in a row. */
ExprNode *parser_strings(Parser *parser);
