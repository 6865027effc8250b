#include "slurm/coordinator.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "db/merge.h"
#include "db/resume.h"
#include "engine/engine.h"
#include "engine/run_metadata.h"
#include "plan/preflight.h"
#include "search/search.h"
#include "slurm/commands.h"
#include "slurm/task.h"

typedef struct {
    History *history; /* it is empty until the task starts */
    Run *run;         /* as it was last merged; or NULL */
} Member;

struct SlurmCoordinator {
    EngineRequest request;
    Run *run;
    Writer *writer;
    Share share;
    Member *tasks;
    GStrv queue; /* as slurm_ask_queue last gave it */
};

static bool settle_share(SlurmCoordinator *self, GError **error)
{
    const Plan *plan = self->request.plan;
    g_autoptr(GPtrArray) problems = search_list_problems(plan->mesh, plan->split, error);
    if (!problems)
        return false;
    int tasks = plan->config->slurm, count = (int)MIN(MAX(problems->len, 1), G_MAXINT);
    bool by_point = count < tasks && !plan->method.by_problem && !plan->method.races;
    int64_t total = self->run->progress.total;
    self->share = (Share){
        0, by_point ? (int)MIN(tasks, total > 0 ? total : tasks) : MIN(tasks, count), by_point};
    self->tasks = g_new0(Member, self->share.tasks);
    if (plan->method.by_problem)
        self->run->progress.total = -1;
    return true;
}

/* The machine that submits says nothing of those that measure. */
static void describe_run(SlurmCoordinator *self)
{
    static const char *const local[] = {FACT_CPU,    FACT_COMPILER, FACT_DEVICE,
                                        FACT_DRIVER, FACT_LAG,      NULL};
    const Plan *plan = self->request.plan;
    self->run = run_metadata_new(plan, self->request.args);
    self->run->config = g_strdup(self->request.config);
    for (const char *const *name = local; *name; name++)
        g_hash_table_remove(self->run->facts, *name);
    g_autofree char *folder = g_strdup_printf("%s/slurm-%.8s", plan->output_dir, self->run->uuid);
    run_set_fact(self->run, FACT_SLURM, folder);
}

static bool open_run(SlurmCoordinator *self, GError **error)
{
    const EngineRequest *request = &self->request;
    const Plan *plan = request->plan;
    if (request->resume)
        self->run = history_get_run(request->history, request->resume, error);
    else
        describe_run(self);
    if (!self->run || !preflight_mesh(plan, &self->run->progress.total, error) ||
        !settle_share(self, error))
        return false;
    self->writer = request->resume
                       ? writer_reopen(request->history, request->resume, error)
                       : writer_new(request->history, self->run, plan->spec->files, error);
    if (!self->writer)
        return false;
    pins_hold(plan->pins, (const char **)plan->sources, NULL);
    for (const char *path, *digest; (path = pins_take_new(plan->pins, &digest));)
        writer_add_input(self->writer, path, digest, NULL);
    return writer_commit(self->writer, error);
}

static void adopt_facts(SlurmCoordinator *self, const Run *task)
{
    static const char *const names[] = {FACT_CPU,    FACT_COMPILER, FACT_FLAGS,
                                        FACT_DEVICE, FACT_DRIVER,   NULL};
    for (const char *const *name = names; *name; name++) {
        const char *ours = run_fact(self->run, *name), *theirs = run_fact(task, *name);
        if (!theirs || (ours && strstr(ours, theirs)))
            continue;
        bool joins = ours && !g_str_equal(*name, FACT_FLAGS);
        g_autofree char *both = joins ? g_strjoin(", ", ours, theirs, NULL) : g_strdup(theirs);
        run_set_fact(self->run, *name, both);
        writer_set_fact(self->writer, *name, both, NULL);
    }
}

/* A file that cannot be read just now, as in the middle of a crashed write, is tried next time. */
static void collect_task(SlurmCoordinator *self, int number)
{
    Member *task = &self->tasks[number];
    g_autofree char *path = slurm_task_history(run_fact(self->run, FACT_SLURM), number);
    if (!task->history && !(task->history = history_open(path, HISTORY_FOREIGN, NULL)))
        return;
    if (!history_changed(task->history) && task->run)
        return;
    g_autoptr(Run) run = history_get_run(task->history, 1, NULL);
    g_clear_pointer(&task->run, run_free);
    Deal deal = self->request.plan->method.by_problem ? DEAL_IN_TURN : DEAL_SHARED;
    if (!run || !merge_run(self->writer, task->history, run,
                           (MergePart){number, self->share.tasks, deal}, NULL))
        return;
    adopt_facts(self, run);
    task->run = g_steal_pointer(&run);
}

