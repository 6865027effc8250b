#include "formats/heading.h"

#include <string.h>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/cells.h"

/* How well a name suits a role. We put a dot before a name of ours that a parameter has taken. */
typedef enum { FIT_NONE, FIT_WITHOUT_UNIT, FIT_WITH_UNIT, FIT_OURS, FIT_DOTTED } Fit;

static const char *const role_names[ROLE_PARAM] = {
    "time_ms", "samples_ms", "status", "error", "spec", "name", "mesh_idx",
};

/* "Time (us)", "met [s]", "latency_ns" */
static Fit fit_with_unit(const char *name, const char *words, double *scale)
{
    g_autofree char *pattern =
        g_strdup_printf("^(?:%s)(?:[ _/(\\[-]+(?:in )?([^ )\\]]+)[)\\]]?)?$", words);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, name, G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 2)
        return FIT_NONE;
    if (!*parts[1])
        return FIT_WITHOUT_UNIT;
    /* In time_min, the last word is more likely a statistic than a unit. */
    *scale = g_str_has_suffix(name, "_min") ? 0 : units_time_scale(parts[1]);
    return *scale > 0 ? FIT_WITH_UNIT : FIT_NONE;
}

static Fit fit_role(const char *name, Role role, double *scale)
{
    *scale = 1;
    if (!g_ascii_strcasecmp(name + (*name == '.'), role_names[role]))
        return *name == '.' ? FIT_DOTTED : FIT_OURS;
    *scale = 0;
    if (role == ROLE_TIME)
        return fit_with_unit(name, "time|met|runtime|duration|latency|elapsed|median", scale);
    bool are_samples =
        role == ROLE_SAMPLES && fit_with_unit(name, "samples", scale) == FIT_WITH_UNIT;
    return are_samples ? FIT_WITH_UNIT : FIT_NONE;
}

bool heading_fits(char **cells, int count)
{
    double scale;
    for (int i = 0; i < count; i++) {
        if (fit_role(cells[i], ROLE_TIME, &scale) || fit_role(cells[i], ROLE_SAMPLES, &scale))
            return true;
    }
    return false;
}

static bool find_role(Heading *heading, Role role, GError **error)
{
    Fit best = FIT_NONE;
    int rival = -1;
    for (int i = 0; i < heading->count; i++) {
        double scale;
        Fit fit = fit_role(heading->columns[i].param.name, role, &scale);
        if (fit > best) {
            best = fit;
            rival = -1;
            heading->at[role] = i;
            heading->columns[i].scale = scale;
        } else if (fit && fit == best) {
            rival = i;
        }
    }
    if (!best)
        return true;
    Column *column = &heading->columns[heading->at[role]];
    column->role = role;
    return rival < 0 ||
           fail_input(error, "both \"%s\" and \"%s\" could be %s; keep or rename one",
                      column->param.name, heading->columns[rival].param.name, role_names[role]);
}

static bool name_columns(Heading *heading, char **cells, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < heading->count; i++) {
        const char *name = csv_unguarded(cells[i]);
        Param param = {text_intern(name + (*name == '$')), *name == '$' ? PARAM_RUNTIME : 0};
        heading->columns[i] = (Column){param, ROLE_NONE, 0};
        if (*param.name && !g_hash_table_add(seen, (char *)param.name))
            return fail_input(error, "two columns are named %s", param.name);
    }
    return true;
}

static bool is_for_remarks(const char *name)
{
    return g_regex_match_simple("^(remark|comment|note)s?$", name, G_REGEX_CASELESS, 0);
}

/* Parameters stand before the time and metrics after it, unless nothing stands before it. */
static void assign_the_rest(Heading *heading)
{
    int time = heading->at[heading->at[ROLE_TIME] < 0 ? ROLE_SAMPLES : ROLE_TIME], params = 0;
    bool is_modular = heading->at[ROLE_SPEC] >= 0;
    for (int i = 0; i < heading->count; i++) {
        Column *column = &heading->columns[i];
        const char *name = column->param.name;
        if (column->role != ROLE_NONE || !*name || (i > time && is_for_remarks(name)) ||
            (is_modular &&
             (!g_ascii_strcasecmp(name, "iters") || !g_ascii_strcasecmp(name, "kbench_filter"))))
            continue;
        params += i < time;
        bool is_metric =
            is_modular || (i > time && (params || heading->at[ROLE_SAMPLES] == time + 2));
        column->role = is_metric ? ROLE_METRIC : ROLE_PARAM;
        if (is_metric && *name == '.')
            column->param.name = text_intern(name + 1);
    }
}

static bool has_modular_time(const Heading *heading)
{
    int time = heading->at[ROLE_TIME];
    return time >= 0 && !g_ascii_strncasecmp(heading->columns[time].param.name, "met", 3);
}

Heading *heading_new(char **cells, int count, GError **error)
{
    g_autofree Heading *heading = g_malloc(sizeof(Heading) + count * sizeof(Column));
    heading->count = count;
    for (Role role = 0; role < ROLE_PARAM; role++)
        heading->at[role] = -1;
    if (!name_columns(heading, cells, error))
        return NULL;
    for (Role role = 0; role < ROLE_PARAM; role++) {
        bool applies = role < ROLE_SPEC || (role == ROLE_SPEC ? has_modular_time(heading)
                                                              : heading->at[ROLE_SPEC] >= 0);
        if (applies && !find_role(heading, role, error))
            return NULL;
    }
    /* Our own tables have no such column, so there it is a parameter or a metric. */
    if (heading->at[ROLE_ERROR] >= 0 && heading->at[ROLE_SAMPLES] == heading->at[ROLE_TIME] + 2) {
        heading->columns[heading->at[ROLE_ERROR]].role = ROLE_NONE;
        heading->at[ROLE_ERROR] = -1;
    }
    assign_the_rest(heading);
    return g_steal_pointer(&heading);
}
