/* Writes all that an engine does to the history, and sends each event to the listener only after
 * the transaction that holds it has been committed. */
#pragma once

#include "build/file_hash.h"
#include "db/resume.h"
#include "db/writer.h"
#include "engine/events.h"
#include "engine/trial.h"

typedef struct {
    Writer *writer;
    Progress progress;
    Totals totals;
    int64_t trials; /* how many its source has given */
    int64_t ahead;  /* finished trials that `progress` counts before the source gives them again */
} JournalRun;

/* After its first error a journal writes nothing more, so its callers need not check each call. */
typedef struct {
    JournalRun runs[MAX_RUNS]; /* by Trial.run */
    int run_count;
    bool only_revises; /* The run is over, so its state and its progress stay as they are. */
    const Listener *listener;
    Writer *uncommitted;       /* the writer that has a transaction open, or NULL */
    GPtrArray *pending_events; /* These are queued until the transaction commits. */
    GError *error;
} Journal;

Journal *journal_new(const Listener *listener);
void journal_free(Journal *journal);
/* Takes `writer`, and goes on from the total and the times in `progress`. */
void journal_add_run(Journal *journal, Writer *writer, const Progress *progress);

/* Counts a trial that the source has given. If it comes with a build, this stores that too. */
void journal_add_trial(Journal *journal, Trial *trial);
/* The source has ended, so each run's total is now known. */
void journal_end_trials(Journal *journal);
/* Counts the results that a trial had before its run was resumed. */
void journal_count_outcome(Journal *journal, Trial *trial, const Outcome *outcome);
void journal_add_attempt(Journal *journal, const Trial *trial, const Attempt *attempt);
/* Stores the trial's results, or revises them. With `is_racing` they get FLAG_RACING. */
void journal_add_results(Journal *journal, Trial *trial, bool is_racing);
/* Stores the cost that a search is told for the trial. */
void journal_add_proposal(Journal *journal, const Trial *trial, const Costs *costs);

/* Only an engine with a single run builds, so these two write to the first. */

/* Returns the build's id. */
int64_t journal_add_build(Journal *journal, const Build *build);
/* Stores the hashes of the sources that have been seen since the last call. */
void journal_add_inputs(Journal *journal, RunInputs *inputs);

/* The rest concern all of the journal's runs. */

/* Sends a note that is not stored. */
void journal_add_note(Journal *journal, const char *text);
void journal_set_fact(Journal *journal, const char *name, const char *text);
void journal_remove_fact(Journal *journal, const char *name);
/* Sends a note, and stores it as the fact `name`. */
void journal_add_fact(Journal *journal, const char *name, const char *text);
/* Sets the note that is shown with a run until it is replaced, and with `send` sends it if it is
 * new. NULL clears it. */
void journal_set_note(Journal *journal, const char *note, bool send);
/* Stores the state and the progress, and commits. */
void journal_set_progress(Journal *journal, RunState state, const GPtrArray *workers);
void journal_commit(Journal *journal);
/* Returns what is asked of any of the runs. A stop goes before a pause. */
Request journal_request(Journal *journal);
