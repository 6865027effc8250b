/* The coordinator takes the scheduler's place in a Slurm run. It divides the mesh among the tasks
 * of an array, submits those that are neither done nor queued, and then polls. On each poll it
 * copies what the tasks' histories have gained into the one run, and now and then it asks Slurm's
 * queue. All its state is in those histories and in the queue, so it can be killed at any time: a
 * resumed coordinator collects what it has missed, and submits only what is still missing. */
#include "slurm/coordinator.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "db/merge.h"
#include "db/results.h"
#include "db/resume.h"
#include "engine/engine.h"
#include "engine/identity.h"
#include "engine/idle_params.h"
#include "engine/run_metadata.h"
#include "plan/preflight.h"
#include "report/results.h"
#include "search/search.h"
#include "slurm/commands.h"
#include "slurm/task.h"
#include "slurm/task_copy.h"
#include "spec/baseline.h"

typedef struct {
    char *stamp;      /* of its history, as it was last merged; or NULL */
    double next_copy; /* by clock_now */
    Run *run;         /* as it was last merged; or NULL */
    GError *error;    /* why its history could not be read on the last try; or NULL */
} ArrayTask;

struct SlurmCoordinator {
    EngineRequest request;
    Run *run;
    Writer *writer;
    Share share;
    ArrayTask *tasks;
    GStrv queue; /* as slurm_ask_queue last gave it */
};

static bool divide_mesh(SlurmCoordinator *self, GError **error)
{
    const Plan *plan = self->request.plan;
    g_autoptr(GPtrArray) problems = search_list_problems(plan->mesh, plan->split, error);
    if (!problems)
        return false;
    int tasks = plan->config->slurm, count = (int)MIN(MAX(problems->len, 1), G_MAXINT);
    bool by_point = count < tasks && !plan->method.by_problem && !plan->method.races &&
                    !baseline_is_given(plan->spec);
    int64_t total = self->run->progress.total;
    self->share = (Share){
        0, by_point ? (int)MIN(tasks, total > 0 ? total : tasks) : MIN(tasks, count), by_point};
    self->tasks = g_new0(ArrayTask, self->share.tasks);
    if (plan->method.by_problem)
        self->run->progress.total = -1;
    return true;
}

/* The facts about this machine are left out, because it only submits. */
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
        !divide_mesh(self, error))
        return false;
    self->writer = request->resume
                       ? writer_reopen(request->history, request->resume, error)
                       : writer_new(request->history, self->run, plan->spec->files, error);
    if (!self->writer)
        return false;
    identity_begin(plan, self->run, NULL);
    if (!request->resume)
        identity_store(plan, self->run, self->writer, NULL);
    return writer_commit(self->writer, error);
}

