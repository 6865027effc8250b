#include "analysis/gate.h"

#include <math.h>

#include "base/error.h"

bool gate_knows(GStrv allowed, GError **error)
{
    for (char **name = allowed; name && *name; name++) {
        if (!g_str_equal(*name, "removed") && !g_str_equal(*name, "device"))
            return fail_input(error, "--allow: wants removed or device, not '%s'", *name);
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

static bool check_verdicts(const size_t *counts, bool allow_removed, GError **error)
{
    static const Verdict bad[] = {VERDICT_SLOWER, VERDICT_BROKE, VERDICT_REMOVED};
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        if (counts[bad[i]] && !(bad[i] == VERDICT_REMOVED && allow_removed))
            g_string_append_printf(found, "%s%zu %s", found->len ? ", " : "", counts[bad[i]],
                                   verdict_name(bad[i]));
    }
    if (found->len)
        g_set_error_literal(error, KBENCH_ERROR, EXIT_REGRESSION, found->str);
    return !found->len;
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
        !check_verdicts(comparison->counts, allows(allowed, "removed"), error) ||
        !check_finished(comparison->base, "base", error) ||
        !check_finished(comparison->other, "new", error))
        return false;
    return !isnan(comparison->mean_ratio) || fail_input(error, "no point has a time in both runs");
}
