/* What the command line asks of a run. Zero is always the default. */
#pragma once

#include "build/lang/toolchain.h"
#include "spec/tuning.h"

/* The part of a run that falls to one Slurm task. With no `tasks`, it is all. */
typedef struct {
    int task, tasks;
    bool by_point; /* points are dealt out, rather than whole problems */
} Share;

typedef struct {
    SpecRequest spec;
    GStrv filters;
    GStrv problem, tune;
    int part, parts; /* --partition */
    GStrv tags;
    Share share;
    int slurm; /* how many tasks */
    GStrv slurm_options;

    bool build_only, run_only, dry_run;
    bool kept_builds; /* the binaries are an earlier run's: no compiler or source is needed */

    char *cache_dir;
    bool cached; /* trust builds whose compiler cannot list what it read */
    CompilerFlags flags;
    int build_jobs;

    char *output_dir;
    int gpus, ranks;
    GStrv devices;
    bool reuse, retry_failed;
    int repeat;
    bool race, cold;
    SearchSettings search;
    double timeout, build_timeout; /* seconds; INFINITY for none */
    GStrv prefix, suffix;
    char *profile;
    bool skip_clock_check;
} RunConfig;
