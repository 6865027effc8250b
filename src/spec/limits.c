#include "spec/limits.h"

#include <string.h>

const char *const limit_names[LIMIT_COUNT + 1] = {
    [LIMIT_MAX_THREADS] = LIMIT_PREFIX "max_threads",
    [LIMIT_MAX_SHARED] = LIMIT_PREFIX "max_shared",
    [LIMIT_WARP] = LIMIT_PREFIX "warp",
    [LIMIT_CORES] = LIMIT_PREFIX "cores",
    [LIMIT_L2] = LIMIT_PREFIX "l2",
    [LIMIT_ARCH] = LIMIT_PREFIX "arch",
};

Limit limit_find(const char *name)
{
    Limit limit = 0;
    while (limit < LIMIT_COUNT && strcmp(limit_names[limit], name) != 0)
        limit++;
    return limit;
}
