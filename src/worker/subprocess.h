/* The helper processes that load vendors' libraries. Either program becomes one when its first
 * argument is one of these; `args` are the rest, and the result is the exit status. */
#pragma once

#include "device/probe.h"

/* BACKEND ORDINAL: answers launches until its descriptor is closed. */
#define WORKER_ARGUMENT "--serve-as-worker"
int worker_serve(char **args);

/* BACKEND [--device N] --version
 * BACKEND [--device N] SOURCE -o OUT --name NAME [--arch ARCH] [--listing FILE]
 *         [--block XxYxZ [--grid XxYxZ]] -- OPTION...
 * BACKEND --stay
 * The listing names the files that SOURCE includes, as make rules. One that stays reads lines of
 * the second form as a worker does, each the words after BACKEND with C's escapes and tabs between.
 * It forks for each, and answers with the wait status. */
#define COMPILER_ARGUMENT "--compile-kernel"
#define COMPILER_STAY "--stay"
int compiler_serve(char **args);

/* PROBE_ARGUMENT BACKEND: prints the back end's devices for probe_list. */
int probe_serve(char **args);
