/* Finds the programs that a plan's executions begin in, such as bash or Python, and what that
 * Python has installed. */
#pragma once

#include "plan/plan.h"

/* Returns the spec's `env` for a point, as NAME=VALUE. Paths that differ by point are left out. */
GPtrArray *interpreter_environment(const Plan *plan, const Point *point);

/* Returns the absolute paths of the programs that executions are known to start, other than the
 * run's own builds. `env` may set the PATH. */
GStrv interpreter_list_programs(const Plan *plan, const char *const *env);

/* Sets the facts of SOFTWARE_FACTS that apply, if the plan runs Python. */
void interpreter_add_versions(const Plan *plan, Run *run);
