#include "spec/objective.h"

#include <glib.h>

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
