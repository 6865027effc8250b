/* Starts the Python code behind `kbench triton`, which is python/kbench/_child/autotune. */
#pragma once

#include "backends/backend.h"

/* This flag marks a time of Triton's interpreter, which is never exported. */
#define FLAG_INTERPRETED "interpreted"

extern const WorkerScript triton_script;

/* Replaces this process with that code, whose main file is at `path`. It returns only if it
 * fails. */
bool triton_execute(const char *path, const char *const *args, GError **error);

/* These are for the Backend. A compilation's first option is the path of the main file, and the
 * process that gets one becomes Triton's compiler. */
bool triton_can_fork_compiler(const char *version);
char *triton_compiler_version(const KernelCompilation *compilation, GError **error);
bool triton_compile(const KernelCompilation *compilation, GError **error);
void triton_serve_compilations(const KernelCompilation *compilation);
