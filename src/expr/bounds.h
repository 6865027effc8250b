/* Proves by interval arithmetic that an expression cannot fail, given the least and the greatest
 * value of each name. The enumeration of a mesh needs that proof before it may skip a rule. */
#pragma once

#include "expr/expr.h"

/* Each kind includes those before it. */
typedef enum {
    BOUNDS_INTEGER, /* or a bool */
    BOUNDS_NUMBER,
    BOUNDS_SCALAR,  /* has a truth and can be tried for equality, no more */
    BOUNDS_UNKNOWN, /* may be an error */
} BoundsKind;

typedef struct {
    BoundsKind kind;
    double low, high; /* of numbers, inclusive */
} Bounds;

/* `count` is at least 1. */
Bounds bounds_of_values(const Value *values, size_t count);
/* `inputs` holds bounds for each of expr_names. Unless the result is BOUNDS_UNKNOWN, no values
 * within those bounds give EXPR_FAILED. */
Bounds bounds_of_expr(const Expr *expr, const Bounds *inputs);
