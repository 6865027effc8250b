#include "engine/journal.h"

#include <string.h>

#include "base/units.h"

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

Journal *journal_new(Writer *writer, const Spec *spec, const Listener *listener)
{
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){writer, spec, listener,
                         .pending_events = g_ptr_array_new_with_free_func(pending_event_free)};
    return journal;
}

void journal_free(Journal *journal)
{
    g_ptr_array_unref(journal->pending_events);
    g_free(journal->progress.note);
    g_clear_error(&journal->error);
    g_free(journal);
}

/* The event is sent once the transaction has been committed. It takes both texts. */
static Event *queue_event(Journal *journal, EventKind kind, char *first, char *second)
{
    PendingEvent *pending = g_new(PendingEvent, 1);
    *pending =
        (PendingEvent){{.kind = kind, .progress = &journal->progress, .totals = &journal->totals},
                       {first, second}};
    g_ptr_array_add(journal->pending_events, pending);
    return &pending->event;
}

static void add_note(Journal *journal, const char *text)
{
    char *note = g_strdup(text);
    queue_event(journal, EVENT_NOTE, note, NULL)->note = note;
}

static void add_detail(Journal *journal, const char *command, const char *out, const char *err)
{
    if (!journal->listener->wants[EVENT_COMMAND] || !command)
        return;
    char *line = g_strdup(command);
    char *output = g_strconcat(out ? out : "", err, NULL);
    Event *event = queue_event(journal, EVENT_COMMAND, line, output);
    event->command.line = line;
    event->command.output = output;
}

/* Whether there is still any use in writing. */
static bool begin(Journal *journal)
{
    journal->dirty = true;
    return !journal->error;
}

int64_t journal_add_build(Journal *journal, const Build *build)
{
    journal->progress.builds_done++;
    journal->progress.builds_cached += build->cached;
    if (!build->cached)
        add_detail(journal, build->command, build->log, NULL);
    return begin(journal) ? writer_add_build(journal->writer, build, &journal->error) : 0;
}

void journal_add_attempt(Journal *journal, const Trial *trial, const Attempt *attempt)
{
    if (attempt->status == STATUS_RUN_FAILED && !journal->totals.first_failure)
        journal->totals.first_failure = attempt->exit_status;
    add_detail(journal, attempt->command, attempt->out, attempt->err);
    if (begin(journal))
        writer_add_attempt(journal->writer, trial->ref, trial->build_id, attempt, &journal->error);
}

static void announce(Journal *journal, const Result *result)
{
    char *label = point_label(result->point, journal->spec->stem);
    char *error = g_strdup(result->error);
    Event *event = queue_event(journal, EVENT_RESULT, label, error);
    event->result.label = label;
    event->result.status = result->status;
    event->result.time_ms = result->time_ms;
    event->result.error = error;
}

static void add_to_totals(Totals *totals, Status status)
{
    totals->failed += status_is_failure(status);
    totals->skipped += status == STATUS_SKIPPED;
    totals->ok += status == STATUS_OK || status == STATUS_BUILT;
}

static bool put_result(void *self, const Result *result, GError **error)
{
    Journal *journal = self;
    add_to_totals(&journal->totals, result->status);
    if (journal->listener->wants[EVENT_RESULT] && !journal->revising)
        announce(journal, result);
    return writer_put_result(journal->writer, result, error);
}

void journal_add_results(Journal *journal, Trial *trial)
{
    journal->progress.finished += !trial->recorded;
    journal->revising = trial->recorded && trial->status == STATUS_OK;
    int64_t others = journal->totals.ok -= trial->recorded_ok;
    if (begin(journal))
        trial_each_result(trial, journal->spec, put_result, journal, &journal->error);
    trial->recorded = true;
    trial->recorded_ok = (int)(journal->totals.ok - others);
}

void journal_add_proposal(Journal *journal, const Trial *trial, double cost)
{
    if (begin(journal))
        writer_add_proposal(journal->writer, trial->ref.key, trial->position, cost,
                            &journal->error);
}

void journal_count_outcome(Journal *journal, const Outcome *outcome)
{
    journal->progress.finished++;
    for (int i = 0; i < outcome->results; i++)
        add_to_totals(&journal->totals, i < outcome->ok ? STATUS_OK : outcome->status);
}

void journal_add_inputs(Journal *journal, Pins *pins)
{
    for (const char *path, *digest; (path = pins_take_new(pins, &digest));) {
        if (begin(journal))
            writer_add_input(journal->writer, path, digest, &journal->error);
    }
}

void journal_add_event(Journal *journal, const char *name, const char *text)
{
    add_note(journal, text);
    if (begin(journal))
        writer_set_fact(journal->writer, name, text, &journal->error);
}

void journal_set_note(Journal *journal, const char *note)
{
    if (g_strcmp0(note, journal->progress.note) == 0)
        return;
    g_free(journal->progress.note);
    journal->progress.note = g_strdup(note);
    if (note)
        add_note(journal, note);
}

void journal_set_progress(Journal *journal, RunState state, const GPtrArray *workers)
{
    if (begin(journal))
        writer_set_progress(journal->writer, state, &journal->progress, workers, &journal->error);
    journal_commit(journal);
    if (!journal->error)
        listener_send(journal->listener, &(Event){.kind = EVENT_PROGRESS,
                                                  .progress = &journal->progress,
                                                  .totals = &journal->totals});
}

void journal_commit(Journal *journal)
{
    if (journal->dirty && !journal->error)
        writer_commit(journal->writer, &journal->error);
    journal->dirty = false;
    for (guint i = 0; i < journal->pending_events->len && !journal->error; i++) {
        const PendingEvent *pending = journal->pending_events->pdata[i];
        listener_send(journal->listener, &pending->event);
    }
    g_ptr_array_set_size(journal->pending_events, 0);
}
