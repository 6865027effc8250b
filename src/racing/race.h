/* Races one batch of configs: it samples them in rounds, and eliminates the slow ones early. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "results/record.h"
#include "spec/tuning.h"

/* The costs that one config has had on one input. */
typedef struct {
    GArray *costs; /* of double, in order of arrival */
    int stalls;    /* how many samples in a row have not improved on the best by 2% */
    bool keeps_first;
} Samples;

/* Returns the costs that count. Once there are three, the first is dropped as a warm-up, unless
 * `keeps_first` is set. The next four functions use only these costs. */
const double *samples_trusted(const Samples *samples, int *count);
/* Returns the least cost, or NAN if there is none. */
double samples_best(const Samples *samples);
double samples_median(const Samples *samples);
/* Returns the standard deviation as a share of the median, estimated so that spikes do not count.
 */
double samples_deviation(const Samples *samples);
/* Returns the score that picks a winner. It weighs the best cost most and the upper median a
 * little, and grows with the plain standard deviation. */
double samples_score(const Samples *samples);
bool samples_converged(const Samples *samples);

/* How a contender stands on one input of the benchmark. */
typedef struct {
    Samples samples;
    double warm_up_cost; /* of the last warm-up; NAN if it is not known */
    bool eliminated;
} ContenderInput;

/* One config in a race. */
typedef struct {
    void *entrant;    /* the caller's own pointer */
    GArray *inputs;   /* of ContenderInput */
    int sample_count; /* how many times it was sampled; an input with fewer costs is incomplete */
    int warm_ups;
    bool keeps_first; /* as in Samples, for inputs that it has yet to report */
    bool failed;
    bool due;       /* it is yet to be given its step of this round */
    bool under_way; /* it has been given a step, whose outcome is not known yet */
    Phase phase;    /* of that step */
} Contender;

void contender_init(Contender *contender, void *entrant);
void contender_clear(Contender *contender);

/* `costs` has one cost for each input, which is NAN where the step gave none. An input has the same
 * index for all contenders. These two record costs outside of any step. */
void contender_add_sample(Contender *contender, const double *costs, int inputs);
void contender_note_warm_up(Contender *contender, const double *costs, int inputs);
/* These two end the step that is under way. */
void contender_observe(Contender *contender, const double *costs, int inputs);
void contender_fail(Contender *contender);

/* Returns its standing on an input, or NULL unless every one of its samples gave a cost there. */
ContenderInput *contender_input(const Contender *contender, int input);
/* Returns its samples on an input where it is still racing, or else NULL. */
const Samples *contender_live_samples(const Contender *contender, int input);
/* Whether it has yet to be sampled, or is still racing on some input. */
bool contender_is_live(const Contender *contender);
/* Returns how many inputs a list of Contender has reported. */
int contender_count_inputs(const GPtrArray *contenders);

/* Fills in the defaults, and clamps what is out of range. */
RaceSettings race_complete_settings(RaceSettings settings);

typedef struct {
    RaceSettings settings; /* from race_complete_settings */
    double good_enough; /* the race stops at a config that costs no more than this; 0 for never */
    bool warms_up;
    /* A config that has converged or is out of contention skips rounds. In CubeCL it runs on. */
    bool skips_settled;
} RaceRules;

typedef struct {
    RaceRules rules;
    GPtrArray *contenders; /* of Contender, borrowed, in the order of the batch */
    int round;             /* 0 is the opening pass */
    bool over;
    const Contender *good_enough; /* the config that stopped the race, or NULL */
} Race;

/* Takes the array. Contenders may come with samples. */
Race *race_new(const RaceRules *rules, GPtrArray *contenders);
void race_free(Race *race);

/* Returns a contender that is to take a step of its `phase` now. Returns NULL if the race is over,
 * or must wait for a step that is under way. */
Contender *race_next(Race *race);
/* Ends the race as soon as no step is under way. */
void race_stop(Race *race);

/* On each input, eliminates the configs that are too slow, slowest first, but leaves two. */
void race_eliminate(Race *race);
/* Returns the config with the best score on an input. It is an eliminated one only if no other is
 * left, and NULL if all have failed. */
const Contender *race_winner(const Race *race, int input);
