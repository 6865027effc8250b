/* Reads the `baseline` key. A file becomes a custom kernel, so either form ends as the values of
 * some parameters. src/mesh/baseline.c finds the point that has them. */
#include "spec/baseline.h"

#include "base/error.h"
#include "base/text.h"
#include "spec/custom.h"
#include "spec/keys.h"
#include "spec/tuning.h"
#include "spec/values.h"

static bool read_file(const SpecReader *reader, const Node *node, GError **error)
{
    g_autofree char *path = reader_path(reader, node, error);
    if (!path)
        return false;
    Space *space = reader->spec->space;
    const Custom *custom = custom_add_file(reader, node, path, true);
    g_autoptr(GArray) name = values_of_one(value_text(custom->name));
    group_add(space->baseline.params, (Param){text_intern(PARAM_CUSTOM), 0}, name);
    space->baseline.is_file = true;
    return true;
}

bool baseline_read_key(const SpecReader *reader, const Node *node, GError **error)
{
    Space *space = reader->spec->space;
    space->baseline.params = group_new();
    space->baseline.where = reader_where(reader, node);
    if (node->kind != NODE_MAP)
        return read_file(reader, node, error);
    if (!reader_check_map(reader, node, (const char *[]){"params", "file", NULL}, error))
        return false;
    if (node->count != 1)
        return reader_fail(reader, node, error, "expected {params: {BM: 8}} or {file: FILE}");
    if (node_get(node, "file"))
        return read_file(reader, node->items[0], error);
    return custom_read_fixed(reader, node->items[0], space->baseline.params, error) &&
           (space->baseline.params->len ||
            reader_fail(reader, node, error, "params needs at least one parameter"));
}

bool baseline_check_metrics(const Spec *spec, GError **error)
{
    if (!baseline_is_given(spec))
        return true;
    Objectives objectives = tuning_objectives(spec->tuning);
    for (int i = 0; i < objectives.count; i++) {
        if (!g_ascii_strcasecmp(objective_name(objectives.all[i]), METRIC_SPEEDUP))
            return fail_input(error,
                              "%s: the highest speedup is the lowest time, so leave out the "
                              "objective",
                              spec->space->baseline.where);
    }
    const GArray *constraints = spec->tuning->constraints;
    for (guint i = 0; constraints && i < constraints->len; i++) {
        const Formula *formula = &g_array_index(constraints, Constraint, i).formula;
        if (g_strv_contains(expr_names(formula->expr), METRIC_SPEEDUP))
            return fail_input(
                error,
                "%s: speedup comes from the baseline after measuring, so no constraint may use it",
                formula->where);
    }
    for (guint i = 0; spec->metrics && i < spec->metrics->len; i++) {
        const MetricFormula *metric = &g_array_index(spec->metrics, MetricFormula, i);
        if (g_str_equal(metric->name, METRIC_SPEEDUP) ||
            g_strv_contains(expr_names(metric->formula.expr), METRIC_SPEEDUP))
            return fail_input(error,
                              "%s: speedup comes from the baseline after measuring, so "
                              "no metric may use it or have its name",
                              metric->formula.where);
    }
    return true;
}