static bool collect(SlurmCoordinator *self, GError **error)
{
    for (int i = 0; i < self->share.tasks; i++)
        collect_task(self, i);
    return writer_commit(self->writer, error);
}

static bool is_done(const Member *task)
{
    return task->run && task->run->state == RUN_DONE;
}

static bool write_job(SlurmCoordinator *self, GError **error)
{
    const Plan *plan = self->request.plan;
    g_autoptr(GHashTable) inputs = history_get_inputs(self->request.history, self->run->id, error);
    g_autoptr(GError) difference = NULL;
    if (inputs && !pins_restore(plan->pins, inputs, &difference))
        return fail_input(error, "run %" PRId64 " cannot be resumed: %s", self->run->id,
                          difference->message);
    SlurmJob job = {(char *)self->request.config, (char *)run_fact(self->run, FACT_SEED),
                    self->share, plan->spec->files, inputs};
    return inputs && slurm_job_write(run_fact(self->run, FACT_SLURM), &job, error);
}

static bool any_is_leaving(GStrv queue)
{
    while (*queue && !g_str_has_prefix(*queue, "completing"))
        queue++;
    return *queue != NULL;
}

/* A task that was just cancelled lingers, and would be taken for one that is at work. */
static GStrv ask_settled_queue(const SlurmCoordinator *self, GError **error)
{
    for (double deadline = clock_now() + 60;; cancel_sleep(self->request.cancel, 0.5)) {
        g_auto(GStrv) queue = slurm_ask_queue(self->run, self->share.tasks, error);
        if (!queue || !any_is_leaving(queue) || clock_now() > deadline ||
            cancel_fired(self->request.cancel))
            return g_steal_pointer(&queue);
    }
}

/* The queue is asked first: a task that leaves it afterwards has by then written its all. */
static bool submit_missing(SlurmCoordinator *self, GError **error)
{
    const RunConfig *options = self->request.plan->config;
    if (!(self->queue = ask_settled_queue(self, error)) || !collect(self, error))
        return false;
    g_autoptr(GString) missing = g_string_new(NULL);
    int count = 0;
    for (int i = 0; i < self->share.tasks; i++) {
        const Member *task = &self->tasks[i];
        if (*self->queue[i] || (is_done(task) && !(options->retry_failed && task->run->failed)))
            continue;
        g_string_append_printf(missing, "%s%d", count++ ? "," : "", i);
    }
    if (count == self->share.tasks)
        g_string_printf(missing, "0-%d", count - 1);
    return !count ||
           (write_job(self, error) &&
            slurm_submit(self->run, missing->str, (const char **)options->slurm_options, error));
}

static bool report(SlurmCoordinator *self, RunState state, const char *note, double elapsed,
                   Totals *totals, GError **error)
{
    Progress progress = {.total = self->run->progress.total,
                         .elapsed = self->run->progress.elapsed + elapsed,
                         .note = (char *)note};
    g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func((GDestroyNotify)worker_free);
    *totals = (Totals){0};
    for (int i = 0; i < self->share.tasks; i++) {
        const Run *run =
            self->tasks[i].run ? self->tasks[i].run : &(Run){.started = self->run->started};
        const char *place = self->queue && *self->queue[i] ? self->queue[i]
                            : run->id                      ? run_state_name(run->state)
                                                           : "not started";
        Worker worker = {g_strdup_printf("task %d", i),
                         g_strdup_printf("%s, %" PRId64 " points", place, run->progress.finished),
                         run->started};
        g_ptr_array_add(workers, g_memdup2(&worker, sizeof worker));
        progress.finished += run->progress.finished;
        progress.builds += run->progress.builds;
        progress.builds_done += run->progress.builds_done;
        progress.builds_cached += run->progress.builds_cached;
        for (Spent spent = 0; spent < SPENT_COUNT; spent++)
            progress.spent[spent] += run->progress.spent[spent];
        int64_t ok = self->request.plan->config->build_only ? run->results - run->failed : run->ok;
        totals->ok += ok;
        totals->skipped += run->results - run->failed - ok;
        totals->failed += run->failed;
    }
    if (state == RUN_DONE)
        progress.total = progress.finished;
    listener_send(self->request.listener,
                  &(Event){.kind = EVENT_PROGRESS, .progress = &progress, .totals = totals});
    return writer_set_progress(self->writer, state, &progress, workers, error) &&
           writer_commit(self->writer, error);
}

