/* The functions that an expression can call. */
#pragma once

#include "expr/operator.h"

enum { MAX_PARAMETERS = 4, ANY_NUMBER = -1 };

typedef struct Function Function;

typedef struct {
    ExprContext *context;
    const Function *function;
    const ValueList *positional;
    /* By parameter, and VALUE_MISSING where left out. A function of ANY_NUMBER of arguments has
     * only its keywords here. */
    Value args[MAX_PARAMETERS];
} Call;

struct Function {
    const char *name;
    /* Its result does not count if it has set the context's error. */
    Value (*run)(const Call *call);
    int least, most;                      /* of positional arguments */
    const char *keywords[MAX_PARAMETERS]; /* by parameter */
    double (*of_one)(double);             /* for a `run` that serves several functions */
    double (*of_two)(double, double);
};

/* Each ends in an entry with no name. */
extern const Function builtin_functions[], math_functions[];

/* NULL if we have none of that name. */
const Function *function_find(const char *name);
/* Files one keyword argument under its parameter. */
void function_bind(Call *call, const char *keyword, Value value);
Value function_call(Call *call);

/* For arguments. Each raises and gives 0 if the value is of another type. */
int64_t function_integer(ExprContext *context, Value value);
double function_real(ExprContext *context, Value value);
/* As int() */
Value function_truncate(ExprContext *context, double number);
/* Applies `op` to a start and each item in turn, for sum() and math.prod(). */
Value function_fold(const Call *call, Operator op, Value default_start);
