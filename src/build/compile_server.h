/* Keeps a kernel compiler running between builds, where it is slow to start. A server forks for
 * each build, so no build sees what another has left behind. */
#pragma once

#include "base/child.h"
#include "base/observer.h"

/* Holds the idle servers. Threads may share it. */
typedef struct CompileServer CompileServer;

CompileServer *compile_server_new(void);
/* Ends the servers too. */
void compile_server_free(CompileServer *compile_server);

/* Works as child_run does, for the command of a kernel compiler (worker/subprocess.h). Only the
 * request's words, folder, timeout and cancel are used, and all output is in `out`. `seen` gets all
 * that the build and its server's start did. */
Child *compile_server_run(CompileServer *compile_server, const ChildRequest *request,
                          const ObserverHooks *hooks, Observation **seen);
