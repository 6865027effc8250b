/* Tells a device that has died from points that fail. Pure policy.
 *
 * Where there are several devices, a failure is only a suspicion until its device has shown that
 * it works: by its next success, or by a probe, which runs a point that is known to be good. */
#pragma once

#include "engine/trial.h"

typedef struct DeviceHealth DeviceHealth;

DeviceHealth *device_health_new(int slots);
void device_health_free(DeviceHealth *health);

/* It may become the point that probes run. */
void device_health_note_success(DeviceHealth *health, int slot, const Trial *trial);
/* `candidate` is lent until device_health_take_suspect gives it back. */
void device_health_suspect(DeviceHealth *health, int slot, Trial *trial);
Trial *device_health_take_suspect(DeviceHealth *health, int slot);

typedef enum {
    HEALTH_WAIT,  /* nothing is to be done yet */
    HEALTH_PROBE, /* run device_health_canary on the slot */
    HEALTH_BLAME, /* its suspects have failed by their own fault */
} HealthAdvice;

/* For a free slot. `last_call` says that the run has nothing else left to do. */
HealthAdvice device_health_advise(const DeviceHealth *health, int slot, bool last_call);
/* It is never freed while the health lasts. */
Trial *device_health_canary(const DeviceHealth *health, int slot);
