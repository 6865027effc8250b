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

/* The names are indexed by Limit, have the prefix, and end in NULL. */
extern const char *const limit_names[LIMIT_COUNT + 1];
/* Returns LIMIT_COUNT if `name` is none of them. */
Limit limit_find(const char *name);
