/* Trims the build cache and the sources that the history keeps. It spares those of tagged runs and
 * of live runs. */
#pragma once

#include "build/cache_gc.h"
#include "db/inputs.h"

typedef struct {
    const char *cache; /* its folder */
    double max_bytes;
    double max_age; /* in seconds since a build was last used */
    bool dry_run;
} GcRequest;

bool gc_trim_cache(History *history, const GcRequest *request, CacheGcTotals *totals,
                   GError **error);
/* The limits apply to the sources by themselves. `history` may be open only for reading. */
bool gc_trim_sources(History *history, const GcRequest *request, SourceTotals *totals,
                     GError **error);
