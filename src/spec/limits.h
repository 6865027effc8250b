/* The names by which rules and derived values read a device's limits. */
#pragma once

typedef enum {
    LIMIT_MAX_THREADS,
    LIMIT_MAX_SHARED,
    LIMIT_WARP,
    LIMIT_CORES,
    LIMIT_L2,
    LIMIT_ARCH,
    LIMIT_COUNT
} Limit;

#define LIMIT_PREFIX "device."

/* By Limit, each with the prefix, and then NULL. */
extern const char *const limit_names[LIMIT_COUNT + 1];
/* LIMIT_COUNT if `name` is none of them. */
Limit limit_find(const char *name);
