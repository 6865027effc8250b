#include "analysis/gate.h"

#include <math.h>

#include "base/error.h"

bool gate_knows(GStrv allowed, GError **error)
{
    for (char **name = allowed; name && *name; name++) {
        if (!g_strv_contains((const char *[]){"removed", "device", "unsure", NULL}, *name))
            return fail_input(error, "--allow: wants removed, device or unsure, not '%s'", *name);
    }
    return true;
}

static bool allows(GStrv allowed, const char *name)
{
    return allowed && g_strv_contains((const char *const *)allowed, name);
}

static bool check_device(const Comparison *comparison, GError **error)
{
    for (guint i = 0; i < comparison->differences->len; i++) {
        const Difference *difference = comparison->differences->pdata[i];
        if (g_str_equal(difference->name, FACT_DEVICE))
            return fail_input(error, "the devices differ: %s and %s; --allow device accepts that",
                              difference->base, difference->other);
    }
    return true;
}

static size_t count_removed(const Comparison *comparison, GStrv allowed)
{
    return allows(allowed, "removed") ? 0
                                      : comparison->counts[VERDICT_REMOVED] - comparison->untried;
}

static void add_count(GString *found, size_t count, Verdict verdict)
{
    if (count)
        g_string_append_printf(found, "%s%zu %s", found->len ? ", " : "", count,
                               verdict_name(verdict));
}

static bool check_verdicts(const Comparison *comparison, GStrv allowed, GError **error)
{
    g_autoptr(GString) found = g_string_new(NULL);
    if (comparison->overall.verdict == VERDICT_SLOWER)
        g_string_append(found, "slower overall");
    add_count(found, comparison->shown_slower, VERDICT_SLOWER);
    add_count(found, comparison->counts[VERDICT_BROKE], VERDICT_BROKE);
    add_count(found, count_removed(comparison, allowed), VERDICT_REMOVED);
    if (found->len)
        g_set_error_literal(error, KBENCH_ERROR, EXIT_REGRESSION, found->str);
    return !found->len;
}

static bool check_decided(const Comparison *comparison, GError **error)
{
    size_t suspects = comparison->suspects;
    bool is_bounded = comparison_is_bounded(comparison);
    if (is_bounded && !suspects)
        return true;
    g_autofree char *why =
        is_bounded ? g_strdup_printf("%zu past the threshold could not be tested", suspects)
                   : g_strdup("the overall change is not shown to be under the threshold");
    g_set_error(error, KBENCH_ERROR, EXIT_UNDECIDED,
                "undecided: %s (--allow unsure lets that pass)", why);
    return false;
}

static bool check_finished(const Ranking *ranking, const char *role, GError **error)
{
    RunState state = ranking->table->run->state;
    return state == RUN_DONE ||
           fail_input(error, "the %s run is unfinished (%s)", role, run_state_name(state));
}

bool gate_check(const Comparison *comparison, GStrv allowed, GError **error)
{
    if (!comparison_has_match(comparison))
        return fail_input(error, "nothing matched");
    if ((!allows(allowed, "device") && !check_device(comparison, error)) ||
        !check_verdicts(comparison, allowed, error) ||
        !check_finished(comparison->base, "base", error) ||
        !check_finished(comparison->other, "new", error))
        return false;
    if (isnan(comparison->overall.ratio)) {
        const char *metric = comparison->objective.metric;
        return fail_input(error, "no point has %s in both runs", metric ? metric : "a time");
    }
    return allows(allowed, "unsure") || check_decided(comparison, error);
}

bool gate_is_clear(const Comparison *comparison, const Pair *pair)
{
    double bound = 1 + comparison->threshold;
    return pair->high <= bound && pair->low >= 1 / bound;
}

/* Runs that were measured in pairs have had their chance. */
bool gate_wants_samples(const Comparison *comparison, GStrv allowed)
{
    if (comparison->in_pairs || isnan(comparison->overall.ratio) ||
        comparison->counts[VERDICT_BROKE] || count_removed(comparison, allowed) ||
        !check_finished(comparison->base, "base", NULL) ||
        !check_finished(comparison->other, "new", NULL) ||
        (!allows(allowed, "device") && !check_device(comparison, NULL)))
        return false;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        if (!isnan(pair->ratio) && !gate_is_clear(comparison, pair))
            return true;
    }
    return false;
}
