/* The child processes that load vendors' libraries. Either of our programs becomes one when its
 * first argument is one of these. `args` are the remaining arguments, and each function returns the
 * exit status. */
#pragma once

#include "device/probe.h"

/* WORKER_ARGUMENT BACKEND ORDINAL SCRIPT answers launches until its descriptor is closed. SCRIPT is
 * what Python runs, if a launch needs it. */
#define WORKER_ARGUMENT "--serve-as-worker"
int worker_serve(char **args);

/* ONCE_ARGUMENT BACKEND ORDINAL SCRIPT FILE makes the Launch that FILE holds, once and with no
 * check. It is an ordinary command, which a profiler may start as often as it needs. */
#define ONCE_ARGUMENT "--launch-once"
int once_serve(char **args);

/* COMPILER_ARGUMENT is followed by one of these:
 *
 *     BACKEND [--device N] [--compiler NAME] --version
 *     BACKEND [--device N] [--compiler NAME] SOURCE -o OUT (--name NAME)... [--arch ARCH]
 *             [--block XxYxZ [--grid XxYxZ]] -- OPTION...
 *     BACKEND --server
 *
 * A server reads lines from
 * WORKER_FD, each a JSON array of the words that follow BACKEND in the second form. The first only
 * warms it up, and is answered with {}. It forks
 * for each other line, and answers with {"wait_status": N}, or with {"errno": N} if it cannot fork.
 */
#define COMPILER_ARGUMENT "--compile-kernel"
#define COMPILER_SERVER "--server"
int compiler_serve(char **args);

/* LIBRARY_ARGUMENT LIBRARY WORD... calls a benchmark that is a shared library, with those words as
 * its arguments. LIBRARY_ARGUMENT --server reads lines from WORKER_FD, each a JSON array of a
 * library and its words. It answers a success with an empty line, and exits with the status of a
 * failure. */
#define LIBRARY_ARGUMENT "--call-library"
#define LIBRARY_SERVER "--server"
int library_serve(char **args);

/* PROBE_ARGUMENT BACKEND prints the back end's devices for probe_list. */
int probe_serve(char **args);
