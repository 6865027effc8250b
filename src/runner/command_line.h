/* Makes the command that executes a benchmark program once. Options put more words around it:
 * PREFIX [mpirun -np N] [profiler] COMMAND SUFFIX [the profiler's arguments for the benchmark] */
#pragma once

#include "runner/runner.h"

typedef struct {
    GStrv words;
    GStrv env;       /* NAME=VALUE, added to our own environment */
    char *dir;       /* where it runs: the spec's folder for its own `run`, or else the run's */
    char *trace;     /* where it will write its trace; NULL unless a trace is measured */
    char *stats_dir; /* the spec's folder, or its place in the source tree */
    GStrv stats;     /* the command that prints the stat lines, in the spec's folder; or NULL */
    char *profile;   /* the absolute path of the file that `stats` reads; or NULL */
} BenchmarkCommand;

/* Refuses unknown placeholders, and a program or a wrapper that is not installed. */
bool command_line_check(const Plan *plan, GError **error);

BenchmarkCommand *command_line_new(const Plan *plan, const SampleRequest *request);
void command_line_free(BenchmarkCommand *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BenchmarkCommand, command_line_free)

/* Returns a line for a shell that does the same, with each ${VARIABLE} left for that shell to
 * expand. `with_folder` puts a `cd` before a command that runs in the spec's folder. */
char *command_line_show(const Plan *plan, const SampleRequest *request, bool with_folder);
