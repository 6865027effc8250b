/* The devices that measurements run on, and the lock that keeps two measurements off one device. */
#pragma once

#include "base/lock.h"

/* The values that rules read as device.max_threads and so on. Zero and NULL mean unknown. */
typedef struct {
    int64_t max_threads, max_shared, warp, cores, l2;
    const char *arch; /* interned */
} Limits;

/* The limits that every product of one GPU architecture shares. Cores and cache sizes differ
 * between products, so they are not here. */
typedef struct {
    const char *name;
    int max_threads;
    int shared_kib; /* the most that a block can have, with what it asks for at its launch */
    int warp;
} Architecture;

/* A family of devices that one driver serves. Each back end defines its own kind, and only the name
 * is required. */
typedef struct {
    const char *name; /* "cuda", which is also how its devices' names begin */

    /* A --target-accelerator that contains one of these words is of this kind. */
    const char *target_words[4];
    /* Ends with an entry that has no name. It is NULL if kernels can only be compiled for a device
     * that is present. */
    const Architecture *architectures;
    /* Returns the architecture of a target that is not simply VENDOR:ARCH or ARCH, or NULL. */
    const char *(*arch_of_target)(const char *target);

    /* Returns the name of the environment variable that lists the visible devices. */
    const char *(*visibility_variable)(void);
    /* Adds what else a child needs in `env` once that variable lists `count` devices. */
    void (*add_visibility)(GPtrArray *env, int count);

    /* Adds the devices that the vendor's tool lists, in its order, with their indices as tokens. It
     * adds none if the tool is missing or cannot be understood. */
    void (*list_with_tool)(GArray *devices);
    /* Adds a sentence for each thing that the vendor's tool shows about the device of that identity
     * and that may spoil a measurement. Unless `all` is set, it adds only what every run notes. */
    void (*list_hazards)(const char *identity, bool all, GPtrArray *sentences);
} DeviceKind;

extern const DeviceKind device_kind_cpu;

/* All of its strings are interned. */
typedef struct {
    const char *name;     /* "cpu", "cuda:0" */
    const char *model;    /* results of different models are not comparable */
    const char *identity; /* the same in every process on this machine */
    const char *driver;   /* the driver's version; or NULL */
    const DeviceKind *kind;
    const char *token; /* its entry in the kind's visibility variable; or NULL */
    bool is_cpu;       /* builds would disturb its measurements */
    int ordinal;       /* its index among the devices that its worker sees */
    Limits limits;
} Device;

/* Describes the host's CPU, without its limits. */
Device device_cpu(void);
/* Returns the cores that this process may use, one core's L2 cache, and the architecture. */
Limits device_cpu_limits(void);
/* Counts the cores that this process may use. */
int device_cpu_count(void);
/* Returns the size of the first core's cache at that index of Linux's list, or 0. */
double device_cpu_cache_bytes(int index);

/* Opens the lock that all kbench processes on this machine share. A measurement takes it
 * exclusively, and a build takes the CPU's shared. Its file is in $KBENCH_LOCK_DIR, or else in
 * /tmp/kbench-locks. */
Lock *device_lock_new(const Device *device, GError **error);
