/* One runner's costs in a race, and what they say of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "results/record.h"
#include "spec/tuning.h"

typedef struct {
    GArray *costs; /* of double, in order of arrival */
    int stalls;    /* samples in a row that have not bettered its best by 2% */
    bool keeps_first;
} Samples;

Samples samples_new(void);
void samples_clear(Samples *samples);
void samples_add(Samples *samples, double cost);

int samples_count(const Samples *samples);
/* From three samples on, the first is not trusted, unless it `keeps_first`. */
const double *samples_trusted(const Samples *samples, int *count);
/* The least of those; NAN if there is none. */
double samples_best(const Samples *samples);
/* Their median, which a spike does not move. */
double samples_median(const Samples *samples);
/* Their deviation as a share of their median, estimated so that spikes do not count. */
double samples_scatter(const Samples *samples);
bool samples_converged(const Samples *samples);
/* How many are at or under `limit`, the first included. */
int samples_under(const Samples *samples, double limit);
/* Mostly the best, a little the upper median, and worse with their true deviation. */
double samples_score(const Samples *samples);

/* One batch on CubeCL's schedule: a warm-up and a sample each, then rounds in which the slow are
 * eliminated, until the rest have converged or one is good enough. */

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
} Contender;

typedef struct {
    RaceRules rules;
    GPtrArray *contenders; /* of Contender, lent, in batch order */
    int round;             /* 0 is the opening pass */
    bool over;
    const Contender *good_enough; /* the one that cut it short; or NULL */
} Race;

/* Takes `runners`. Some may come with samples. */
Race *race_new(const RaceRules *rules, GPtrArray *contenders);
void race_free(Race *race);

/* A runner to take its `phase` now; NULL if none until more is observed, or if the race is over. */
Contender *race_next(Race *race);
/* Ends its step. NAN is a failure, and INFINITY a warm-up whose cost is not known. */
void race_observe(Contender *contender, double cost);
/* It is over as soon as no step is under way. */
void race_stop(Race *race);

bool race_is_live(const Contender *contender);
/* Retires those that are too slow, slowest first, but leaves two. */
void race_eliminate(Race *race);
/* The best score among the live, or if none is left among the eliminated; NULL if all failed. */
const Contender *race_winner(const Race *race);
