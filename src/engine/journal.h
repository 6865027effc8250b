/* All that a run writes down, and tells its listener once it is committed. */
#pragma once

#include "build/file_hash.h"
#include "db/resume.h"
#include "db/writer.h"
#include "engine/events.h"
#include "engine/trial.h"

/* After its first error it does nothing more, so its callers need not check each step. */
typedef struct {
    Writer *writer;
    const Spec *spec;
    const Listener *listener;
    Progress progress;
    Totals totals;
    GPtrArray *pending_events; /* of Notice: what waits for the commit */
    bool dirty, revising;
    GError *error;
} Journal;

Journal *journal_new(Writer *writer, const Spec *spec, const Listener *listener);
void journal_free(Journal *journal);

/* Returns the build's id. */
int64_t journal_add_build(Journal *journal, const Build *build);
void journal_add_attempt(Journal *journal, const Trial *trial, const Attempt *attempt);
/* Stores its results, or revises them. */
void journal_add_results(Journal *journal, Trial *trial);
void journal_add_proposal(Journal *journal, const Trial *trial, double cost);
/* Counts a point that was finished before the run was resumed. */
void journal_count_outcome(Journal *journal, const Outcome *outcome);
/* Stores the sources that have been pinned since the last call. */
void journal_add_inputs(Journal *journal, Pins *pins);
/* Tells of something that has happened, and keeps it as a fact of the run. */
void journal_add_event(Journal *journal, const char *name, const char *text);
/* Shows `note` with the run until it is replaced; NULL clears it. */
void journal_set_note(Journal *journal, const char *note);
void journal_set_progress(Journal *journal, RunState state, const GPtrArray *workers);
void journal_commit(Journal *journal);
