/* The things that measurements run on. */
#pragma once

#include "base/lock.h"

/* Its text is interned. */
typedef struct {
    const char *name;     /* "cpu", "cuda:0" */
    const char *model;    /* results of different models are not comparable */
    const char *identity; /* the same in every process on this machine */
    bool is_cpu;          /* builds would disturb it */
} Device;

Device device_cpu(void);
/* The cores that this process may use. */
int device_cpu_count(void);

/* The lock that all kbench processes on this machine take: alone to measure on the device, and
 * shared, on the CPU, to build. Its file is in $KBENCH_LOCK_DIR, or else in /tmp/kbench-locks. */
Lock *device_lock_new(const Device *device, GError **error);
