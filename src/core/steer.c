#include "core/steer.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "core/run.h"
#include "core/spec_load.h"
#include "db/steering.h"
#include "plan/bounds.h"
#include "plan/devices.h"

/* Bounds under which no point is found in so many slices of a few ms are accepted unseen. */
enum { MOST_SLICES = 200 };

RunSpace *run_space_load(History *history, const Run *run, GError **error)
{
    g_autoptr(RunSpace) space = g_new0(RunSpace, 1);
    RunConfig *config = run_recall_to_resume(history, run, &space->spec_files, error);
    space->config = config;
    if (!config)
        return NULL;
    space->spec = spec_load_for_run(config, history_path(history), space->spec_files, error);
    if (!space->spec)
        return NULL;
    Value limits[LIMIT_COUNT];
    g_autoptr(GPtrArray) warnings = words_new();
    limits_find(space->spec, config, limits, warnings);
    MeshOptions options = {config->filters, config->part, config->parts, limits};
    space->mesh = mesh_new(space->spec, &options, error);
    return space->mesh ? g_steal_pointer(&space) : NULL;
}

void run_space_free(RunSpace *space)
{
    g_clear_pointer(&space->mesh, mesh_free);
    g_clear_pointer(&space->spec, spec_free);
    g_clear_pointer(&space->spec_files, g_ptr_array_unref);
    g_clear_pointer(&space->config, run_config_free);
    g_free(space);
}

/* A grid without a budget is a search only in name, for the sake of its priorities. */
static bool is_search(const Run *run)
{
    const char *strategy = run_fact(run, FACT_SEARCH);
    return strategy && (!g_str_equal(strategy, "grid") || run_fact(run, FACT_BUDGET));
}

bool steer_is_possible(const Run *run)
{
    return run->config && is_search(run) && !run_fact(run, FACT_SLURM) && !run->rerun_of;
}

static bool check_bounds(History *history, const Run *run, const char *const *terms, GError **error)
{
    g_autoptr(RunSpace) space = run_space_load(history, run, error);
    if (!space)
        return false;
    if (space->config->parts > 1)
        return fail_input(error, "bounds would change which points fall to this partition");
    g_autoptr(Mesh) mesh = bounds_narrow(space->mesh, space->config, terms, error);
    if (!mesh)
        return fail_within(error, "bounds are on parameters");
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    MeshStep step = MESH_BUSY;
    const Point *point;
    for (int slice = 0; step == MESH_BUSY && slice < MOST_SLICES; slice++)
        step = mesh_cursor_next(cursor, &point, error);
    if (step == MESH_END)
        return fail_input(error, "no point of run %" PRId64 " lies within those bounds", run->id);
    return step != MESH_FAILED;
}

bool steer_search(const char *path, int64_t id, Steering steering, GError **error)
{
    g_autoptr(History) history = history_open(path, HISTORY_WRITE, error);
    g_autoptr(Run) run = history ? history_get_run(history, id, error) : NULL;
    if (!run)
        return false;
    if (run_fact(run, FACT_SLURM))
        return fail_input(error, "run %" PRId64 " is with Slurm, whose tasks cannot be steered",
                          id);
    if (!steer_is_possible(run))
        return fail_input(error,
                          "run %" PRId64 " is not a search, so it has no budget and no bounds", id);
    const char *strategy = run_fact(run, FACT_SEARCH);
    if (steering.budget == BUDGET_AUTO && !g_str_equal(strategy, "auto"))
        return fail_input(error, "--budget auto needs the search auto, not %s", strategy);
    if (steering.budget == BUDGET_AUTO && run_fact(run, FACT_COVER))
        return fail_input(error, "a search for a cover needs a number as its budget");
    if (steering.bounds && *steering.bounds && !check_bounds(history, run, steering.bounds, error))
        return false;
    g_autofree char *budget = steering.budget == BUDGET_AUTO ? g_strdup("auto")
                              : steering.budget ? g_strdup_printf("%d", steering.budget)
                                                : NULL;
    g_autofree char *bounds = steering.bounds ? text_join_words(steering.bounds) : NULL;
    return history_steer(history, id, budget, bounds, error);
}

char *steer_describe(const Run *run)
{
    const char *budget = run_fact(run, FACT_BUDGET);
    GString *text = g_string_new(NULL);
    if (g_strcmp0(budget, "auto") == 0)
        g_string_assign(text, "budget auto");
    else if (budget)
        g_string_printf(text, "budget %s %s", budget,
                        run_fact(run, FACT_COVER) ? "in all" : "a problem");
    else
        g_string_assign(text, "no fixed budget");
    g_auto(GStrv) terms = bounds_terms(run);
    for (char **term = terms; *term; term++)
        g_string_append_printf(text, "%s%s", term == terms ? ", within " : " ", *term);
    return g_string_free(text, false);
}
