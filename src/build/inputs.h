/* Works out what a build depends on, from what it was observed to do. */
#pragma once

#include "base/observer.h"
#include "build/manifest.h"

typedef struct {
    GHashTable *sources; /* from each file of the user's that it read, to the digest that it had */
    GHashTable *conditions; /* the set of all else that must stay so: see build/manifest.h */
    GHashTable *listings;   /* from each folder that it listed, to the names that it found */
    const char *gap;        /* why these are incomplete; or NULL */
    bool is_torn;           /* a source was saved while the build may have been reading it */
} BuildInputs;

BuildInputs *build_inputs_new(void);
void build_inputs_free(BuildInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildInputs, build_inputs_free)

/* The files that a run's builds write outside the cache. They are no sources, even when another of
 * its builds reads them. Threads may share this. */
typedef struct WrittenFiles WrittenFiles;

WrittenFiles *written_files_new(void);
void written_files_free(WrittenFiles *written);
/* Returns the number by which a new build is known here. */
int written_files_number_build(WrittenFiles *written);
void written_files_add(WrittenFiles *written, const char *real, int build);
/* Tells whether the build read a file that another has written. */
bool written_files_find_shared(WrittenFiles *written, const Observation *seen, int build);
/* Tells whether that has been found of any build. */
bool written_files_are_shared(WrittenFiles *written);
bool written_files_hold(WrittenFiles *written, const char *real);

/* Where a build took place. */
typedef struct {
    const char *project;  /* the spec's folder */
    const char *work_dir; /* where it started; a real path */
    const char *cache;    /* a real path */
    Digests *digests;
    WrittenFiles *written;
} BuildSite;

/* Tells whether a file belongs to a build in the cache, or to a compiler's own cache. */
bool build_inputs_is_scratch(const BuildSite *site, const char *real);

/* Adds all that `seen` depends on outside the cache. */
void build_inputs_add_observed(BuildInputs *inputs, const Observation *seen, const BuildSite *site);
/* Adds a file of the user's that the build read, or only looked at. It had the content of the file
 * `from`, which was then as `info` describes. */
void build_inputs_add_file(BuildInputs *inputs, Digests *digests, const char *path,
                           const char *from, const struct stat *info, bool is_read);
/* This takes the condition. */
void build_inputs_add_condition(BuildInputs *inputs, char *condition);
void build_inputs_add_listing(BuildInputs *inputs, const char *path, GStrv names);
void build_inputs_add_all(BuildInputs *inputs, const BuildInputs *more);

/* These return sorted lists. */
GStrv build_inputs_list_sources(const BuildInputs *inputs);
GStrv build_inputs_list_conditions(const BuildInputs *inputs, const char *command);
