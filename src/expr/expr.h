/* Expressions in specs and filters, which are a subset of Python.
 *
 * expr_new parses the source into a tree (parser.c) and decides what each name means (resolve.c).
 * An Expr never changes after that, so any thread may evaluate it. The evaluator walks the tree
 * (eval.c). Most rules use only integers, so expr_test first tries a faster bytecode (bytecode.c),
 * and walks the tree only if that gives up. Results follow Python, except that integers have 64
 * bits and that work and memory are limited (context.h). */
#pragma once

#include "base/point.h"

typedef struct Expr Expr;

/* Fails on a syntax error, and on Python that we do not support, which the error names. `$M` means
 * `M`. */
Expr *expr_new(const char *source, GError **error);
void expr_free(Expr *expr);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expr, expr_free)

/* Fails if a part that reads no name is past a limit, as in `M < 9**9**9`. */
bool expr_check_limits(const Expr *expr, GError **error);

/* Returns whether an expression can refer to a parameter of this name. */
bool expr_can_name(const char *name);

const char *expr_source(const Expr *expr);
/* Returns the names that it reads, interned and NULL-terminated, in order of first use. A dotted
 * name (device.warp, DType.float16) is one name, and so is one with a leading dot (.time). */
const char *const *expr_names(const Expr *expr);

typedef enum {
    EXPR_OK,
    EXPR_MISSING, /* it reached a name whose value is VALUE_MISSING; `error` is not set */
    EXPR_FAILED,
} ExprOutcome;

/* `values` holds a value for each of expr_names. It is an error if the result is a list. */
ExprOutcome expr_eval(const Expr *expr, const Value *values, Value *result, GError **error);
/* Evaluates the expression as a condition, by Python's rules of truth. */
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

/* One parameter may have at most this many values. */
enum { EXPR_MAX_VALUES = 1000 * 1000 };

/* Tries a parameter's text as an expression without names. Nested lists are flattened into
 * `values`, a GArray of Value, which is unchanged unless the outcome is EXPAND_VALUES. */
ExpandOutcome expr_expand(const char *text, GArray *values, GError **error);
