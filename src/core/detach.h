/* A detached engine is this program, started again in a session of its own. It needs no terminal,
 * and it outlives the process that started it, which follows the run through the history. */
#pragma once

#include <sys/types.h>

#include "core/run_options.h"

/* The first argument that makes either program a detached engine. */
#define ENGINE_ARGUMENT "--serve-as-engine"

/* What a detached engine is to do. All is lent. */
typedef struct {
    const char *history; /* its path */
    const RunConfig *config;
    const char *const *args; /* as in a RunRequest; may be NULL */
    int64_t resume;          /* the run to continue, or 0 */
    bool only_tries;         /* as in a RunRequest */
    /* If these are not 0, it measures two runs again, the base first. `config` then only gives the
     * filters, the ranking, the devices and the number of pairs. */
    int64_t compared[2];
    bool winners;     /* Only the winners of those runs are measured. */
    double threshold; /* of their verdicts; 0 for the default */
} DetachRequest;

typedef struct {
    pid_t group; /* the engine's process group */
    int answer;  /* the pipe on which it answers */
} DetachedEngine;

bool detach_start(DetachedEngine *engine, const DetachRequest *request, GError **error);
/* Returns the run's id once it is in the history, or 0 with the engine's own error. Call it once.
 * If the calling thread is cancelled it fails, and the engine goes on. */
int64_t detach_await(const DetachedEngine *engine, GError **error);
/* Stops an engine that has not answered yet, or has only just done so. */
void detach_stop(const DetachedEngine *engine);

/* This is the engine's side. It returns the exit status. */
int detach_serve(char **args);
