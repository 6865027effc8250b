/* What happens to each candidate, from the feed to its results. It starts nothing: it says what
 * is ready, and is told what came of it. */
#pragma once

#include "engine/crew.h"
#include "engine/feed.h"
#include "engine/health.h"
#include "engine/heating.h"
#include "engine/journal.h"
#include "engine/past.h"
#include "engine/races.h"

typedef struct {
    const Plan *plan;
    Feed *feed;
    Journal *journal;
    const Past *past;
    GHashTable *candidates; /* the set of those under way; it owns them */
    guint parked;           /* those of them that have results, and only wait for their race */
    int returning;          /* leaders from before a resume that are not yet back in their race */
    Builds *builds;
    Dispatch *dispatch;
    Health *health;
    Heating *heating;
    Races *races; /* NULL if the run does not race */
    bool out_of_time;
    GError *error; /* why the run cannot go on */
} Pipeline;

Pipeline *pipeline_new(const Plan *plan, Feed *feed, Journal *journal, const Past *past,
                       uint64_t seed);
void pipeline_free(Pipeline *self);

/* Takes what the feed gave. */
void pipeline_admit(Pipeline *self, FeedStep step);
/* Drops every candidate that has not begun. */
void pipeline_run_out_of_time(Pipeline *self);
/* Call it after these, before asking what is next. */
void pipeline_proceed(Pipeline *self);

/* The next build that is still wanted, or NULL. */
SharedBuild *pipeline_next_build(Pipeline *self);
/* Takes `build`. */
void pipeline_take_build(Pipeline *self, SharedBuild *shared, Build *build);

/* Whatever has just happened to a candidate, this decides what comes next. */
void pipeline_advance(Pipeline *self, Candidate *candidate);
/* As candidate_absorb, and notes the cost of a sample. */
void pipeline_absorb(Pipeline *self, Candidate *candidate, Attempt *attempt);
/* True if it has not begun and now never will. It is then gone. */
bool pipeline_drop_if_unwanted(Pipeline *self, Candidate *candidate);
void pipeline_skip_too_wide(Pipeline *self, Candidate *candidate);
