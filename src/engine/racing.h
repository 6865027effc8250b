/* Holds a tournament for each problem of a run, and turns their steps into jobs. */
#pragma once

#include "engine/device_queue.h"
#include "plan/plan.h"
#include "racing/tournament.h"

typedef struct Racing Racing;

/* Receives a trial's new standing. After any but STANDING_LEADS, the race has forgotten it. */
typedef void StandingFunc(void *context, Trial *trial, Standing standing);

Racing *racing_new(const Plan *plan, uint64_t seed, DeviceQueue *device_queue,
                   StandingFunc *on_standing, void *context);
void racing_free(Racing *racing);

/* Says that a trial is on its way. It must later enter or be withdrawn. */
void racing_expect(Racing *racing, const Trial *trial);
void racing_withdraw(Racing *racing, const Trial *trial);
/* Enters a trial with the `costs` that it has. A trial that is reused from another run races only
 * if a fresh one of its problem enters too. Otherwise its standing is STANDING_SURVIVED. */
void racing_enter(Racing *racing, Trial *trial);
/* Reports the outcome of the trial's job. If its status is not ok, the race forgets it. */
void racing_observe(Racing *racing, Trial *trial);
/* Begins the problem's final again when its device is lost, since finalists must share a device. */
void racing_restart_final(Racing *racing, uint64_t problem);

/* These say that no more trials will be expected, of one problem or of any. */
void racing_close(Racing *racing, uint64_t problem);
void racing_close_all(Racing *racing);
/* Leaves out every trial that has no sample yet. */
void racing_cut_short(Racing *racing);
bool racing_is_satisfied(const Racing *racing, uint64_t problem);

/* Turns what has been entered and observed into jobs and standings. */
void racing_proceed(Racing *racing);
