/* Python's arithmetic, bitwise and comparison operators. */
#pragma once

#include "expr/list.h"

typedef enum {
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_MATRIX_MULTIPLY,
    OP_INVERT,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_IN,
    OP_NOT_IN,
    OP_IS,
    OP_IS_NOT,
} Operator;

const char *operator_spelling(Operator op);

/* `op` is OP_ADD, OP_SUBTRACT or OP_INVERT. */
Value operator_unary(ExprContext *context, Operator op, Value value);
/* `op` is one of OP_ADD to OP_MATRIX_MULTIPLY. */
Value operator_binary(ExprContext *context, Operator op, Value a, Value b);
/* Calls C's fmod and charges its cost, since it is slow for numbers of very different size. */
double operator_fmod(ExprContext *context, double a, double b);

/* `op` is one of OP_LESS to OP_IS_NOT. The answer means nothing if the context's error is set. */
bool operator_compare(ExprContext *context, Operator op, Value a, Value b);
bool operator_truth(ExprContext *context, Value value);
