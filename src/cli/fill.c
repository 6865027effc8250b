#include "cli/fill.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/pinpoint.h"
#include "cli/progress.h"
#include "core/query.h"
#include "core/run.h"
#include "core/spec_load.h"
#include "db/writer.h"
#include "engine/engine.h"

/* The engine numbered the gaps from 0, so they move past the run's own points. They were chosen
 * before they were timed, as finalists are, so one that beats a finalist ranks among those. */
static void place_gaps(Writer *writer, const Ranking *ranking, size_t first_gap)
{
    const Table *table = ranking->table;
    g_autofree double *slowest = g_new0(double, ranking->problem_count);
    int64_t end = 0;
    for (size_t row = 0; row < first_gap; row++) {
        end = MAX(end, table_row(table, row)->position + 1);
        double *limit = &slowest[ranking->problem[row]];
        if (table_row(table, row)->stage == STAGE_FINALIST)
            *limit = fmax(*limit, ranking_slowdown(ranking, row));
    }
    for (size_t row = first_gap; row < ranking->size; row++) {
        const Row *gap = table_row(table, row);
        bool leads = ranking_slowdown(ranking, row) < slowest[ranking->problem[row]];
        writer_move_result(writer, row, end + gap->position, leads ? STAGE_FINALIST : gap->stage,
                           NULL);
    }
}

/* The engine has counted the gaps alone. The run is done, however many of them were filled. */
static bool settle_run(History *history, const Run *before, GError **error)
{
    g_autoptr(Ranked) ranked = query_rank_run(history, before->id, &(Options){0}, error);
    g_autoptr(Writer) writer = ranked ? writer_reopen(history, before->id, error) : NULL;
    if (!writer)
        return false;
    place_gaps(writer, ranked->ranking, before->results);
    Progress progress = ranked->table->run->progress;
    command_note("added %" PRId64 " point%s to run %" PRId64, progress.finished,
                 progress.finished == 1 ? "" : "s", before->id);
    progress.finished += before->progress.finished;
    progress.total = progress.finished;
    return writer_set_progress(writer, RUN_DONE, &progress, NULL, error) &&
           writer_commit(writer, error);
}

static int execute(History *history, const Run *run, const Plan *plan, GError **error)
{
    Listener listener = progress_listener(false);
    EngineRequest request = {plan,    history,   (const char **)run->args,
                             run->id, &listener, session_catch_signals()};
    Engine *engine = engine_new(&request, error);
    if (!engine) {
        fail_within(error, "--fill measures on this machine");
        return EXIT_WORK;
    }
    engine_start(engine);
    Totals totals;
    RunState state = engine_wait(engine, &totals, error);
    engine_free(engine);
    progress_clear();
    if (!settle_run(history, run, *error ? NULL : error) || *error)
        return EXIT_WORK;
    return state == RUN_DONE ? EXIT_DONE : EXIT_INTERRUPTED;
}

static int measure(History *history, const Run *run, const GPtrArray *gaps, GError **error)
{
    g_autoptr(GPtrArray) files = NULL;
    g_autoptr(Options) own = session_recall(history, run, &(Options){0}, &files, error);
    g_autoptr(Spec) spec = own && session_enter(run, error)
                               ? spec_load_for_command(own, history_path(history), files, error)
                               : NULL;
    if (!spec)
        return EXIT_INPUT;
    g_auto(GStrv) filters = pinpoint_terms(gaps);
    RunConfig settings = own->run;
    g_autofree char *folder =
        g_build_filename(settings.output_dir ? settings.output_dir : "kbench-output", "fill", NULL);
    settings.filters = filters;
    settings.output_dir = folder;
    settings.part = settings.parts = 0;
    settings.retry_failed = false;
    settings.slurm = 0;
    settings.slurm_options = NULL;
    g_autoptr(Plan) plan = plan_new(spec, &settings, error);
    if (!plan)
        return EXIT_INPUT;
    /* Every gap is wanted, with a time as good as a race would have given it. */
    if (plan->method.races)
        settings.repeat = 5;
    plan->method = (Method){.strategy = "grid"};
    g_autoptr(History) writable = history_open(history_path(history), HISTORY_WRITE, error);
    return writable ? execute(writable, run, plan, error) : EXIT_WORK;
}

int fill_run(History *history, const Run *run, const GPtrArray *gaps, GError **error)
{
    if (!run->id)
        return fail_input(error, "--fill: a file of results has no spec to measure from");
    if (run->rerun_of)
        return fail_input(error, "--fill: run %" PRId64 " is half of a `diff --rerun`", run->id);
    if (run->state != RUN_DONE)
        return fail_input(error, "--fill: run %" PRId64 " is unfinished (%s)", run->id,
                          run_state_name(run->state));
    if (!gaps->len) {
        command_note("there are no gaps to fill");
        return EXIT_DONE;
    }
    g_autofree char *here = g_get_current_dir();
    int status = measure(history, run, gaps, error);
    if (chdir(here) != 0 && !*error)
        return fail_work(error, "%s: %s", here, g_strerror(errno));
    return status;
}
