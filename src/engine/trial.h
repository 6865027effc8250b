/* A point on its way through a run, from the mesh to its results. */
#pragma once

#include "results/record.h"
#include "spec/spec.h"

typedef struct {
    Point *point;
    PointRef ref;
    int64_t position;
    uint64_t problem; /* split_problem_key */
    int width;        /* how many devices it holds */
    char *dir;        /* its output folder */

    int64_t build_id;   /* 0 until it is built, or if nothing is */
    const Build *build; /* lent */

    int count; /* of its attempts, or of their samples where the sampler takes a count */
    Verified verified;
    char *flags;
    GPtrArray *readings;        /* of Reading: those of all its attempts, in order */
    const char *device, *model; /* of its last attempt */
    Status status;              /* ok until something fails */
    char *error;
    char *reuse_key;

    int slot;    /* the one that began it, or -1 */
    Phase phase; /* of its last job */
    Stage stage;
    bool entered;         /* in a race, which may give it jobs */
    bool leads;           /* its results have FLAG_RACING */
    bool in_final;        /* its readings are the final's */
    GPtrArray *costs;     /* for each of its samples in a race, a GArray of InputCost */
    GArray *last_costs;   /* of InputCost: those of its last step in a race, even a warm-up */
    double warm_up_ratio; /* a kernel's own warm-up time over that step's; 0 if it is not known */
    bool recorded; /* it has results already, `recorded_ok` of them ok; a race may revise them */
    int recorded_ok;
    int64_t reused_from; /* the run that made its attempts, if another did */
} Trial;

Trial *trial_new(const Point *point, PointRef ref, int64_t position);
void trial_free(Trial *trial);

void trial_fail(Trial *trial, Status status, const char *error);
/* Takes the attempt's readings, or its failure. */
void trial_absorb(Trial *trial, Attempt *attempt, bool count_samples);

/* Returns the cost that a search sees for all its readings, or NAN if it has none. */
double trial_cost(const Trial *trial, const Spec *spec);
/* Notes the costs of a successful attempt for the race. Call it before trial_absorb takes the
 * readings. Returns false if the attempt is a sample in which no input has the objective. */
bool trial_note_costs(Trial *trial, const Spec *spec, const Attempt *attempt);
/* Forgets its attempts, so that it can be measured afresh. */
void trial_reset(Trial *trial);

/* One attempt that is to be made at a candidate. */
typedef struct {
    Trial *trial;
    Phase phase;
    int samples;   /* as in a SampleRequest */
    bool in_race;  /* it is a step that a tournament asked for */
    bool warms_up; /* for now it only warms the device up */
} Job;

typedef bool ResultFunc(void *context, const Result *result, GError **error);

/* Hands over its result, or one for each of its inputs: the samples of every attempt, their
 * median, the median of each metric, and the rates that the spec's `flops` and `bytes` give. */
bool trial_each_result(const Trial *trial, const Spec *spec, ResultFunc *take, void *context,
                       GError **error);
