/* The points of a run, as candidates, in the order in which they are to be tried. */
#pragma once

#include "engine/proposer.h"
#include "engine/trial.h"

typedef struct TrialSource TrialSource;

/* The candidates' folders are below `output_dir`, which is lent. It takes `proposer`; with none,
 * it walks the mesh. */
TrialSource *trial_source_new(const Plan *plan, const char *output_dir, Proposer *proposer);
void trial_source_free(TrialSource *source);

typedef enum {
    SOURCE_TRIAL,
    SOURCE_PROBLEM_END, /* no more will come of `problem` */
    SOURCE_OTHERS,      /* a point of another task's share */
    SOURCE_BUSY,        /* call again */
    SOURCE_WAIT,        /* nothing, until more is observed */
    SOURCE_END,
    SOURCE_FAILED,
} SourceKind;

typedef struct {
    SourceKind kind;
    Trial *trial; /* the caller's */
    uint64_t problem;
} SourceStep;

/* `elapsed` is the run's time so far, in seconds. */
SourceStep trial_source_next(TrialSource *source, double elapsed, GError **error);
/* As the proposer's functions. */
void trial_source_observe(TrialSource *source, const Trial *trial, double cost);
void trial_source_satisfy(TrialSource *source, uint64_t problem);

/* How many points it has given so far. */
int64_t trial_source_count(const TrialSource *source);
