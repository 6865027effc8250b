#include "spec/objective.h"

#include "spec/keys.h"
#include "spec/tuning.h"

bool objective_name_is_time(const char *name)
{
    return !g_ascii_strcasecmp(name, "time") || !g_ascii_strcasecmp(name, "time_ms");
}

Objective objective_named(const char *name, bool maximise)
{
    bool is_time = !name || objective_name_is_time(name);
    return (Objective){is_time ? NULL : g_intern_string(name), maximise};
}

Objective objective_guess(const char *name)
{
    static const char more_is_better[] = "/s(ec(ond)?)?\\b|flops|per.?sec|throughput|bandwidth|"
                                         "[gtm]bps|speed|occupancy|efficiency|accuracy|score";
    return objective_named(
        name, g_regex_match_simple(more_is_better, name, G_REGEX_CASELESS | G_REGEX_RAW, 0));
}

const char *objective_name(Objective objective)
{
    return objective.metric ? objective.metric : "time";
}

bool objective_is_better(Objective objective, double value, double other)
{
    return objective.maximise ? value > other : value < other;
}

double objective_ratio(Objective objective, double value, double reference)
{
    return objective.maximise ? reference / value : value / reference;
}

bool tuning_read_objective(const SpecReader *reader, const Node *node, GError **error)
{
    bool maximise = false;
    if (node->kind == NODE_MAP) {
        if (!reader_check_map(reader, node, (const char *[]){"min", "max", NULL}, error))
            return false;
        if (node->count != 1)
            return reader_fail(reader, node, error, "expected {min: METRIC} or {max: METRIC}");
        maximise = node_get(node, "max") != NULL;
        node = node->items[0];
    } else if (g_strcmp0(node->text, "time") != 0) {
        return reader_fail(reader, node, error,
                           "say which way is better: {min: METRIC} or {max: METRIC}");
    }
    g_autofree char *name = reader_text(reader, node, error);
    if (!name)
        return false;
    if (maximise && objective_name_is_time(name))
        return reader_fail(reader, node, error, "time is always minimised");
    reader->spec->tuning->objective = objective_named(name, maximise);
    return true;
}
