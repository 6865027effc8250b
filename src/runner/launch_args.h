/* Evaluates a kernel's arguments at a point. */
#pragma once

#include "backends/backend.h"

/* Leaves `count` as it is where there is no formula. N/TS is a float, which is fine if whole. */
bool launch_args_evaluate_count(const Formula *formula, const Point *point, int64_t least,
                                int64_t *count, GError **error);
/* Fills in a path's placeholders. A folder's name may have braces that are none. */
char *launch_args_fill_path(const char *template, const Point *point);

/* Adds `given`, which is one of the kernel's, to a list of LaunchArg. */
bool launch_args_evaluate(GPtrArray *args, const Kernel *kernel, const KernelArg *given,
                          const Point *point, GError **error);
