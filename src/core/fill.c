#include "core/fill.h"

#include <inttypes.h>

#include "base/error.h"
#include "core/measure_again.h"
#include "core/query.h"
#include "core/run.h"
#include "core/spec_load.h"
#include "db/writer.h"
#include "engine/engine.h"
#include "runner/runner.h"

/* The engine numbered the gaps from 0, so they move past the run's own points. */
static void place_gaps(Writer *writer, const Table *table, size_t first_gap)
{
    int64_t end = 0;
    for (size_t row = 0; row < first_gap; row++)
        end = MAX(end, table_row(table, row)->position + 1);
    for (size_t row = first_gap; row < table_size(table); row++)
        writer_move_result(writer, row, end + table_row(table, row)->position, NULL);
}

/* The engine has counted the gaps alone. The run is done, however many of them were filled. */
static bool finish_run(History *history, const Run *before, const Listener *listener,
                       GError **error)
{
    g_autoptr(Ranked) ranked = query_load(history, &(Query){.id = before->id}, error);
    g_autoptr(Writer) writer = ranked ? writer_reopen(history, before->id, error) : NULL;
    if (!writer)
        return false;
    place_gaps(writer, ranked->table, before->results);
    Progress progress = ranked->table->run->progress;
    Notes notes = run_notes(listener);
    notes_add(&notes, "added %" PRId64 " point%s to run %" PRId64, progress.finished,
              progress.finished == 1 ? "" : "s", before->id);
    progress.finished += before->progress.finished;
    progress.total = progress.finished;
    return writer_set_progress(writer, RUN_DONE, &progress, NULL, error) &&
           writer_commit(writer, error);
}

static int execute(History *history, const Run *run, const Plan *plan, const GPtrArray *points,
                   const Listener *listener, GError **error)
{
    EngineRequest request = {.plan = plan,
                             .history = history,
                             .resume = run->id,
                             .listener = listener,
                             .cancel = run_catch_signals(),
                             .points = points};
    Engine *engine = engine_new(&request, error);
    if (!engine) {
        fail_within(error, "--fill measures on this machine");
        return EXIT_WORK;
    }
    engine_start(engine);
    Totals totals;
    RunState state = engine_wait(engine, &totals, error);
    engine_free(engine);
    if (!finish_run(history, run, listener, *error ? NULL : error) || *error)
        return EXIT_WORK;
    return state == RUN_DONE ? EXIT_DONE : EXIT_INTERRUPTED;
}

/* The mesh has been narrowed to the gaps. It leaves out those that the spec's rules forbid, and
 * gives the others their derived values. */
static GPtrArray *list_mesh(const Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(plan->mesh);
    const Point *point;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, error)) != MESH_END;) {
        if (step == MESH_FAILED)
            return NULL;
        if (step == MESH_POINT)
            g_ptr_array_add(points, point_copy(point));
    }
    return g_steal_pointer(&points);
}

static int measure(History *history, const Run *run, const GPtrArray *gaps,
                   const Listener *listener, GError **error)
{
    g_autoptr(GPtrArray) files = NULL;
    g_autoptr(RunConfig) config = run_recall(history, run, &files, error);
    g_autoptr(Spec) spec =
        config ? spec_load_for_run(config, history_path(history), files, error) : NULL;
    if (!spec)
        return EXIT_INPUT;
    run_config_reset(config, AFFECTS_SELECTION);
    run_config_place_here(config, config);
    run_config_nest_output(config, "fill");
    config->filters = measure_again_filters(gaps);
    config->retry_failed = false;
    g_autoptr(Plan) plan = runner_make_plan(spec, config, error);
    if (!plan)
        return EXIT_INPUT;
    g_autoptr(GPtrArray) points = list_mesh(plan, error);
    if (!points)
        return EXIT_INPUT;
    g_autoptr(History) writable = history_open(history_path(history), HISTORY_WRITE, error);
    return writable ? execute(writable, run, plan, points, listener, error) : EXIT_WORK;
}

int fill_run(History *history, const Run *run, const GPtrArray *gaps, const Listener *listener,
             GError **error)
{
    if (!run->id)
        return fail_input(error, "--fill: a file of results has no spec to measure from");
    if (run->rerun_of)
        return fail_input(error, "--fill: run %" PRId64 " is half of a `diff --rerun`", run->id);
    if (run->state != RUN_DONE)
        return fail_input(error, "--fill: run %" PRId64 " is unfinished (%s)", run->id,
                          run_state_name(run->state));
    if (!gaps->len) {
        listener_note(listener, "there are no gaps to fill");
        return EXIT_DONE;
    }
    return measure(history, run, gaps, listener, error);
}
