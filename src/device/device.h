/* The things that measurements run on. */
#pragma once

#include "base/lock.h"

/* The kinds of device. */
#define DEVICE_CPU "cpu"
#define DEVICE_CUDA "cuda"
#define DEVICE_HIP "hip"
#define DEVICE_OPENCL "opencl"
#define DEVICE_METAL "metal"

/* What rules know as device.max_threads and so on. Zero and NULL are unknown. */
typedef struct {
    int64_t max_threads, max_shared, warp, cores, l2;
    const char *arch; /* interned */
} Limits;

/* Its text is interned. */
typedef struct {
    const char *name;     /* "cpu", "cuda:0" */
    const char *model;    /* results of different models are not comparable */
    const char *identity; /* the same in every process on this machine */
    const char *driver;   /* its version; or NULL */
    const char *kind;
    const char *token; /* what stands for it in its kind's variable of visible devices; or NULL */
    bool is_cpu;       /* builds would disturb it */
    int ordinal;       /* among those that its worker sees */
    Limits limits;
} Device;

Device device_cpu(void);
/* The cores that this process may use. */
int device_cpu_count(void);

/* The kind that an accelerator such as nvidia:sm_90 is of; NULL if there is no telling. */
const char *device_target_kind(const char *target);
/* As compilers name it: sm_90, gfx942. Lent from `target`, or static. */
const char *device_target_arch(const char *target);

/* The lock that all kbench processes on this machine take: alone to measure on the device, and
 * shared, on the CPU, to build. Its file is in $KBENCH_LOCK_DIR, or else in /tmp/kbench-locks. */
Lock *device_lock_new(const Device *device, GError **error);
