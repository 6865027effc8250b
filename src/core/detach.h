/* Both programs start themselves again for work that must be a process of its own. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Call it first in main. If this process is such a helper, it does that work and exits. */
void detach_serve_helper(char **argv);

/* Starts `kbench ARGS` (such as "run", "gemm.yaml", "--db", ...) as an engine that needs no
 * terminal and outlives the caller. Returns the run's id once it is in the history, or 0 with the
 * engine's own error. */
int64_t detach_detached(const char *const *args, GError **error);

/* The same in two halves, of which the second may be slow. */
typedef struct {
    pid_t group; /* the engine's */
    int answer;
} DetachedEngine;

bool detach_begin(DetachedEngine *launch, const char *const *args, GError **error);
/* Once. If its thread is cancelled it fails, and the engine goes on. */
int64_t detach_await(const DetachedEngine *launch, GError **error);
/* Stops an engine that has only just answered, or has not yet. */
void detach_stop(const DetachedEngine *launch);

/* For the engine's side of that. */
bool detach_is_detached(void);
void detach_announce(int64_t run);
