/* Reads the `metrics` key. src/results/metrics.c evaluates it. */
#include "base/text.h"
#include "spec/keys.h"
#include "spec/objective.h"

static void metric_formula_clear(void *data)
{
    formula_clear(&((MetricFormula *)data)->formula);
}

static bool check_order(const SpecReader *reader, const Node *node, int index, const Expr *expr,
                        GError **error)
{
    for (int later = index; later < node->count; later++) {
        const char *name = node->keys[later]->text;
        if (g_strv_contains(expr_names(expr), name))
            return reader_fail(reader, node->keys[index], error,
                               "%s uses %s, and may use only the metrics above it",
                               node->keys[index]->text, name);
    }
    return true;
}

bool metrics_read(const SpecReader *reader, const Node *node, GError **error)
{
    if (!reader_expect(reader, node, NODE_MAP, "a map such as {efficiency: flops / time / 1e9}",
                       error))
        return false;
    GArray *metrics = reader->spec->metrics = g_array_new(false, false, sizeof(MetricFormula));
    g_array_set_clear_func(metrics, metric_formula_clear);
    for (int i = 0; i < node->count; i++) {
        MetricFormula metric = {text_intern(node->keys[i]->text), {0}};
        if (!*metric.name || objective_name_is_time(metric.name))
            return reader_fail(reader, node->keys[i], error, "a metric needs a name of its own");
        if (!reader_formula(reader, node->items[i], &metric.formula, error))
            return false;
        g_array_append_val(metrics, metric);
        if (!check_order(reader, node, i, metric.formula.expr, error))
            return false;
    }
    return true;
}
