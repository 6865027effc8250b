/* Warms a device up before a race, so that the first configs are not timed at low clocks.
 *
 * A device's first step of a race is repeated, with nothing recorded, until its times settle. So is
 * a kernel's step on a GPU that has been idle, as a GPU is while a search waits for a build. */
#pragma once

#include "engine/trial.h"

typedef struct Warmup Warmup;

Warmup *warmup_new(const Plan *plan);
void warmup_free(Warmup *warmup);

/* Says that a job of the slot has just ended. */
void warmup_note_idle(Warmup *warmup, int slot);
/* Sets the job's `warms_up` if its slot is cold. */
void warmup_consider(Warmup *warmup, int slot, Job *job);
/* Takes the outcome of such a job, and holds the job until warmup_take_job gives it back for the
 * same slot. */
void warmup_observe(Warmup *warmup, int slot, Job job, const Attempt *attempt);
bool warmup_take_job(Warmup *warmup, Job *job, int *slot);
/* Returns how many jobs it holds. */
int warmup_waiting(const Warmup *warmup);

/* A monitor decides when the times of one device have settled. It reads no clock. */
typedef struct WarmupMonitor WarmupMonitor;

/* Flat times may still be those of low clocks, so a warm-up lasts `least_ms` in any case. */
WarmupMonitor *warmup_monitor_new(double least_ms);
void warmup_monitor_free(WarmupMonitor *monitor);

/* Takes another time of the same config, and how long taking it kept the device busy. */
void warmup_monitor_observe(WarmupMonitor *monitor, double ms, double wall_ms);
/* Says that the device has been idle for this long. */
void warmup_monitor_idle(WarmupMonitor *monitor, double ms);
/* This becomes true within a bounded time and count, whether or not the times have settled. */
bool warmup_monitor_is_enough(const WarmupMonitor *monitor);
