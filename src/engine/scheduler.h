/* Owns a run: keeps the pipeline fed and the pools busy, and answers requests. */
#pragma once

#include <stdbool.h>

#include "engine/journal.h"
#include "engine/resume.h"
#include "engine/thread_pool.h"
#include "engine/trial_source.h"

typedef struct {
    const Plan *plan;
    TrialSource *source;
    ThreadPools *pools;
    Journal *journal;
    Resume *past;
    uint64_t seed;
    Cancel *cancel; /* the crew's too */
} SchedulerParts;

/* Returns when the run is done, or stopped: by `cancel`, by a request, or by `error`. */
RunState scheduler_run(const SchedulerParts *parts, GError **error);

/* Where the CPU is the device, builds and measurements take turns. Pure policy. */

typedef struct {
    int builds_waiting, builds_running;
    int jobs_waiting, jobs_running;
} Load;

/* All zero is the start of a run. */
typedef struct {
    double build_until; /* the end of the builds' turn, in seconds */
    int turns;
} Turns;

/* A turn of builds begins when there is nothing to measure, and lasts a few seconds, so that the
 * pool is seldom idle. The first is a single wave, so that results come early. */
bool turns_allow_builds(Turns *turns, const Load *load, double now);
bool turns_allow_jobs(const Load *load);
