#include "expr/integer.h"

static inline int64_t of_value(Value value)
{
    return value.type == VALUE_INT || value.type == VALUE_BOOL ? value.i : INTEGER_UNKNOWN;
}

static inline int64_t operand(const Node *node, const Value *variables)
{
    if (node->kind == NODE_VARIABLE)
        return of_value(variables[node->slot]);
    return node->kind == NODE_CONSTANT ? of_value(node->value) : integer_eval(node, variables);
}

static inline int64_t apply(Operator op, int64_t a, int64_t b)
{
    if (a == INTEGER_UNKNOWN || b == INTEGER_UNKNOWN)
        return INTEGER_UNKNOWN;
    switch (op) {
    case OP_ADD:
        return __builtin_add_overflow(a, b, &a) ? INTEGER_UNKNOWN : a;
    case OP_SUBTRACT:
        return __builtin_sub_overflow(a, b, &a) ? INTEGER_UNKNOWN : a;
    case OP_MULTIPLY:
        return __builtin_mul_overflow(a, b, &a) ? INTEGER_UNKNOWN : a;
    case OP_FLOOR_DIVIDE: /* C and Python agree only on these signs */
        return a >= 0 && b > 0 ? a / b : INTEGER_UNKNOWN;
    case OP_MODULO:
        return a >= 0 && b > 0 ? a % b : INTEGER_UNKNOWN;
    case OP_LESS:
        return a < b;
    case OP_LESS_EQUAL:
        return a <= b;
    case OP_GREATER:
        return a > b;
    case OP_GREATER_EQUAL:
        return a >= b;
    case OP_EQUAL:
        return a == b;
    case OP_NOT_EQUAL:
        return a != b;
    default:
        return INTEGER_UNKNOWN;
    }
}

static int64_t compare(const Node *node, const Value *variables)
{
    int64_t left = operand(node->first, variables), holds = 1;
    for (const Node *next = node->first->next; next && holds == 1; next = next->next) {
        int64_t right = operand(next, variables);
        holds = apply(next->comparison, left, right);
        left = right;
    }
    return holds;
}

static int64_t connect(const Node *node, const Value *variables)
{
    for (const Node *child = node->first;; child = child->next) {
        int64_t value = operand(child, variables);
        if (value == INTEGER_UNKNOWN || !child->next || (value != 0) == (node->kind == NODE_OR))
            return value;
    }
}

int64_t integer_eval(const Node *node, const Value *variables)
{
    switch (node->kind) {
    case NODE_BINARY:
        return apply(node->op, operand(node->first, variables), operand(node->last, variables));
    case NODE_COMPARE:
        return compare(node, variables);
    case NODE_AND:
    case NODE_OR:
        return connect(node, variables);
    case NODE_NOT:
        return apply(OP_EQUAL, operand(node->first, variables), 0);
    default:
        return INTEGER_UNKNOWN;
    }
}
