/* The points of a run, as candidates, in the order in which they are to be tried. */
#pragma once

#include "engine/candidate.h"
#include "engine/proposer.h"

typedef struct Feed Feed;

/* The candidates' folders are below `output_dir`, which is lent. It takes `proposer`; with none,
 * it walks the mesh. */
Feed *feed_new(const Plan *plan, const char *output_dir, Proposer *proposer);
void feed_free(Feed *feed);

typedef enum {
    FEED_CANDIDATE,
    FEED_PROBLEM_END, /* no more will come of `problem` */
    FEED_OTHERS,      /* a point of another task's share */
    FEED_BUSY,        /* call again */
    FEED_WAIT,        /* nothing, until more is observed */
    FEED_END,
    FEED_FAILED,
} FeedKind;

typedef struct {
    FeedKind kind;
    Candidate *candidate; /* the caller's */
    uint64_t problem;
} FeedStep;

/* `elapsed` is the run's time so far, in seconds. */
FeedStep feed_next(Feed *feed, double elapsed, GError **error);
/* As the proposer's functions. */
void feed_observe(Feed *feed, const Candidate *candidate, double cost);
void feed_satisfy(Feed *feed, uint64_t problem);

/* How many points it has given so far. */
int64_t feed_count(const Feed *feed);
