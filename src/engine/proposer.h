/* The points of a run that goes problem by problem: by a search, or in priority batches.
 *
 * A search makes its Nth proposal knowing the results of all but the last few before it, however
 * soon those come. So the same seed and costs give the same points, which is also how it resumes.
 */
#pragma once

#include "db/history.h"
#include "plan/plan.h"

typedef struct Proposer Proposer;

/* Fails if a search has fewer problems than parts to deal them to. */
bool proposer_check_partition(const Plan *plan, GError **error);

/* `history` is only read here, for earlier winners and for what `run` has tried; it may be NULL. */
Proposer *proposer_new(const Plan *plan, const Run *run, History *history, GError **error);
/* For --dryrun: it knows no history, and cuts short a search that only time limits. */
Proposer *proposer_new_rehearsal(const Plan *plan, GError **error);
void proposer_free(Proposer *self);

typedef enum {
    PROPOSAL_POINT,
    PROPOSAL_PASSED_OVER, /* a point that its priority keeps out */
    PROPOSAL_PROBLEM_END, /* no more will come of `problem` */
    PROPOSAL_WAIT,        /* nothing, until more is observed */
    PROPOSAL_END,
    PROPOSAL_FAILED,
} ProposalKind;

typedef struct {
    ProposalKind kind;
    Point *point; /* the caller's */
    uint64_t problem;
} Proposal;

/* `elapsed` is the run's time so far, in seconds. */
Proposal proposer_next(Proposer *self, double elapsed, GError **error);
/* NAN for a failure. Only the first word of a point counts, even across a resume. */
void proposer_observe(Proposer *self, uint64_t point_key, double cost);
/* Nothing more of that problem is needed. */
void proposer_satisfy(Proposer *self, uint64_t problem);
/* At most so many points will come; -1 if there is no telling. */
int64_t proposer_most_points(const Proposer *self);
