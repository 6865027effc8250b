/* Makes the nodes of a tree as it is parsed, and keeps it within its height. */
#include "expr/parser.h"

ExprNode *parser_add(Parser *parser, ExprNode *parent, ExprNode *child)
{
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    parent->count++;
    /* A comprehension's clauses run one inside the other. */
    parent->height = MAX(parent->height + (parent->kind == NODE_COMPREHENSION), child->height + 1);
    if (parent->height > MAX_HEIGHT)
        machine_refuse(parser->machine, "too long: the limit is a chain of %d operations",
                       MAX_HEIGHT);
    return parent;
}

ExprNode *parser_node(Parser *parser, ExprKind kind, ExprNode *child)
{
    ExprNode *node = machine_alloc(parser->machine, sizeof *node);
    *node = (ExprNode){.kind = kind};
    return child ? parser_add(parser, node, child) : node;
}

ExprNode *parser_constant(Parser *parser, Value value)
{
    ExprNode *node = parser_node(parser, NODE_CONSTANT, NULL);
    node->value = value;
    return node;
}

ExprNode *parser_named(Parser *parser, ExprKind kind, const char *name, ExprNode *child)
{
    ExprNode *node = parser_node(parser, kind, child);
    node->name = name;
    return node;
}

ExprNode *parser_unsupported(Parser *parser, const char *what, ExprNode *child)
{
    return parser_named(parser, NODE_UNSUPPORTED, what, child);
}

ExprNode *parser_list(Parser *parser, ExprKind kind, ListKind list_kind, ExprNode *child)
{
    ExprNode *node = parser_node(parser, kind, child);
    node->list_kind = list_kind;
    return node;
}

ExprNode *parser_operator(Parser *parser, Operator op, ExprNode *left, ExprNode *right)
{
    ExprNode *node = parser_node(parser, right ? NODE_BINARY : NODE_UNARY, left);
    node->op = op;
    return right ? parser_add(parser, node, right) : node;
}
