#include "expr/expr.h"

#include <math.h>

#include "base/error.h"
#include "expr/integer.h"

static void compile(Expr *expr, const char *source)
{
    machine_start(&expr->machine);
    expr->root = tree_parse(&expr->machine, source, expr->names != NULL);
    if (!expr->machine.error)
        tree_resolve(expr);
}

static void hand_over_error(Machine *machine, GError **error)
{
    g_propagate_error(error, g_steal_pointer(&machine->error));
}

Expr *expr_new(const char *source, GError **error)
{
    g_autoptr(Expr) expr = g_new0(Expr, 1);
    expr->source = g_strdup(source);
    expr->names = g_ptr_array_new();
    compile(expr, source);
    if (expr->machine.error) {
        hand_over_error(&expr->machine, error);
        return NULL;
    }
    g_ptr_array_add(expr->names, NULL);
    expr->code = integer_compile(expr->root);
    return g_steal_pointer(&expr);
}

void expr_free(Expr *expr)
{
    if (!expr)
        return;
    machine_clear(&expr->machine);
    g_ptr_array_unref(expr->names);
    g_free(expr->code);
    g_free(expr->source);
    g_free(expr);
}

const char *expr_source(const Expr *expr)
{
    return expr->source;
}

const char *const *expr_names(const Expr *expr)
{
    return (const char *const *)expr->names->pdata;
}

static ExprOutcome finish(Machine *machine, Value value, GError **error)
{
    ExprOutcome outcome = machine->error ? EXPR_FAILED : stopped(value) ? EXPR_MISSING : EXPR_OK;
    if (machine->error)
        hand_over_error(machine, error);
    machine_clear(machine);
    return outcome;
}

/* A copy that outlives the machine. */
static Value keep(Value value)
{
    return value.type == VALUE_TEXT ? value_text(value.text) : value;
}

ExprOutcome expr_eval(const Expr *expr, const Value *values, Value *result, GError **error)
{
    Machine machine;
    machine_start(&machine);
    Value value = tree_eval(&machine, expr, expr->root, values);
    if (value.type == VALUE_LIST)
        value =
            machine_raise(&machine, "expected one value, not a whole %s", list_type_name(value));
    *result = keep(value);
    return finish(&machine, value, error);
}

ExprOutcome expr_test(const Expr *expr, const Value *values, bool *truth, GError **error)
{
    int64_t quick;
    if (integer_run(expr->code, values, &quick)) {
        *truth = quick != 0;
        return EXPR_OK;
    }
    Machine machine;
    machine_start(&machine);
    Value value = tree_eval(&machine, expr, expr->root, values);
    *truth = operator_truth(&machine, value);
    return finish(&machine, value, error);
}

ExprOutcome expr_eval_point(const Expr *expr, const Point *point, Value *result, GError **error)
{
    const char *const *names = expr_names(expr);
    Value few[16];
    g_autofree Value *many =
        expr->names->len > G_N_ELEMENTS(few) ? g_new(Value, expr->names->len) : NULL;
    Value *values = many ? many : few;
    for (size_t i = 0; names[i]; i++)
        values[i] = point_get(point, names[i]);
    return expr_eval(expr, values, result, error);
}

ExprOutcome expr_eval_number(const Expr *expr, const Point *point, Value *result, GError **error)
{
    ExprOutcome outcome = expr_eval_point(expr, point, result, error);
    if (outcome != EXPR_OK || value_is_number(*result))
        return outcome;
    fail_input(error, "the result is not a number");
    return EXPR_FAILED;
}

double expr_number_at(const Expr *expr, const Point *point)
{
    Value value;
    if (!expr || expr_eval_number(expr, point, &value, NULL) != EXPR_OK)
        return NAN;
    return value_as_double(value);
}

/* Appends the scalars in `value`, leaving `values` no longer than `limit`. */
static void flatten(Machine *machine, Value value, GArray *values, size_t limit, int depth)
{
    if (is_list(value, LIST_OBJECT)) {
        machine_raise(machine, "a function is no value");
    } else if (value.type == VALUE_LIST) {
        machine_may_descend(machine, depth + 1);
        for (int64_t i = 0; i < value.list->count && machine_spend(machine, 1); i++)
            flatten(machine, list_item(value.list, i), values, limit, depth + 1);
    } else if (values->len == limit) {
        machine_refuse(machine, "too many values: the limit is %d a parameter", EXPR_MAX_VALUES);
    } else {
        if (value.type == VALUE_TEXT)
            machine_measure(machine, value.text);
        g_array_append_val(values, value);
    }
}

ExpandOutcome expr_expand(const char *text, GArray *values, GError **error)
{
    Expr expr = {0};
    Machine *machine = &expr.machine;
    unsigned before = values->len;
    compile(&expr, text);
    Value value = machine->error ? value_missing() : tree_eval(machine, &expr, expr.root, NULL);
    if (!stopped(value))
        flatten(machine, value, values, (size_t)before + EXPR_MAX_VALUES, 0);

    ExpandOutcome outcome = !machine->error    ? EXPAND_VALUES
                            : machine->refused ? EXPAND_REFUSED
                                               : EXPAND_TEXT;
    if (outcome != EXPAND_VALUES)
        g_array_set_size(values, before);
    if (outcome == EXPAND_REFUSED)
        hand_over_error(machine, error);
    for (unsigned i = before; i < values->len; i++)
        g_array_index(values, Value, i) = keep(g_array_index(values, Value, i));
    machine_clear(machine);
    return outcome;
}
