/* Whether a device has been busy for long enough that its times have settled. */
#pragma once

#include <stdbool.h>

#include "engine/trial.h"
#include "plan/plan.h"

typedef struct WarmupMonitor WarmupMonitor;

/* Times that are flat may still be those of low clocks, so it takes `least_ms` in any case. */
WarmupMonitor *warmup_monitor_new(double least_ms);
void warmup_monitor_free(WarmupMonitor *monitor);

/* A time of one and the same config, and the wall time that taking it kept the device. */
void warmup_monitor_observe(WarmupMonitor *monitor, double ms, double wall_ms);
/* The device has had nothing to do for so long. */
void warmup_monitor_idle(WarmupMonitor *monitor, double ms);
/* It becomes true within a bounded time and count, settled or not. */
bool warmup_monitor_is_enough(const WarmupMonitor *monitor);

/* Before a device's first step of a race, that step is repeated as a warm-up until times settle.
 * So is a kernel's step on a GPU that has idled, as it does while a search waits for a build. */

typedef struct Warmup Warmup;

Warmup *warmup_new(const Plan *plan);
void warmup_free(Warmup *warmup);

/* A job of that slot has just ended. */
void warmup_note_idle(Warmup *warmup, int slot);
/* Sets the job's `heats`, if its slot is cold. */
void warmup_consider(Warmup *warmup, int slot, Job *job);
/* After a job that heated. It stays with its slot until warmup_take_job gives it back. */
void warmup_observe(Warmup *warmup, int slot, Job job, const Attempt *attempt);
bool warmup_take_job(Warmup *warmup, Job *job, int *slot);
/* How many jobs warmup_take_job has to give. */
int warmup_waiting(const Warmup *warmup);
