#include "engine/journal.h"

#include <string.h>

#include "db/inputs.h"
#include "spec/baseline.h"

typedef struct {
    Event event;
    char *texts[2]; /* It owns these, and the event points to them. */
} PendingEvent;

static void pending_event_free(void *data)
{
    PendingEvent *pending = data;
    g_free(pending->texts[0]);
    g_free(pending->texts[1]);
    g_free(pending);
}

Journal *journal_new(const Listener *listener)
{
    Journal *journal = g_new0(Journal, 1);
    journal->listener = listener;
    journal->pending_events = g_ptr_array_new_with_free_func(pending_event_free);
    return journal;
}

void journal_free(Journal *journal)
{
    for (int i = 0; i < journal->run_count; i++) {
        writer_free(journal->runs[i].writer);
        g_free(journal->runs[i].progress.note);
    }
    g_ptr_array_unref(journal->pending_events);
    g_clear_error(&journal->error);
    g_free(journal);
}

void journal_add_run(Journal *journal, Writer *writer, const Progress *progress)
{
    g_assert(journal->run_count < MAX_RUNS);
    JournalRun *run = &journal->runs[journal->run_count++];
    run->writer = writer;
    run->progress.total = progress->total;
    run->progress.elapsed = progress->elapsed;
    memcpy(run->progress.spent, progress->spent, sizeof run->progress.spent);
}

static Event event_of(const JournalRun *run, EventKind kind)
{
    return (Event){.kind = kind, .progress = &run->progress, .totals = &run->totals};
}

/* Takes the texts that the event points to. */
static void queue_event(Journal *journal, Event event, char *first, char *second)
{
    PendingEvent *pending = g_new(PendingEvent, 1);
    *pending = (PendingEvent){event, {first, second}};
    g_ptr_array_add(journal->pending_events, pending);
}

void journal_add_note(Journal *journal, const char *text)
{
    char *note = g_strdup(text);
    Event event = event_of(&journal->runs[0], EVENT_NOTE);
    event.note = note;
    queue_event(journal, event, note, NULL);
}

static void queue_command(Journal *journal, const JournalRun *run, const char *command,
                          const char *out, const char *err)
{
    if (!journal->listener->wants[EVENT_COMMAND] || !command)
        return;
    char *line = g_strdup(command);
    char *output = g_strconcat(out ? out : "", err, NULL);
    Event event = event_of(run, EVENT_COMMAND);
    event.command.line = line;
    event.command.output = output;
    queue_event(journal, event, line, output);
}

static void queue_result(Journal *journal, const Trial *trial, const Result *result)
{
    char *label = point_label(result->point, trial->plan->spec->stem);
    char *error = g_strdup(result->error);
    Event event = event_of(&journal->runs[trial->run], EVENT_RESULT);
    event.result.label = label;
    event.result.status = result->status;
    event.result.time_ms = result->time_ms;
    event.result.error = error;
    queue_event(journal, event, label, error);
}

static void commit_writer(Journal *journal)
{
    if (journal->uncommitted && !journal->error)
        writer_commit(journal->uncommitted, &journal->error);
    journal->uncommitted = NULL;
}

/* Returns false if writing has failed. The runs share one connection to the history, so one must
 * commit before another writes. */
static bool begin_writing(Journal *journal, const JournalRun *run)
{
    if (journal->uncommitted != run->writer)
        commit_writer(journal);
    journal->uncommitted = run->writer;
    return !journal->error;
}

void journal_commit(Journal *journal)
{
    commit_writer(journal);
    for (guint i = 0; i < journal->pending_events->len && !journal->error; i++) {
        const PendingEvent *pending = journal->pending_events->pdata[i];
        listener_send(journal->listener, &pending->event);
    }
    g_ptr_array_set_size(journal->pending_events, 0);
}

void journal_add_trial(Journal *journal, Trial *trial)
{
    JournalRun *run = &journal->runs[trial->run];
    run->trials++;
    if (run->progress.total >= 0 && baseline_is_given(trial->plan->spec))
        run->progress.total = MAX(run->progress.total, run->trials);
    if (trial->build && begin_writing(journal, run))
        trial->build_id = writer_add_build(run->writer, trial->build, &journal->error);
}

void journal_end_trials(Journal *journal)
{
    for (JournalRun *run = journal->runs; run < journal->runs + journal->run_count; run++) {
        run->progress.total = run->trials;
        run->progress.finished -= run->ahead;
        run->ahead = 0;
    }
}

int64_t journal_add_build(Journal *journal, const Build *build)
{
    JournalRun *run = &journal->runs[0];
    run->progress.builds_done++;
    if (build->cached)
        run->progress.builds_cached++;
    else
        queue_command(journal, run, build->command, build->log, NULL);
    return begin_writing(journal, run) ? writer_add_build(run->writer, build, &journal->error) : 0;
}

void journal_add_inputs(Journal *journal, RunInputs *inputs)
{
    const JournalRun *run = &journal->runs[0];
    Input input;
    for (GBytes *content; run_inputs_take_new(inputs, &input, &content);) {
        if (!journal->only_revises && begin_writing(journal, run))
            writer_add_input(run->writer, &input, content, &journal->error);
    }
}