SlurmCoordinator *slurm_coordinator_new(const EngineRequest *request, GError **error)
{
    g_autoptr(SlurmCoordinator) self = g_new0(SlurmCoordinator, 1);
    self->request = *request;
    if (!open_run(self, error))
        return NULL;
    g_autoptr(GError) refusal = NULL;
    if (submit_missing(self, &refusal))
        return g_steal_pointer(&self);
    report(self, RUN_STOPPED, refusal->message, 0, &(Totals){0}, NULL);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return NULL;
}

void slurm_coordinator_free(SlurmCoordinator *self)
{
    for (int i = 0; self->tasks && i < self->share.tasks; i++) {
        g_clear_pointer(&self->tasks[i].history, history_free);
        g_clear_pointer(&self->tasks[i].run, run_free);
    }
    g_clear_pointer(&self->writer, writer_free);
    g_clear_pointer(&self->run, run_free);
    g_strfreev(self->queue);
    g_free(self->tasks);
    g_free(self);
}

const Run *slurm_coordinator_run(const SlurmCoordinator *self)
{
    return self->run;
}

/* While Slurm does not answer, the tasks may well be running. */
static bool any_in_queue(SlurmCoordinator *self, char **note)
{
    g_autoptr(GError) silence = NULL;
    GStrv queue = slurm_ask_queue(self->run, self->share.tasks, &silence);
    g_free(*note);
    *note = silence ? g_strdup(silence->message) : NULL;
    if (!queue)
        return true;
    g_strfreev(self->queue);
    self->queue = queue;
    while (*queue && !**queue)
        queue++;
    return *queue != NULL;
}

/* NULL if all are done. */
static char *explain_unfinished(const SlurmCoordinator *self)
{
    int count = 0, first = 0;
    for (int i = self->share.tasks; i-- > 0;) {
        if (!is_done(&self->tasks[i])) {
            count++;
            first = i;
        }
    }
    g_autofree char *path =
        g_strdup_printf("%s/task_%d.log", run_fact(self->run, FACT_SLURM), first);
    g_autofree char *log = count ? file_read(path, 1 << 26, NULL, NULL) : NULL;
    g_autofree char *line = text_last_line(
        log ? log : "no such log, so the task never began or its node cannot write there");
    return count ? g_strdup_printf("%d of %d tasks did not finish (%s: %s)", count,
                                   self->share.tasks, path, line)
                 : NULL;
}

RunState slurm_coordinator_follow(SlurmCoordinator *self, const volatile sig_atomic_t *leave,
                                  Totals *totals, GError **error)
{
    double started = clock_now(), next_ask = 0, stopped = 0;
    g_autofree char *note = NULL;
    for (bool queued = true; queued && !*leave && !(stopped > 0 && clock_now() > stopped + 60);) {
        cancel_sleep(stopped > 0 ? NULL : self->request.cancel, 0.25);
        Request request = writer_request(self->writer);
        if (!(stopped > 0) && !*leave &&
            (request == REQUEST_STOP || cancel_fired(self->request.cancel))) {
            stopped = clock_now();
            slurm_cancel(self->run, NULL);
        }
        /* Seldom, once the job has lasted: a whole cluster shares that controller. */
        if (clock_now() >= next_ask || stopped > 0) {
            queued = any_in_queue(self, &note);
            next_ask = clock_now() + CLAMP((clock_now() - started) / 20, 0.5, 15);
        }
        const char *shown = request == REQUEST_PAUSE
                                ? "a Slurm run cannot be paused; stop it, and resume it later"
                                : note;
        if (!collect(self, error) ||
            !report(self, RUN_RUNNING, shown, clock_now() - started, totals, error))
            return RUN_STOPPED;
    }
    g_autofree char *unfinished = explain_unfinished(self);
    bool meant = stopped > 0 || *leave;
    RunState state = unfinished ? RUN_STOPPED : RUN_DONE;
    const char *why = !unfinished || stopped > 0 ? NULL
                      : *leave                   ? "its Slurm job goes on; resume collects it"
                                                 : unfinished;
    if (report(self, state, why, clock_now() - started, totals, error) && unfinished && !meant)
        fail_work(error, "%s", unfinished);
    return state;
}
