/* Makes the nodes of a tree as it is parsed, and keeps it within its height. */
#include "expr/parser.h"

Node *parser_add(Parser *parser, Node *parent, Node *child)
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

Node *parser_node(Parser *parser, NodeKind kind, Node *child)
{
    Node *node = machine_alloc(parser->machine, sizeof *node);
    *node = (Node){.kind = kind};
    return child ? parser_add(parser, node, child) : node;
}

Node *parser_constant(Parser *parser, Value value)
{
    Node *node = parser_node(parser, NODE_CONSTANT, NULL);
    node->value = value;
    return node;
}

Node *parser_named(Parser *parser, NodeKind kind, const char *name, Node *child)
{
    Node *node = parser_node(parser, kind, child);
    node->name = name;
    return node;
}

Node *parser_unsupported(Parser *parser, const char *what, Node *child)
{
    return parser_named(parser, NODE_UNSUPPORTED, what, child);
}

Node *parser_list(Parser *parser, NodeKind kind, ListKind list_kind, Node *child)
{
    Node *node = parser_node(parser, kind, child);
    node->list_kind = list_kind;
    return node;
}

Node *parser_operator(Parser *parser, Operator op, Node *left, Node *right)
{
    Node *node = parser_node(parser, right ? NODE_BINARY : NODE_UNARY, left);
    node->op = op;
    return right ? parser_add(parser, node, right) : node;
}