void journal_add_attempt(Journal *journal, const Trial *trial, const Attempt *attempt)
{
    JournalRun *run = &journal->runs[trial->run];
    if (attempt->status == STATUS_RUN_FAILED && !run->totals.first_failure)
        run->totals.first_failure = attempt->exit_status;
    queue_command(journal, run, attempt->command, attempt->out, attempt->err);
    if (begin_writing(journal, run))
        writer_add_attempt(run->writer, trial->ref, trial->build_id, attempt, &journal->error);
}

static void count_status(Totals *totals, Status status, int count)
{
    if (status_is_failure(status))
        totals->failed += count;
    else if (status == STATUS_SKIPPED)
        totals->skipped += count;
    else
        totals->ok += count;
}

/* Puts `now` in the place of whatever the trial has added to its run's totals so far. */
static void recount(JournalRun *run, Trial *trial, Totals now)
{
    bool was_recorded = trial_is_recorded(trial);
    run->totals.ok += now.ok - trial->recorded.ok;
    run->totals.failed += now.failed - trial->recorded.failed;
    run->totals.skipped += now.skipped - trial->recorded.skipped;
    trial->recorded = now;
    if (!was_recorded && trial_is_recorded(trial))
        run->progress.finished++;
}

void journal_count_outcome(Journal *journal, Trial *trial, const Outcome *outcome)
{
    Totals totals = {.ok = outcome->ok};
    count_status(&totals, outcome->status, outcome->results - outcome->ok);
    JournalRun *run = &journal->runs[trial->run];
    if (run->ahead && !outcome->by_hand) {
        run->ahead--;
        run->progress.finished--;
    }
    recount(run, trial, totals);
}

typedef struct {
    Journal *journal;
    const Trial *trial;
    Totals totals;
} ResultWriter;

/* A revision is sent to the listener only if the trial has failed since. */
static bool put_result(void *context, const Result *result, GError **error)
{
    ResultWriter *self = context;
    const Trial *trial = self->trial;
    count_status(&self->totals, result->status, 1);
    bool is_news = !trial_is_recorded(trial) || trial->status != STATUS_OK;
    if (is_news && self->journal->listener->wants[EVENT_RESULT])
        queue_result(self->journal, trial, result);
    return writer_put_result(self->journal->runs[trial->run].writer, result, error);
}

void journal_add_results(Journal *journal, Trial *trial, bool is_racing)
{
    JournalRun *run = &journal->runs[trial->run];
    ResultWriter writer = {.journal = journal, .trial = trial};
    if (begin_writing(journal, run) &&
        trial_each_result(trial, is_racing, put_result, &writer, &journal->error))
        recount(run, trial, writer.totals);
}

void journal_add_proposal(Journal *journal, const Trial *trial, const Costs *costs)
{
    const JournalRun *run = &journal->runs[trial->run];
    if (begin_writing(journal, run))
        writer_add_proposal(run->writer, trial->ref.key, trial->position, costs, &journal->error);
}

void journal_set_fact(Journal *journal, const char *name, const char *text)
{
    for (const JournalRun *run = journal->runs; run < journal->runs + journal->run_count; run++) {
        if (begin_writing(journal, run))
            writer_set_fact(run->writer, name, text, &journal->error);
    }
}

void journal_remove_fact(Journal *journal, const char *name)
{
    for (const JournalRun *run = journal->runs; run < journal->runs + journal->run_count; run++) {
        if (begin_writing(journal, run))
            writer_remove_fact(run->writer, name, &journal->error);
    }
}

void journal_add_fact(Journal *journal, const char *name, const char *text)
{
    journal_add_note(journal, text);
    journal_set_fact(journal, name, text);
}

void journal_set_note(Journal *journal, const char *note, bool send)
{
    if (g_strcmp0(note, journal->runs[0].progress.note) == 0)
        return;
    for (JournalRun *run = journal->runs; run < journal->runs + journal->run_count; run++) {
        g_free(run->progress.note);
        run->progress.note = g_strdup(note);
    }
    if (note && send)
        journal_add_note(journal, note);
}

void journal_set_progress(Journal *journal, RunState state, const GPtrArray *workers)
{
    for (JournalRun *run = journal->runs; run < journal->runs + journal->run_count; run++) {
        if (state == RUN_DONE)
            run->progress.total = run->progress.finished;
        if (!journal->only_revises && begin_writing(journal, run))
            writer_set_progress(run->writer, state, &run->progress, workers, &journal->error);
    }
    queue_event(journal, event_of(&journal->runs[0], EVENT_PROGRESS), NULL, NULL);
    journal_commit(journal);
}

Request journal_request(Journal *journal)
{
    Request strongest = REQUEST_RUN;
    for (int i = 0; i < journal->run_count && strongest != REQUEST_STOP; i++) {
        Request request = writer_request(journal->runs[i].writer);
        if (request != REQUEST_RUN)
            strongest = request;
    }
    return strongest;
}
