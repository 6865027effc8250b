/* One batch on CubeCL's schedule: a warm-up and a sample each, then rounds in which the slow are
 * eliminated, until the rest have converged or one is good enough. */
#pragma once

#include "results/record.h"
#include "search/samples.h"
#include "spec/tuning.h"

/* The defaults filled in, and what is out of range repaired. */
RaceSettings race_repair_settings(RaceSettings settings);

/* One that costs so many times the leader is no contender, however a final might go. */
#define RACE_CONTENTION 1.15

typedef struct {
    RaceSettings settings; /* repaired */
    double limit;          /* a cost that is good enough to stop at; 0 for none */
    bool warms_up;
    bool rests; /* one that has converged or is no contender waits; in CubeCL it runs on */
} RaceRules;

/* All zero but for `samples` is one that has yet to start. */
typedef struct {
    void *entrant; /* its owner's */
    Samples samples;
    int warm_ups;
    bool warmed;         /* by one of those, or by itself */
    double warm_up_cost; /* of the last */
    bool eliminated, failed;
    bool owed, under_way; /* a step that it is yet to be given, and one that it has been */
    Phase phase;          /* of the latter */
} Runner;

typedef struct {
    RaceRules rules;
    GPtrArray *runners; /* of Runner, lent, in batch order */
    int round;          /* 0 is the opening pass */
    bool over;
    const Runner *good_enough; /* the one that cut it short; or NULL */
} Race;

/* Takes `runners`. Some may come with samples. */
Race *race_new(const RaceRules *rules, GPtrArray *runners);
void race_free(Race *race);

/* A runner to take its `phase` now; NULL if none until more is observed, or if the race is over. */
Runner *race_next(Race *race);
/* Ends its step. NAN is a failure, and INFINITY a warm-up whose cost is not known. */
void race_observe(Runner *runner, double cost);
/* It is over as soon as no step is under way. */
void race_stop(Race *race);

bool race_is_live(const Runner *runner);
/* Retires those that are too slow, slowest first, but leaves two. */
void race_eliminate(Race *race);
/* The best score among the live, or if none is left among the eliminated; NULL if all failed. */
const Runner *race_winner(const Race *race);
