/* Decides which job goes to which slot. It starts nothing itself.
 *
 * A slot takes the next job as soon as it is free. A problem belongs to the first slot that takes
 * one of its jobs. Only where there are fewer problems than slots do others help with it, and
 * then only those with the same model of device. */
#pragma once

#include "engine/trial.h"

typedef struct DeviceQueue DeviceQueue;

/* `models` has an interned name for each slot. */
DeviceQueue *device_queue_new(const char *const *models, int slots);
void device_queue_free(DeviceQueue *self);

/* Announces a problem before any of its jobs is ready. */
void device_queue_expect(DeviceQueue *self, uint64_t problem);
/* Returns the most slots that one job can have. */
int device_queue_widest(const DeviceQueue *self);

void device_queue_add(DeviceQueue *self, Job job);
int device_queue_waiting(const DeviceQueue *self);
/* Gives a job that can start now, and as many slots as its trial's `width`. Those are then busy. */
bool device_queue_next(DeviceQueue *self, Job *job, int *slots);
/* Gives a waiting job that needs more devices than are left, and so can never start. */
bool device_queue_next_unplaceable(DeviceQueue *self, Job *job);

void device_queue_set_busy(DeviceQueue *self, int slot, bool busy);
bool device_queue_is_free(const DeviceQueue *self, int slot);
/* The slot's jobs and problems go to the other slots. */
void device_queue_retire(DeviceQueue *self, int slot);
int device_queue_live_slots(const DeviceQueue *self);
