/* What the command line asks of a run. Zero is always the default. */
#pragma once

#include "spec/spec.h"
#include "toolchain/toolchain.h"

typedef struct {
    SpecRequest spec;
    GStrv filters;
    GStrv problem, tune;
    int part, parts; /* --partition */
    GStrv tags;

    char *cache_dir;
    char *output_dir;
    CompilerFlags flags;
    int build_jobs;
    int repeat;
    double timeout, build_timeout; /* seconds; INFINITY for none */
} RunOptions;
