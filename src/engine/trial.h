/* A trial is one point on its way through a run, from its source to its results. */
#pragma once

#include "engine/events.h"
#include "plan/plan.h"
#include "results/costs.h"
#include "results/record.h"

/* An engine writes one run, or two when it compares stored builds. */
enum { MAX_RUNS = 2 };

/* The state says who holds the trial. trial.c has the table of transitions. */
typedef enum {
    TRIAL_NEW,         /* Its source has made it. */
    TRIAL_BUILDING,    /* It waits for its build. */
    TRIAL_READY,       /* The policy has it, and will queue a job or finish it. */
    TRIAL_QUEUED,      /* Its job waits for a device. */
    TRIAL_RUNNING,     /* A device's thread does its job, and may read it. */
    TRIAL_SUSPECT,     /* Its job has failed, but the device may be the cause. */
    TRIAL_FINISHED,    /* Its last results are stored. */
    TRIAL_DROPPED,     /* It was never begun, so it adds no result. */
    TRIAL_INTERRUPTED, /* The run stopped during its job. */
    TRIAL_STATE_COUNT,
} TrialState;

typedef struct {
    TrialState state;

    /* Its source sets these. */
    const Plan *plan;
    int run; /* which of the engine's runs it belongs to */
    Point *point;
    PointRef ref;
    int64_t position;
    uint64_t problem;  /* from split_problem_key */
    int width;         /* how many devices it holds */
    char *dir;         /* its output folder */
    int first_samples; /* It takes this many before it enters the policy, and then this is 0. */

    bool is_stored;      /* It was made from the run's own results, and has its build already. */
    double execution_ms; /* of such a trial: how long one execution took */

    const Build *build; /* borrowed; NULL until it is built, or if nothing is */
    int64_t build_id;

    /* These sum up its attempts. */
    Status status; /* It is ok until something fails. */
    char *error;
    int count; /* of its attempts, or of their samples if the runner takes a count */
    Verified verified;
    bool fully_checked;
    const char *unchecked; /* interned */
    bool is_disturbed;     /* Its final was held on a busy machine. */
    char *flags;
    GPtrArray *readings;        /* of Reading: those that its results are made of, in order */
    Phase readings_phase;       /* It is PHASE_FINAL once a final's have replaced the others. */
    GPtrArray *replaced;        /* of Reading: those others; or NULL */
    const char *device, *model; /* of its last attempt */
    int slot;                   /* where its last job ran, or -1 */
    Phase job_phase;            /* of its last job */
    int64_t reused_from;        /* the run that made its attempts, if another did */
    char *reuse_key;

    /* A race uses these. */
    Stage stage;
    GPtrArray *costs;   /* for each of its samples, a GArray of InputCost */
    GArray *last_costs; /* of InputCost: those of its last step, which may be a warm-up */
    double longest_ms;  /* of its launches or executions, with the warm-ups */
    bool was_cut_off;
    double warm_up_ratio; /* a kernel's own warm-up time over that step's; 0 if it is not known */

    Totals recorded; /* counts the results that the history has for it */
} Trial;

/* One attempt that is to be made for a trial. */
typedef struct {
    Trial *trial;
    Phase phase;
    int samples;      /* as in a SampleRequest */
    bool in_race;     /* It is a step of a race, so it keeps its place and needs a warm device. */
    bool full_check;  /* as in a SampleRequest */
    double cutoff_ms; /* as in a SampleRequest */
    bool warms_up;    /* This time it only warms the device up, and nothing is recorded. */
    int lock_group;   /* The device stays locked for the next job, unless that has another group. */
    int layout;       /* as in a SampleRequest */
} Job;

Trial *trial_new(const Plan *plan, const Point *point, PointRef ref, int64_t position);
/* Sets its problem and its width from its point. */
void trial_place(Trial *trial);
void trial_free(Trial *trial);

/* Asserts that the transition is allowed. */
void trial_set_state(Trial *trial, TrialState state);
/* Whether the history has results for it. A policy may still revise them. */
bool trial_is_recorded(const Trial *trial);
bool trial_is_baseline(const Trial *trial);

void trial_fail(Trial *trial, Status status, const char *error);
/* Takes the attempt's readings, or its failure. */
void trial_absorb(Trial *trial, Attempt *attempt);
/* Forgets its attempts, so that it can be measured afresh. */
void trial_forget_samples(Trial *trial);

/* Returns a GArray of InputCost for some readings of the trial. */
GArray *trial_costs_by_input(const Trial *trial, const GPtrArray *readings);
/* Returns the costs that a search sees for all its readings. */
Costs trial_search_costs(const Trial *trial);
/* Notes the costs of a successful attempt for the race. Call it before trial_absorb takes the
 * readings. Returns false if the attempt is a sample in which no input has the objective. */
bool trial_note_costs(Trial *trial, const Attempt *attempt);

typedef bool ResultFunc(void *context, const Result *result, GError **error);

/* Passes its result to `take`, or one for each of its inputs. A result has the samples of every
 * attempt, their median, the median of each metric, and the rates that the spec's `flops` and
 * `bytes` give. With `is_racing` it also has FLAG_RACING. */
bool trial_each_result(const Trial *trial, bool is_racing, ResultFunc *take, void *context,
                       GError **error);
