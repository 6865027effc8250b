/* The build cache, which all runs and processes of a user share.
 *
 * A build lives in builds/KEY/ID/. KEY is a hash of all that is known before building: the
 * command, the source, the environment and the CPU (see compile_command_key). What the build reads
 * is known only afterwards, by observing it (build/inputs.h). Its record, a key file, lists its
 * sources with their digests, and its manifest holds all other conditions. One KEY may therefore
 * have several builds, and a lookup takes the first that is still right. The record is written
 * last, so a folder without one is unfinished. Failed builds are cached too, if they would surely
 * fail again.
 *
 * A build that could not be observed in full serves only the run that made it, unless the user
 * vouches for it.
 *
 * KEY differs between machines, so --run-only uses a second index: the file signposts/KEY names the
 * newest build with that portable key (see compile_command_portable_key). */
#pragma once

#include "base/lock.h"
#include "build/manifest.h"
#include "build/run_inputs.h"
#include "results/record.h"

/* Users' caches outlive an upgrade, so this name and the record's format must stay. */
#define CACHE_PORTABLE_INDEX "signposts"

/* Returns `given`, or else $XDG_CACHE_HOME/kbench, as an absolute path. */
char *cache_default_path(const char *given);
/* Checks the cache, makes its folders, and puts kbench.h and our other sources into
 * cache_include_path. */
bool cache_prepare(const char *cache, GError **error);
char *cache_include_path(const char *cache);

/* The generation is part of every key, so cache_clear forgets all builds by changing it. Their
 * files stay, since a run may be using them. It is NULL until the cache is first cleared. */
char *cache_generation(const char *cache);
bool cache_clear(const char *cache, GError **error);

/* Only the holder of this lock may build `key`. */
Lock *cache_lock_key(const char *cache, const char *key, GError **error);
/* Makes a new, empty folder for a build of `key`. */
char *cache_make_folder(const char *cache, const char *key, GError **error);

typedef struct {
    GHashTable *sources; /* from a path to its digest */
    const char *const *conditions;
    bool complete;    /* false if it may depend on more */
    const char *run;  /* the UUID of the run that made it */
    const char *base; /* the source's folder */
} CacheInputs;

/* Writes the record of `folder`, after which cache_find can find the build. */
bool cache_store(const char *folder, const Build *build, const CacheInputs *inputs,
                 Digests *digests, GError **error);

typedef struct {
    const char *run;       /* this run's own builds need no complete list of inputs */
    bool trust_incomplete; /* no build needs one */
    bool skip_failures;
} CacheQuery;

/* The files as a run sees them. */
typedef struct {
    Digests *digests;
    RunInputs *sources; /* their versions count, whatever has been saved since */
    ManifestChecker *checker;
} CacheView;

const char *cache_view_digest(const CacheView *view, const char *path);

/* Returns a build of `key` whose inputs have not changed, or NULL. */
Build *cache_find(const char *cache, const char *key, const CacheQuery *query,
                  const CacheView *view);

/* Makes `build` the one that the portable key `key` leads to. */
bool cache_index_portable(const char *cache, const char *key, const Build *build, GError **error);
/* Returns NULL if there is no such build, or if one of its sources has changed. For a build from
 * another machine or folder, only the files in the source's folder are compared, with those in
 * `base`. */
Build *cache_find_portable(const char *cache, const char *key, const char *base,
                           const CacheView *view);
