/* A runner takes one measurement of a point that has been built. There is one for programs and one
 * for kernels, and the engine does not know which it has. */
#pragma once

#include "build/builder.h"
#include "plan/tracker.h"
#include "results/record.h"

/* One attempt that is to be made. It borrows all that it points to. */
typedef struct {
    const Point *point;
    const char *binary;           /* NULL if nothing is built */
    const char *dir;              /* the point's output folder; it may not exist yet */
    const Device *const *devices; /* those that it holds, if any are chosen yet */
    int device_count;
    Phase phase;
    int samples;       /* how many to take, if the runner takes a count */
    bool full_check;   /* a kernel gets every check, whatever it costs; `samples` may then be 0 */
    bool hides_unread; /* `show` leaves out the keywords that a Python kernel never reads */
    const SourceTree *tree; /* where it must find its scripts; runner_take sets it */
    /* If it is not 0, the process is laid out in memory at random. A process that outlives its
     * request is replaced when this changes. */
    int layout;
    /* A first launch that takes longer may be ended, as attempt_cut_off records. 0 is never. */
    double cutoff_ms;
    const Cancel *cancel;
    const Builder *builder; /* for anything else that it must build */
    void **state;           /* what the slot keeps from one job to the next; NULL at first */
} SampleRequest;

typedef struct Runner {
    /* Refuses a plan that could not work. */
    bool (*check)(const Plan *plan, GError **error);
    /* Builds whatever else a point needs, on a build thread after its own build. It returns false
     * where `take` would return NULL. This may be NULL. */
    bool (*build_more)(const Plan *plan, const Builder *builder, const Point *point,
                       GError **error);
    /* Fails if the point is known not to launch on any of the plan's devices, even before it is
     * built. This may be NULL. */
    bool (*can_launch)(const Plan *plan, const Point *point, GError **error);
    /* Describes what `take` would do, for people. */
    char *(*show)(const Plan *plan, const SampleRequest *request);
    /* This runs on the slot's thread, with its device locked. A point that fails is an Attempt like
     * any other. NULL means that it was cancelled or, with `error`, that the run cannot go on. */
    Attempt *(*take)(const Plan *plan, const SampleRequest *request, GError **error);
    /* Frees a slot's state. This is NULL if the runner keeps none. */
    void (*close)(void *state);
    /* Whether an attempt gives as many samples as it is asked for. Otherwise the benchmark decides.
     */
    bool takes_count;
    int usual_count; /* of attempts or of samples, without --repeat */
} Runner;

extern const Runner runner_program, runner_kernel;

/* Makes a plan as plan_new does, and gives it the runner for its spec, which also checks it. */
Plan *runner_make_plan(const Spec *spec, const RunConfig *config, GError **error);
/* Calls the runner's `take` with the run's own scripts, and again if one was saved meanwhile. It
 * fails if a library under test has changed, or the output folder is gone. */
Attempt *runner_take(const Plan *plan, const SampleRequest *request, GError **error);
/* Adds a variable of a random length to a list of words, if the request asks for a random layout.
 */
void runner_pad_environment(GPtrArray *env, const SampleRequest *request);
/* Returns the command that would measure a point, as it would be typed in the run's folder. */
char *runner_show_command(const Plan *plan, const Point *point, int64_t position);
