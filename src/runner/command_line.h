/* What the command line puts around a benchmark's command:
 * PREFIX [mpirun -np N] [profiler] COMMAND SUFFIX [the profiler's arguments for the benchmark] */
#pragma once

#include "runner/runner.h"

void wrappers_add_before(GPtrArray *words, const Plan *plan, const SampleRequest *request);
void wrappers_add_after(GPtrArray *words, const Plan *plan);

/* Refuses a wrapper that is not installed. */
bool wrappers_check(const Plan *plan, GError **error);

/* The command that executes a benchmark program once. */

typedef struct {
    GStrv words;
    GStrv env;        /* NAME=VALUE, over our own environment */
    const char *dir;  /* where it runs: the spec's folder for its own `run`, or else the run's */
    bool in_spec_dir; /* the command is shown with a `cd` before it */
    char *trace;      /* where it will write one; NULL unless that is what is measured */
    GStrv stats;      /* the command that prints the stat lines, in the spec's folder; or NULL */
    char *profile;    /* the file that it needs, absolute; or NULL */
} Invocation;

/* Refuses unknown placeholders, and a program that is not there. */
bool command_line_check(const Plan *plan, GError **error);

Invocation *command_line_new(const Plan *plan, const SampleRequest *request);
void command_line_free(Invocation *invocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocation, command_line_free)

/* A line for a shell that does the same. */
char *command_line_show(const Invocation *invocation);
