/* A tournament for each problem of a run, and the jobs that they ask for. */
#pragma once

#include "engine/device_queue.h"
#include "plan/plan.h"
#include "racing/tournament.h"

typedef struct Racing Racing;

/* Hears a candidate's news. After any but STANDING_LEADS, the races have forgotten it. */
typedef void StandingFunc(void *context, Trial *trial, Standing standing);

Racing *racing_new(const Plan *plan, uint64_t seed, DeviceQueue *device_queue, StandingFunc *tell,
                   void *context);
void racing_free(Racing *racing);

/* A candidate of that problem is on its way; it will enter or be withdrawn. */
void racing_expect(Racing *racing, const Trial *trial);
void racing_withdraw(Racing *racing, const Trial *trial);
/* With the `costs` that it has. One that is reused from another run races only if one that is not
 * comes too; else its news is STANDING_SURVIVED. */
void racing_enter(Racing *racing, Trial *trial);
/* Reports the outcome of the trial's job. If its status is not ok, the race forgets it. */
void racing_observe(Racing *racing, Trial *trial);
/* Its device is lost, and finalists are only compared on one. */
void racing_restart_final(Racing *racing, uint64_t problem);

/* No more are expected of that problem, or of any. */
void racing_close(Racing *racing, uint64_t problem);
void racing_close_all(Racing *racing);
/* Leaves out all who have no sample yet. */
void racing_cut_short(Racing *racing);
bool racing_is_satisfied(const Racing *racing, uint64_t problem);

/* Turns what has been entered and observed into jobs and news. */
void racing_proceed(Racing *racing);
