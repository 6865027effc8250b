/* What a run optimises. The search, the race, the ranking and a comparison all take it from this
 * type; results/objective.h evaluates it on measurements. */
#pragma once

#include <stdbool.h>

/* A plain value that owns nothing. All zero means the least time. */
typedef struct {
    const char *metric; /* interned; NULL for time */
    bool maximise;
} Objective;

enum { MOST_OBJECTIVES = 4 };

/* Several objectives give a Pareto front. Results are ranked by the first. */
typedef struct {
    int count;
    Objective all[MOST_OBJECTIVES];
} Objectives;

/* Returns text such as "min time; max GFLOP/s", which objectives_parse reads. */
char *objectives_to_text(const Objectives *objectives);
Objectives objectives_parse(const char *text);

/* Whether `name` is one of the ways to spell time, in any letter case. */
bool objective_name_is_time(const char *name);
/* `name` is a metric, a spelling of time, or NULL for time. */
Objective objective_named(const char *name, bool maximise);
/* Guesses the direction from the name: a rate or a score is maximised, and all else minimised. */
Objective objective_guess(const char *name);

/* Returns "time", or the metric's name. */
const char *objective_name(Objective objective);
/* Whether `value` is strictly better than `other`. */
bool objective_is_better(Objective objective, double value, double other);
/* Returns how many times worse `value` is than `reference`. Both must be positive. */
double objective_ratio(Objective objective, double value, double reference);
