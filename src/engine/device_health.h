/* Tells a device that has died from points that fail. It only keeps records, and starts nothing.
 *
 * Where there are several devices, a failed trial is only a suspect until its device has shown that
 * it works. The device shows that by its next success, or by a probe, which runs a point that is
 * known to be good. */
#pragma once

#include "engine/trial.h"

typedef struct DeviceHealth DeviceHealth;

DeviceHealth *device_health_new(int slots);
void device_health_free(DeviceHealth *health);

/* The first trial that succeeds gives the point that probes run. */
void device_health_note_success(DeviceHealth *health, int slot, const Trial *trial);
/* Holds a failed trial until device_health_take_suspect gives it back. */
void device_health_suspect(DeviceHealth *health, int slot, Trial *trial);
Trial *device_health_take_suspect(DeviceHealth *health, int slot);

typedef enum {
    HEALTH_WAIT,    /* Nothing is to be done yet. */
    HEALTH_PROBE,   /* Run device_health_probe on the slot. */
    HEALTH_CONFIRM, /* No point is known to be good, so the suspects' failures stand. */
} HealthAdvice;

/* Says what to do with a free slot. `is_idle` says that the run has nothing else left to do. */
HealthAdvice device_health_advise(const DeviceHealth *health, int slot, bool is_idle);
/* Returns the known-good trial that tests this device, or NULL. `health` owns it. */
Trial *device_health_probe(const DeviceHealth *health, int slot);
