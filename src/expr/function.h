/* The functions that an expression can call. They are defined in builtins.c and math_module.c. */
#pragma once

#include "expr/operator.h"

enum { MAX_PARAMETERS = 4, ANY_NUMBER = -1 };

typedef struct Function Function;

typedef struct {
    ExprContext *context;
    const Function *function;
    const ValueList *positional;
    /* The arguments are indexed by parameter, and are VALUE_MISSING where left out. A function of
     * ANY_NUMBER of arguments has only its keywords here. */
    Value args[MAX_PARAMETERS];
} Call;

struct Function {
    const char *name;
    /* Its result is ignored if it has set the context's error. */
    Value (*run)(const Call *call);
    int least, most;                      /* of positional arguments */
    const char *keywords[MAX_PARAMETERS]; /* by parameter */
    double (*of_one)(double);             /* for a `run` that serves several functions */
    double (*of_two)(double, double);
};

/* Each table ends in an entry with no name. */
extern const Function builtin_functions[], math_functions[];

/* Returns NULL if no function has that name. */
const Function *function_find(const char *name);
/* Stores one keyword argument under its parameter. */
void function_bind(Call *call, const char *keyword, Value value);
Value function_call(Call *call);

/* These convert an argument. If it has another type, they raise an error and return 0. */
int64_t function_integer(ExprContext *context, Value value);
double function_real(ExprContext *context, Value value);
/* Truncates a float as int() does. */
Value function_truncate(ExprContext *context, double number);
/* Applies `op` to a start and each item in turn, for sum() and math.prod(). */
Value function_fold(const Call *call, Operator op, Value default_start);
