/* The engine as the Python side of `kbench triton` starts it. */
#pragma once

#include <glib.h>

/* TRITON_RUN_ARGUMENT HISTORY RUN CONFIG carries out a run, and prints its results as JSON. CONFIG
 * is a RunConfig in its stored form. Unless RUN is 0, the spec's new problems join that run. */
#define TRITON_RUN_ARGUMENT "--serve-triton-run"
int cmd_triton_serve_run(const char *const *args, GError **error);
