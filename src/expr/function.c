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
    machine_raise(call->machine, "%s() cannot take %.40s= here", call->function->name, keyword);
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
        return machine_raise(call->machine, "wrong number of arguments for %s()",
                             call->function->name);
    if (!machine_spend(call->machine, 8))
        return value_missing();
    Value result = call->function->run(call);
    return call->machine->error ? value_missing() : result;
}

int64_t function_integer(Machine *machine, Value value)
{
    if (is_integer(value))
        return value.i;
    machine_raise(machine, "expected an integer, not %s", list_type_name(value));
    return 0;
}

double function_real(Machine *machine, Value value)
{
    if (value_is_number(value))
        return value_as_double(value);
    machine_raise(machine, "expected a number, not %s", list_type_name(value));
    return 0;
}

Value function_truncate(Machine *machine, double number)
{
    if (!isfinite(number))
        return machine_raise(machine, "%s is no integer", isnan(number) ? "nan" : "inf");
    if (number < -0x1p63 || number >= 0x1p63)
        return machine_overflow(machine);
    return value_int((int64_t)number);
}

Value function_fold(const Call *call, Operator op, Value default_start)
{
    const ValueList *list = list_consume(call->machine, call->args[0]);
    Value total = stopped(call->args[1]) ? default_start : call->args[1];
    for (int64_t i = 0; i < list->count && !call->machine->error; i++)
        total = operator_binary(call->machine, op, total, list_item(list, i));
    return total;
}