static void adopt_facts(SlurmCoordinator *self, const Run *task)
{
    static const char *const names[] = {FACT_CPU,    FACT_COMPILER,  FACT_FLAGS,     FACT_DEVICE,
                                        FACT_DRIVER, SOFTWARE_FACTS, FACT_UNWATCHED, NULL};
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

static bool is_queued(const SlurmCoordinator *self, int number)
{
    return !self->queue || *self->queue[number];
}

static bool merge_task(SlurmCoordinator *self, int number, History *history, GError **error)
{
    ArrayTask *task = &self->tasks[number];
    g_clear_pointer(&task->run, run_free);
    g_autoptr(GPtrArray) runs = history_list_runs(history, error);
    if (!runs || !runs->len)
        return runs != NULL;
    g_autoptr(Run) run = g_ptr_array_steal_index(runs, 0);
    /* Nobody holds the lock of a copy. */
    if (run->state == RUN_DIED && is_queued(self, number))
        run->state = RUN_RUNNING;
    PartLayout layout = self->request.plan->method.by_problem ? LAYOUT_INTERLEAVED : LAYOUT_SHARED;
    MergePart part = {number, self->share.tasks, layout};
    if (!merge_run(self->writer, history, run, part, error))
        return false;
    adopt_facts(self, run);
    task->run = g_steal_pointer(&run);
    return true;
}

/* While the tasks are at work, a large history is copied less often. */
static void collect_task(SlurmCoordinator *self, int number, GError **error)
{
    ArrayTask *task = &self->tasks[number];
    double started = clock_now();
    if (is_queued(self, number) && started < task->next_copy)
        return;
    g_clear_error(error);
    g_autofree char *path = slurm_task_history(run_fact(self->run, FACT_SLURM), number);
    g_autofree char *folder = g_dir_make_tmp("kbench-task-XXXXXX", error);
    if (!folder)
        return;
    History *copy = task_copy_open(path, is_queued(self, number), folder, &task->stamp, error);
    if (copy && !merge_task(self, number, copy, error))
        g_clear_pointer(&task->stamp, g_free);
    g_clear_pointer(&copy, history_free);
    file_remove_tree(folder);
    task->next_copy = started + MIN(10 * self->share.tasks * (clock_now() - started), 30);
}

/* A history may be unreadable only for a moment, as in the middle of a write that has crashed. So
 * its error is kept to be shown, and it is tried again on the next poll. */
static bool collect(SlurmCoordinator *self, GError **error)
{
    for (int i = 0; i < self->share.tasks; i++)
        collect_task(self, i, &self->tasks[i].error);
    return writer_commit(self->writer, error);
}

/* Returns NULL if the history of every task could be read. */
static char *explain_unreadable(const SlurmCoordinator *self)
{
    for (int i = 0; i < self->share.tasks; i++) {
        const GError *error = self->tasks[i].error;
        if (error)
            return g_strdup_printf("the results of task %d cannot be read: %s", i, error->message);
    }
    return NULL;
}

static bool is_done(const ArrayTask *task)
{
    return task->run && task->run->state == RUN_DONE;
}

static bool write_job(SlurmCoordinator *self, GError **error)
{
    const Plan *plan = self->request.plan;
    g_autoptr(GHashTable) inputs = history_get_inputs(self->request.history, self->run->id, error);
    g_autoptr(GError) difference = NULL;
    if (inputs && !identity_check_files(plan, inputs, &difference))
        return fail_input(error, "run %" PRId64 " cannot be resumed: %s", self->run->id,
                          difference->message);
    SlurmJob job = {(char *)self->request.config, (char *)run_fact(self->run, FACT_SEED),
                    self->share, plan->spec->files, inputs};
    return inputs && slurm_job_write(run_fact(self->run, FACT_SLURM), &job, error);
}

static bool any_is_completing(GStrv queue)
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
        if (!queue || !any_is_completing(queue) || clock_now() > deadline ||
            cancel_fired(self->request.cancel))
            return g_steal_pointer(&queue);
    }
}

/* The queue is asked before the histories are read, because a task that has left the queue has by
 * then written all its results. */
