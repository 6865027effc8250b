/* Both programs start themselves again for work that must be a process of its own. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Call it first in main. If this process is such a helper, it does that work and exits. */
void launch_serve_helper(char **argv);

/* Starts `kbench ARGS` (such as "run", "gemm.yaml", "--db", ...) as an engine that needs no
 * terminal and outlives the caller. Returns the run's id once it is in the history, or 0 with the
 * engine's own error. */
int64_t launch_detached(const char *const *args, GError **error);

/* For the engine's side of that. */
bool launch_is_detached(void);
void launch_announce(int64_t run);
