/* What `run` and `resume` share: a run in this process, from its spec to its exit status. */
#pragma once

#include "cli/options.h"

typedef struct {
    const Options *options; /* of `kbench run` */
    const char *history;    /* its path */
    int64_t resume;         /* the run to go on with, or 0 */
    GPtrArray *kept_files;  /* that run's copy of its specs */
} Session;

/* Returns as a Command's `run` does. */
int session_run(const Session *session, GError **error);

/* Starts `kbench ARGS` detached, and says how to follow it. */
int session_detach(const char *const *args, GError **error);