static bool submit_missing(SlurmCoordinator *self, GError **error)
{
    const RunConfig *options = self->request.plan->config;
    if (!(self->queue = ask_settled_queue(self, error)) || !collect(self, error))
        return false;
    g_autoptr(GString) missing = g_string_new(NULL);
    int count = 0;
    for (int i = 0; i < self->share.tasks; i++) {
        const ArrayTask *task = &self->tasks[i];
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

static bool record_progress(SlurmCoordinator *self, RunState state, const char *note,
                            double elapsed, Totals *totals, GError **error)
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
    record_progress(self, RUN_STOPPED, refusal->message, 0, &(Totals){0}, NULL);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return NULL;
}

void slurm_coordinator_free(SlurmCoordinator *self)
{
    for (int i = 0; self->tasks && i < self->share.tasks; i++) {
        g_free(self->tasks[i].stamp);
        g_clear_pointer(&self->tasks[i].run, run_free);
        g_clear_error(&self->tasks[i].error);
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

/* If Slurm does not answer, the tasks are assumed to be running, and `*note` says why. */
static bool any_in_queue(SlurmCoordinator *self, char **note)
{
    g_autoptr(GError) failure = NULL;
    GStrv queue = slurm_ask_queue(self->run, self->share.tasks, &failure);
    g_free(*note);
    *note = failure ? g_strdup(failure->message) : NULL;
    if (!queue)
        return true;
    g_strfreev(self->queue);
    self->queue = queue;
    while (*queue && !**queue)
        queue++;
    return *queue != NULL;
}

/* Returns NULL if all tasks are done. */
static char *explain_unfinished(const SlurmCoordinator *self)
{
    int count = 0, first = 0;
    for (int i = self->share.tasks; i-- > 0;) {
        if (!is_done(&self->tasks[i])) {
            count++;
            first = i;
        }
    }
    if (!count)
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%s/task_%d.log", run_fact(self->run, FACT_SLURM), first);
    g_autofree char *log = file_read(path, 1 << 26, NULL, NULL);
    g_autofree char *line = text_last_line(
        log ? log : "no such log, so the task never began or its node cannot write there");
    return g_strdup_printf("%d of %d tasks did not finish (%s: %s)", count, self->share.tasks, path,
                           line);
}

/* The stop may have been asked for from another terminal, so the failure is stored with the run. */
static RunState fail_to_cancel(SlurmCoordinator *self, const GError *cause, double elapsed,
                               Totals *totals, GError **error)
{
    g_autofree char *message = g_strdup_printf(
        "the Slurm job could not be cancelled, and may still be running; `kbench stop %" PRId64
        "` tries again: %s",
        self->run->id, cause->message);
    if (history_set_error(self->request.history, self->run->id, message, error) &&
        record_progress(self, RUN_STOPPED, message, elapsed, totals, error))
        fail_work(error, "%s", message);
    return RUN_STOPPED;
}

/* The writer keeps any failure for its next commit to report. */
static void note_idle_params(SlurmCoordinator *self)
{
    const EngineRequest *request = &self->request;
    if (request->plan->split->plain || !writer_commit(self->writer, NULL))
        return;
    g_autoptr(Table) table = history_load_table(request->history, self->run->id, NULL);
    g_autoptr(Ranking) ranking = table ? ranking_new(table, NULL, NULL) : NULL;
    g_autofree char *names =
        ranking ? idle_params_find(request->plan, request->history, ranking) : NULL;
    g_autofree char *note = results_describe_idle(names);
    if (!note)
        return;
    writer_set_fact(self->writer, FACT_IDLE, names, NULL);
    listener_note(request->listener, note);
}

/* Records how the run has ended. Unfinished tasks are an error, unless the user has cancelled the
 * job or has left it to itself. An unreadable history always is. */
static RunState finish(SlurmCoordinator *self, bool cancelled, bool left, double elapsed,
                       Totals *totals, GError **error)
{
    g_autofree char *failure = explain_unreadable(self);
    g_autofree char *unfinished = explain_unfinished(self);
    RunState state = unfinished ? RUN_STOPPED : RUN_DONE;
    if (!failure && !cancelled && !left)
        failure = g_strdup(unfinished);
    if (state == RUN_DONE)
        note_idle_params(self);
    const char *note = failure;
    if (!note && unfinished && !cancelled)
        note = "its Slurm job goes on; resume collects it";
    if (record_progress(self, state, note, elapsed, totals, error) && failure)
        fail_work(error, "%s", failure);
    return state;
}

RunState slurm_coordinator_follow(SlurmCoordinator *self, const volatile sig_atomic_t *leave,
                                  Totals *totals, GError **error)
{
    double started = clock_now(), next_ask = 0;
    double deadline = INFINITY; /* for the tasks of a cancelled job to leave the queue */
    bool cancelled = false;
    g_autofree char *queue_note = NULL;
    for (bool queued = true; queued && !*leave && clock_now() < deadline;) {
        cancel_sleep(cancelled ? NULL : self->request.cancel, 0.25);
        Request request = writer_request(self->writer);
        bool must_stop = request == REQUEST_STOP || cancel_fired(self->request.cancel);
        if (must_stop && !cancelled && !*leave) {
            g_autoptr(GError) refusal = NULL;
            if (!slurm_cancel(self->run, &refusal))
                return fail_to_cancel(self, refusal, clock_now() - started, totals, error);
            cancelled = true;
            deadline = clock_now() + 60;
        }
        /* The queue is asked less often as the job goes on, since a whole cluster shares it. */
        if (clock_now() >= next_ask || cancelled) {
            queued = any_in_queue(self, &queue_note);
            next_ask = clock_now() + CLAMP((clock_now() - started) / 20, 0.5, 15);
        }
        if (!collect(self, error))
            return RUN_STOPPED;
        g_autofree char *unreadable = explain_unreadable(self);
        const char *note = unreadable ? unreadable : queue_note;
        if (request == REQUEST_PAUSE)
            note = "a Slurm run cannot be paused; stop it, and resume it later";
        if (!record_progress(self, RUN_RUNNING, note, clock_now() - started, totals, error))
            return RUN_STOPPED;
    }
    return finish(self, cancelled, *leave, clock_now() - started, totals, error);
}
