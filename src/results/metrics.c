#include "results/metrics.h"

#include <math.h>

#include "base/words.h"

typedef struct {
    const Point *point;
    const GArray *metrics;
    double time_ms, flops, bytes;
} Measured;

/* As in a filter, a name means the parameter if there is one, unless a dot comes before it. */
static Value value_named(const Measured *measured, const char *name)
{
    Value value = point_get(measured->point, name);
    if (value.type != VALUE_MISSING)
        return value;
    name += *name == '.';
    double number = metrics_get(measured->metrics, name);
    if (g_str_equal(name, "time") || g_str_equal(name, "time_ms"))
        number = measured->time_ms;
    else if (g_str_equal(name, "flops") && !isnan(measured->flops))
        number = measured->flops;
    else if (g_str_equal(name, "bytes") && !isnan(measured->bytes))
        number = measured->bytes;
    return isnan(number) ? value_missing() : value_float(number);
}

/* Returns NAN if there is no number, and then sets `error` unless a name has no value. */
static double evaluate(const Expr *expr, const Measured *measured, GError **error)
{
    const char *const *names = expr_names(expr);
    g_autofree Value *values = g_new0(Value, g_strv_length((char **)names) + 1);
    for (int i = 0; names[i]; i++)
        values[i] = value_named(measured, names[i]);
    Value result;
    bool has_number = expr_eval(expr, values, &result, error) == EXPR_OK && value_is_number(result);
    return has_number ? value_as_double(result) : NAN;
}

static Measured measured_at(const Spec *spec, const Point *point, const GArray *metrics,
                            double time_ms)
{
    return (Measured){point, metrics, time_ms, expr_number_at(spec->flops.expr, point),
                      expr_number_at(spec->bytes.expr, point)};
}

void metrics_derive(GArray *metrics, const Spec *spec, const Point *point, double time_ms)
{
    Measured measured = measured_at(spec, point, metrics, time_ms);
    if (!isnan(measured.flops))
        metrics_set(metrics, METRIC_GFLOPS, measured.flops / time_ms / 1e6);
    if (!isnan(measured.bytes))
        metrics_set(metrics, METRIC_GBPS, measured.bytes / time_ms / 1e6);
    for (guint i = 0; spec->metrics && i < spec->metrics->len; i++) {
        const MetricFormula *metric = &g_array_index(spec->metrics, MetricFormula, i);
        double value = evaluate(metric->formula.expr, &measured, NULL);
        if (isfinite(value))
            metrics_set(metrics, metric->name, value);
    }
}

double metrics_evaluate(const Expr *expr, const Spec *spec, const Point *point, double time_ms,
                        const GArray *metrics)
{
    Measured measured = measured_at(spec, point, metrics, time_ms);
    return expr ? evaluate(expr, &measured, NULL) : NAN;
}

static char *explain_at(const Expr *expr, const Spec *spec, const Table *table, size_t row)
{
    g_autoptr(Point) point = table_point(table, row);
    g_autoptr(GArray) metrics = metrics_new();
    g_autoptr(GPtrArray) known = words_new();
    words_add_all(known, (const char *[]){"time", "flops", "bytes", NULL});
    for (int i = 0; i < (int)table->metrics->len; i++) {
        metrics_set(metrics, table_metric(table, i)->name, table_metric_value(table, row, i));
        words_add(known, table_metric(table, i)->name);
    }
    for (int i = 0; i < point->count; i++)
        words_add(known, point->bindings[i].param.name);
    Measured measured = measured_at(spec, point, metrics, table_row(table, row)->time_ms);
    g_autoptr(GError) error = NULL;
    if (isfinite(evaluate(expr, &measured, &error)))
        return NULL;
    for (const char *const *name = expr_names(expr); *name; name++) {
        if (value_named(&measured, *name).type != VALUE_MISSING)
            continue;
        g_autofree char *suggestion = g_strv_contains(words_lend(known), *name)
                                          ? g_strdup("")
                                          : text_suggestion(*name, words_lend(known));
        return g_strdup_printf("nothing gives %s a value%s", *name, suggestion);
    }
    return g_strdup(error ? error->message : "it gives no finite number");
}

char *metrics_explain_absence(const Expr *expr, const Spec *spec, const Table *table)
{
    g_autofree char *first = NULL;
    for (size_t row = 0; row < table_size(table); row++) {
        if (table_row(table, row)->status != STATUS_OK)
            continue;
        g_autofree char *cause = explain_at(expr, spec, table, row);
        if (!cause)
            return NULL;
        if (!first)
            first = g_steal_pointer(&cause);
    }
    return g_steal_pointer(&first);
}
