/* Trims the build cache, and spares the builds of tagged runs and of live runs. */
#pragma once

#include "build/cache_gc.h"
#include "db/history.h"

typedef struct {
    const char *cache; /* its folder */
    double max_bytes;
    double max_age; /* in seconds since a build was last used */
    bool dry_run;
} GcRequest;

bool gc_trim_cache(History *history, const GcRequest *request, CacheGcTotals *totals,
                   GError **error);
