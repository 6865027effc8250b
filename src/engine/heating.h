/* Before a device's first step of a race, that step is repeated as a warm-up until times settle.
 * So is a kernel's step on a GPU that has idled, as it does while a search waits for a build. */
#pragma once

#include "engine/candidate.h"
#include "engine/plan.h"

typedef struct Heating Heating;

Heating *heating_new(const Plan *plan);
void heating_free(Heating *heating);

/* A job of that slot has just ended. */
void heating_note_idle(Heating *heating, int slot);
/* Sets the job's `heats`, if its slot is cold. */
void heating_consider(Heating *heating, int slot, Job *job);
/* After a job that heated. It stays with its slot until heating_take_job gives it back. */
void heating_observe(Heating *heating, int slot, Job job, const Attempt *attempt);
bool heating_take_job(Heating *heating, Job *job, int *slot);
/* How many jobs heating_take_job has to give. */
int heating_waiting(const Heating *heating);
