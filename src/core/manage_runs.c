#include "core/manage_runs.h"

#include <inttypes.h>

#include "base/error.h"
#include "db/runs.h"
#include "slurm/commands.h"

enum { POLL_US = 20000, POLLS_BEFORE_NOTE = 150 };

bool runs_tag(const char *path, int64_t run, const char *tag, const Notes *notes, GError **error)
{
    g_autoptr(History) history = history_open(path, HISTORY_WRITE, error);
    if (!history)
        return false;
    int64_t holder = history_find_run(history, tag, NULL);
    if (!history_tag_run(history, run, tag, error))
        return false;
    if (holder && holder != run)
        notes_add(notes, "%s moved from run %" PRId64 " to run %" PRId64, tag, holder, run);
    return true;
}

bool runs_delete(const char *path, const int64_t *runs, size_t count, GError **error)
{
    g_autoptr(History) history = history_open(path, HISTORY_WRITE, error);
    return history && history_delete_runs(history, runs, count, error);
}

bool runs_request(const char *path, int64_t run, Request request, GError **error)
{
    g_autoptr(History) history = history_open(path, HISTORY_WRITE, error);
    return history && history_request(history, run, request, error);
}

static Run *wait_for_end(History *history, int64_t id, const Notes *notes, GError **error)
{
    for (int64_t polls = 0;; polls++) {
        g_autoptr(Run) run = history_get_run(history, id, error);
        if (!run || !run_state_is_live(run->state))
            return g_steal_pointer(&run);
        if (polls == POLLS_BEFORE_NOTE)
            notes_add(notes, "waiting for run %" PRId64 " to stop; the request stands without us",
                      id);
        g_usleep(POLL_US);
    }
}

/* Returns the run as it is once it has ended. */
static Run *stop_live_run(const char *path, int64_t id, const Notes *notes, GError **error)
{
    g_autoptr(History) history = history_open(path, HISTORY_WRITE, error);
    if (!history)
        return NULL;
    g_autoptr(GError) refusal = NULL;
    if (history_request(history, id, REQUEST_STOP, &refusal))
        return wait_for_end(history, id, notes, error);
    /* The run may have ended by itself meanwhile. */
    g_autoptr(Run) run = history_get_run(history, id, NULL);
    if (run && !run_state_is_live(run->state))
        return g_steal_pointer(&run);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return NULL;
}

static void note_outcome(const Run *run, const char *outcome, const Notes *notes)
{
    g_autofree char *hint =
        g_strdup_printf("; finish it with `kbench resume %" PRId64 "`", run->id);
    notes_add(notes, "run %" PRId64 " %s (%s)%s", run->id, outcome, run_state_name(run->state),
              run->state == RUN_DONE ? "" : hint);
}

bool runs_stop(const char *path, const Run *run, const Notes *notes, GError **error)
{
    if (run_state_is_live(run->state)) {
        g_autoptr(Run) ended = stop_live_run(path, run->id, notes, error);
        if (!ended)
            return false;
        if (ended->error)
            return fail_work(error, "%s", ended->error);
        note_outcome(ended, "has ended", notes);
    } else if (run->state != RUN_DONE && run_fact(run, FACT_SLURM)) {
        if (!slurm_cancel(run, error))
            return false;
        note_outcome(run, "has had its Slurm job cancelled", notes);
    } else {
        note_outcome(run, "is not running", notes);
    }
    return true;
}
