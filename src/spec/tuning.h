/* Holds a spec's `objective`, `search` and `race`. In every member, zero stands for the default. */
#pragma once

#include "spec/objective.h"
#include "spec/spec.h"

/* With this budget, a search stops when more tries are unlikely to pay. */
enum { BUDGET_AUTO = -1 };

typedef struct {
    char *strategy;
    int budget;
    double time_budget; /* seconds */
    char *seed;         /* digits */
} SearchSettings;

typedef struct {
    int min_samples, max_samples, short_circuit_samples;
    double speed_factor;
    double cutoff; /* one sample over this many times the leader's eliminates; INFINITY for never */
    bool fixed;    /* adaptive: false */
} RaceSettings;

/* A config that costs over this many times the leader is out of contention, however a final might
 * go. */
#define RACE_CONTENTION 1.15

/* A condition on a result's metrics. If it is one comparison, its two sides tell a search how far a
 * config is from meeting it. Otherwise they are NULL. */
typedef struct {
    Formula formula;
    Expr *left, *right;
} Constraint;

typedef struct Tuning {
    Objective objective;
    Objectives further;  /* the rest of a list of objectives */
    GArray *constraints; /* of Constraint; NULL if there are none */
    SearchSettings search;

    bool races;       /* the spec has a `race` */
    bool never_races; /* race: false */
    RaceSettings race;
    Formula group_priority, priority;
    /* `good_enough` is a time, or a share of the roofline that these peaks give. */
    double enough_ms, share, gflops, gbps;
    char *race_where;
} Tuning;

/* Tells whether `good_enough` is a share of a roofline whose peaks the spec leaves out. */
static inline bool tuning_needs_peaks(const Tuning *tuning)
{
    return tuning->share > 0 && tuning->gflops == 0 && tuning->gbps == 0;
}

void tuning_free(Tuning *tuning);
/* Returns the objective, and then the further ones. */
Objectives tuning_objectives(const Tuning *tuning);
