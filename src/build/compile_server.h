/* Kernel compilers that stay between builds, where they are slow to start. Each forks for a build,
 * so no build sees what another has left behind. */
#pragma once

#include "base/child.h"

/* The idle ones. Threads may share it. */
typedef struct CompileServer CompileServer;

CompileServer *compile_server_new(void);
/* Ends them. */
void compile_server_free(CompileServer *compile_server);

/* As child_run, for the command of a kernel's compiler (worker/subprocess.h). Only the request's
 * words, timeout and cancel count, and all output is in `out`. */
Child *compile_server_run(CompileServer *compile_server, const ChildRequest *request);
