/* All that a user asks of a run. It is stored with the run, and it does not depend on the folder or
 * the command line of the process that reads it. Zero is always the default.
 *
 * The option table in core/options.c has a row for each field that an option sets. Copying,
 * storing and printing a RunConfig follow from that table: see core/run_options.h. */
#pragma once

#include <string.h>

#include "build/lang/toolchain.h"
#include "spec/tuning.h"

#define DEFAULT_OUTPUT_DIR "kbench-output"

/* The part of a run that one Slurm task measures. If `tasks` is 0, that is the whole run. */
typedef struct {
    int task, tasks;
    bool by_point; /* The tasks divide the points among them, rather than whole problems. */
} Share;

/* What is printed and written about a run, as opposed to what it measures. */
typedef struct {
    char *format, *metric, *plot;
    char *output; /* the base name of the merged files */
    char *upload;
    int top;
    bool strict, verbose;
} ReportSettings;

typedef struct {
    /* The folder that the run was started in, absolute. Compilers and benchmarks start there, so
     * the relative paths in `flags`, `prefix` and `suffix` keep their meaning. */
    char *dir;

    /* Its files keep the names that the user typed, because messages show those. They are looked
     * up from `dir`. */
    SpecRequest spec;
    GStrv filters;
    GStrv problem, tune;
    int part, parts; /* --partition */
    GStrv tags;
    int slurm; /* how many tasks */
    GStrv slurm_options;

    bool build_only, run_only, dry_run;

    char *cache_dir; /* absolute */
    bool cached;     /* Trust a build even if its compiler cannot list the files that it read. */
    CompilerFlags flags;
    int build_jobs; /* -1 also means the default */

    char *output_dir; /* absolute */
    int gpus, ranks;
    GStrv devices;
    bool reuse, retry_failed;
    int repeat;
    bool race, cold;
    SearchSettings search;
    int cover; /* The search is for this many configs that serve all problems. */
    double timeout, build_timeout; /* seconds; INFINITY for none */
    GStrv prefix, suffix;
    char *profile;
    bool skip_clock_check;

    ReportSettings report;

    /* No option sets these, and they are not stored. */
    Share share;
    bool kept_builds; /* The binaries are an earlier run's, so no compiler or source is needed. */
} RunConfig;

/* Lends the part of an absolute path that follows the run's folder, or all of it if it lies
 * elsewhere. */
static inline const char *run_config_shorten(const RunConfig *config, const char *path)
{
    size_t length = strlen(config->dir);
    bool is_within = g_str_has_prefix(path, config->dir) && path[length] == '/';
    return is_within ? path + length + 1 : path;
}
