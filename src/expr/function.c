#include "expr/function.h"

#include <math.h>

const Function *function_find(const char *name)
{
    const Function *function = g_str_has_prefix(name, "math.") ? math_functions : builtin_functions;
    while (function->name && !g_str_equal(function->name, name))
        function++;
    return function->name ? function : NULL;
}

void function_bind(Call *call, const char *keyword, Value value)
{
    for (int i = 0; i < MAX_PARAMETERS; i++) {
        if (g_strcmp0(call->function->keywords[i], keyword) == 0 && stopped(call->args[i])) {
            call->args[i] = value;
            return;
        }
    }
    context_raise(call->context, "%s() cannot take %.40s= here", call->function->name, keyword);
}

static bool bind_positional(Call *call)
{
    const Function *function = call->function;
    int64_t count = call->positional->count;
    if (function->most == ANY_NUMBER)
        return count >= function->least;
    if (count > function->most)
        return false;
    for (int i = 0; i < count; i++) {
        if (!stopped(call->args[i]))
            return false;
        call->args[i] = call->positional->items[i];
    }
    for (int i = 0; i < function->least; i++)
        if (stopped(call->args[i]))
            return false;
    return true;
}

Value function_call(Call *call)
{
    if (!bind_positional(call))
        return context_raise(call->context, "wrong number of arguments for %s()",
                             call->function->name);
    if (!context_spend(call->context, 8))
        return value_missing();
    Value result = call->function->run(call);
    return call->context->error ? value_missing() : result;
}

int64_t function_integer(ExprContext *context, Value value)
{
    if (is_integer(value))
        return value.i;
    context_raise(context, "expected an integer, not %s", list_type_name(value));
    return 0;
}

double function_real(ExprContext *context, Value value)
{
    if (value_is_number(value))
        return value_as_double(value);
    context_raise(context, "expected a number, not %s", list_type_name(value));
    return 0;
}

Value function_truncate(ExprContext *context, double number)
{
    if (!isfinite(number))
        return context_raise(context, "%s is no integer", isnan(number) ? "nan" : "inf");
    if (number < -0x1p63 || number >= 0x1p63)
        return context_overflow(context);
    return value_int((int64_t)number);
}

Value function_fold(const Call *call, Operator op, Value default_start)
{
    const ValueList *list = list_consume(call->context, call->args[0]);
    Value total = stopped(call->args[1]) ? default_start : call->args[1];
    for (int64_t i = 0; i < list->count && !call->context->error; i++)
        total = operator_binary(call->context, op, total, list_item(list, i));
    return total;
}
