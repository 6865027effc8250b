/* Executes benchmarks that were built as shared libraries. Each slot keeps one worker for them
 * (worker/library_main.c), so that a device is set up once for all of its points. */
#pragma once

#include "base/child.h"
#include "runner/runner.h"

/* If the binary is a library, appends the words before it that make it a program's command. */
void library_add_caller(GPtrArray *words, const Plan *plan, const char *binary);
/* Writes a script that executes the library as if it were a program. */
bool library_write_script(const Plan *plan, const char *binary, const char *path, GError **error);

/* Tells whether the slot's worker takes this sample, rather than a process of its own. */
bool library_uses_worker(const Plan *plan, const SampleRequest *request);
/* Does in the slot's worker what child_run would do in a new process. */
Child *library_run(const SampleRequest *request, const ChildRequest *command);
/* Tells whether the slot has a worker that has already run a benchmark. */
bool library_has_worker(const SampleRequest *request);
/* Ends a slot's worker, and frees its state. */
void library_close(void *state);
