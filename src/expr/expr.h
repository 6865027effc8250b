/* The Python subset of specs and filters: compiled once, then evaluated from any thread. */
#pragma once

#include "base/point.h"

typedef struct Expr Expr;

/* A syntax error, or Python that we do not support, is refused by name. `$M` means `M`. */
Expr *expr_new(const char *source, GError **error);
void expr_free(Expr *expr);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expr, expr_free)

/* Fails if a part that reads no name is past a limit, as in `M < 9**9**9`. */
bool expr_check_limits(const Expr *expr, GError **error);

/* Whether an expression can refer to a parameter of this name. */
bool expr_can_name(const char *name);

const char *expr_source(const Expr *expr);
/* The names that it reads, interned and NULL-terminated, in order of first use. A dotted name
 * (device.warp, DType.float16) is one name, and so is one with a leading dot (.time). */
const char *const *expr_names(const Expr *expr);

typedef enum {
    EXPR_OK,
    EXPR_MISSING, /* it reached a name whose value is VALUE_MISSING; `error` is not set */
    EXPR_FAILED,
} ExprOutcome;

/* `values` holds a value for each of expr_names. A list is no result: it fails. */
ExprOutcome expr_eval(const Expr *expr, const Value *values, Value *result, GError **error);
/* The result's truth, as Python has it. */
ExprOutcome expr_test(const Expr *expr, const Value *values, bool *truth, GError **error);
ExprOutcome expr_eval_point(const Expr *expr, const Point *point, Value *result, GError **error);
/* Works like expr_eval_point, but a result that is not a number fails too. */
ExprOutcome expr_eval_number(const Expr *expr, const Point *point, Value *result, GError **error);
/* Returns the number that `expr` gives at `point`, or NAN if it gives none or is NULL. */
double expr_number_at(const Expr *expr, const Point *point);

typedef enum {
    EXPAND_VALUES,  /* appended to `values` */
    EXPAND_TEXT,    /* Python would fail on it too, or it is a bare name: it stays text */
    EXPAND_REFUSED, /* Python that we do not support, or past a limit; `error` is set */
} ExpandOutcome;

/* The most values that one parameter may have. */
enum { EXPR_MAX_VALUES = 1000 * 1000 };

/* Tries a parameter's text as an expression without names. Nested lists are flattened into
 * `values`, a GArray of Value, which is unchanged unless the outcome is EXPAND_VALUES. */
ExpandOutcome expr_expand(const char *text, GArray *values, GError **error);
