/* Builds on disk: builds/KEY/ID/ holds a binary, its log and its record.
 *
 * KEY covers all that is known before compiling. The record lists what the compiler then read,
 * with the digests, so one KEY may have several builds. A folder without a record is unfinished. */
#pragma once

#include "base/lock.h"
#include "build/file_hash.h"
#include "results/record.h"

/* `given`, else $XDG_CACHE_HOME/kbench; absolute. */
char *cache_default_path(const char *given);
/* Makes the folders, and puts kbench.h and our other sources into cache_include_path. */
bool cache_prepare(const char *cache, GError **error);
char *cache_include_path(const char *cache);

/* It is part of every key, so to change it is to forget all builds. Their files stay, since a run
 * may be using them. NULL until the cache is first cleared. */
char *cache_generation(const char *cache);
bool cache_clear(const char *cache, GError **error);

/* Whoever holds it is the only one to build `key`. */
Lock *cache_lock_key(const char *cache, const char *key, GError **error);
/* A new, empty folder for a build of `key`. */
char *cache_make_folder(const char *cache, const char *key, GError **error);

typedef struct {
    GPtrArray *paths; /* the files that it read */
    bool complete;    /* false if the compiler could not list them */
    const char *run;  /* the UUID of the run that made it */
    const char *base; /* the source's folder */
} CacheInputs;

/* Finishes `folder`, so that cache_find can find it. */
bool cache_store(const char *folder, const Build *build, const CacheInputs *inputs,
                 Digests *digests, GError **error);

typedef struct {
    const char *run;       /* its own builds need no complete list of inputs */
    bool trust_incomplete; /* nor do any others */
    bool skip_failures;
} CacheQuery;

/* A build of `key` whose inputs are all as they were, or NULL. */
Build *cache_find(const char *cache, const char *key, const CacheQuery *query, Digests *digests);

/* signposts/KEY names the folder of the newest build with that portable key. */
bool cache_put_signpost(const char *cache, const char *key, const Build *build, GError **error);
/* NULL if there is none, or if it read a file that is now different. Of a build from another
 * machine, only the files in the source's folder are compared, with those in `base`. */
Build *cache_follow_signpost(const char *cache, const char *key, const char *base,
                             Digests *digests);
