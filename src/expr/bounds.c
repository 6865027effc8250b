#include "expr/bounds.h"

#include <math.h>
#include <string.h>

#include "expr/tree.h"

/* Below this, a double holds each integer exactly. Floats are rounded here as they are when
 * evaluated, and rounding keeps their order. */
#define LARGEST 0x1p53

/* These are in bytes. Within them, an expression without loops cannot run out of steps. */
enum { MAX_SOURCE = 2000, MAX_TEXT = 256 };

static const Bounds unknown = {BOUNDS_UNKNOWN, 0, 0}, scalar = {BOUNDS_SCALAR, 0, 0},
                    truth = {BOUNDS_INTEGER, 0, 1};

static Bounds between(BoundsKind kind, double low, double high)
{
    return low > -LARGEST && high < LARGEST ? (Bounds){kind, low, high} : unknown;
}

static Bounds either(Bounds a, Bounds b)
{
    return (Bounds){MAX(a.kind, b.kind), MIN(a.low, b.low), MAX(a.high, b.high)};
}

static Bounds of_value(Value value)
{
    if (value.type == VALUE_MISSING) /* it ends the evaluation, so any bounds are true of it */
        return (Bounds){BOUNDS_INTEGER, 1, 1};
    if (value.type == VALUE_TEXT)
        return strlen(value.text) <= MAX_TEXT ? scalar : unknown;
    if (!value_is_number(value))
        return value.type == VALUE_NONE ? scalar : unknown;
    double number = value_as_double(value);
    return between(value.type == VALUE_FLOAT ? BOUNDS_NUMBER : BOUNDS_INTEGER, number, number);
}

Bounds bounds_of_values(const Value *values, size_t count)
{
    Bounds all = of_value(values[0]);
    for (size_t i = 1; i < count; i++)
        all = either(all, of_value(values[i]));
    return all;
}

/* The extremes of a product or a quotient are among its values at the extremes of its operands. */
static Bounds of_corners(BoundsKind kind, double p, double q, double r, double s)
{
    return between(kind, fmin(fmin(p, q), fmin(r, s)), fmax(fmax(p, q), fmax(r, s)));
}

static Bounds of_division(Operator op, Bounds a, Bounds b)
{
    BoundsKind kind = MAX(a.kind, b.kind);
    if (b.low <= 0 && b.high >= 0)
        return unknown;
    Bounds ratio =
        of_corners(BOUNDS_NUMBER, a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
    if (op == OP_DIVIDE || ratio.kind == BOUNDS_UNKNOWN)
        return ratio;
    if (op == OP_MODULO)
        return between(kind, fmin(b.low, 0), fmax(b.high, 0));
    /* A float's ratio may have been rounded across a whole number. */
    double slack = kind == BOUNDS_INTEGER ? 0 : 2;
    return between(kind, floor(ratio.low) - slack, floor(ratio.high) + slack);
}

/* Bounds powers and bit operations, but only on integers that are not negative. */
static Bounds of_naturals(Operator op, Bounds a, Bounds b)
{
    if (MAX(a.kind, b.kind) != BOUNDS_INTEGER || a.low < 0 || b.low < 0)
        return unknown;
    switch (op) {
    case OP_POWER: /* doubled, since pow need not be exact */
        return between(BOUNDS_INTEGER, fmin(a.low, 1), 2 * pow(fmax(a.high, 1), b.high));
    case OP_SHIFT_LEFT:
        return between(BOUNDS_INTEGER, a.low, ldexp(a.high, (int)fmin(b.high, 64)));
    case OP_SHIFT_RIGHT:
    case OP_BIT_AND:
    case OP_BIT_OR:
    case OP_BIT_XOR:
        return between(BOUNDS_INTEGER, 0, a.high + b.high);
    default:
        return unknown;
    }
}

static Bounds of_binary(Operator op, Bounds a, Bounds b)
{
    BoundsKind kind = MAX(a.kind, b.kind);
    if (kind > BOUNDS_NUMBER)
        return unknown;
    switch (op) {
    case OP_ADD:
        return between(kind, a.low + b.low, a.high + b.high);
    case OP_SUBTRACT:
        return between(kind, a.low - b.high, a.high - b.low);
    case OP_MULTIPLY:
        return of_corners(kind, a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
    case OP_DIVIDE:
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
        return of_division(op, a, b);
    default:
        return of_naturals(op, a, b);
    }
}

static Bounds of_node(const ExprNode *node, const Bounds *inputs);

static Bounds of_any_child(const ExprNode *node, const Bounds *inputs)
{
    Bounds all = node->first ? of_node(node->first, inputs) : unknown;
    for (const ExprNode *child = node->first; child && child->next; child = child->next)
        all = either(all, of_node(child->next, inputs));
    return all;
}

static Bounds of_comparison(const ExprNode *node, const Bounds *inputs)
{
    Bounds left = of_node(node->first, inputs);
    for (const ExprNode *next = node->first->next; next; next = next->next) {
        Operator op = next->comparison;
        bool member =
            (op == OP_IN || op == OP_NOT_IN) && next->kind == NODE_SEQUENCE && !next->next;
        bool equality = member || op == OP_EQUAL || op == OP_NOT_EQUAL;
        Bounds right = member ? of_any_child(next, inputs) : of_node(next, inputs);
        BoundsKind kind = MAX(left.kind, right.kind);
        if (equality ? kind > BOUNDS_SCALAR : kind > BOUNDS_NUMBER || op > OP_GREATER_EQUAL)
            return unknown;
        left = right;
    }
    return truth;
}

static Bounds of_call(const ExprNode *node, const Bounds *inputs)
{
    const char *name = node->function->name;
    bool picks = node->count > 1 && (!strcmp(name, "min") || !strcmp(name, "max"));
    Bounds all = picks ? of_any_child(node, inputs) : unknown;
    return all.kind <= BOUNDS_NUMBER ? all : unknown;
}

static Bounds of_node(const ExprNode *node, const Bounds *inputs)
{
    switch (node->kind) {
    case NODE_CONSTANT:
        return of_value(node->value);
    case NODE_VARIABLE:
        return inputs[node->slot];
    case NODE_UNARY:
        return of_binary(node->op, of_value(value_int(0)), of_node(node->first, inputs));
    case NODE_BINARY:
        return of_binary(node->op, of_node(node->first, inputs), of_node(node->last, inputs));
    case NODE_COMPARE:
        return of_comparison(node, inputs);
    case NODE_NOT:
        return of_node(node->first, inputs).kind == BOUNDS_UNKNOWN ? unknown : truth;
    case NODE_AND:
    case NODE_OR:
    case NODE_CONDITIONAL:
        return of_any_child(node, inputs);
    case NODE_CALL:
        return of_call(node, inputs);
    default:
        return unknown;
    }
}

Bounds bounds_of_expr(const Expr *expr, const Bounds *inputs)
{
    return strlen(expr->source) <= MAX_SOURCE ? of_node(expr->root, inputs) : unknown;
}
