/* The input is an expression, tried as a parameter's values and as a rule. */
#include "expr/expr.h"
#include "target.h"

/* A name's first letter chooses its value, so that the input can reach every type. */
static Value value_of(const char *name)
{
    const Value values[] = {
        value_missing(),      value_int(64),        value_int(-3),    value_int(0),
        value_int(INT64_MAX), value_int(INT64_MIN), value_float(0.5), value_float(1e308),
        value_text("fp16"),   value_bool(true),     value_none(),
    };
    return values[(guchar)(name[0] - '@') % G_N_ELEMENTS(values)];
}

static void evaluate(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Expr) expr = expr_new(text, &error);
    g_assert(!expr != !error);
    if (!expr)
        return;
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(Value));
    for (const char *const *name = expr_names(expr); *name; name++) {
        Value value = value_of(*name);
        g_array_append_val(values, value);
    }
    Value result;
    ExprOutcome outcome = expr_eval(expr, (const Value *)values->data, &result, &error);
    g_assert((outcome == EXPR_FAILED) == (error != NULL));
    if (outcome == EXPR_OK)
        g_free(value_to_string(result));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    evaluate(text);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(Value));
    ExpandOutcome outcome = expr_expand(text, values, &error);
    g_assert((outcome == EXPAND_REFUSED) == (error != NULL));
    g_assert(outcome == EXPAND_VALUES || !values->len);
    return 0;
}
