/* Trims the build cache, least recently used builds first, while others may be building in it.
 *
 * A key's folder and its empty lock file are never removed. A builder may have opened that lock,
 * and if it were removed, the next builder would make another and both would build. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The times are those of clock_calendar, and are compared with a build's last use. */
typedef struct {
    double max_bytes;
    double remove_before;
    double spare_since;
    const char *const *spared; /* paths of binaries, by whatever name the cache then had */
    bool dry_run;
} CacheGcRequest;

typedef struct {
    int freed, kept, spared; /* builds; the spared are among the kept */
    double freed_bytes, kept_bytes;
} CacheGcTotals;

/* A cache that does not exist counts as empty. A folder that is not a cache is refused, and is not
 * changed. */
bool cache_gc(const char *cache, const CacheGcRequest *request, CacheGcTotals *totals,
              GError **error);
