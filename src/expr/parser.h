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
Node *parser_node(Parser *parser, NodeKind kind, Node *child);
/* Returns `parent`. */
Node *parser_add(Parser *parser, Node *parent, Node *child);
Node *parser_constant(Parser *parser, Value value);
Node *parser_named(Parser *parser, NodeKind kind, const char *name, Node *child);
Node *parser_list(Parser *parser, NodeKind kind, ListKind list_kind, Node *child);
/* `right` is NULL for a unary operator. */
Node *parser_operator(Parser *parser, Operator op, Node *left, Node *right);
Node *parser_unsupported(Parser *parser, const char *what, Node *child);

/* All of `source`, which need not outlive the tree, as a part of what `outer` is reading. */
Node *parser_read(const Parser *outer, const char *source);
/* One string, or several in a row. */
Node *parser_strings(Parser *parser);
