/* Whether one parameter belongs to the problem. mesh/split.h tells it for a whole mesh. */
#pragma once

#include "base/point.h"

/* The parameter that names a ready-made kernel: see spec/custom.h. */
#define PARAM_CUSTOM "custom"

/* `names` may be NULL, and each may have its $. */
bool problem_lists(const char *const *names, const char *name);
/* Whether it is named TUNE_*, which makes all the others the problem. */
bool problem_is_marked(const Param *param);
/* By `problem`, else by `tune`, else by a guess. */
bool problem_has(const Param *param, const char *const *problem, const char *const *tune,
                 bool any_marked);
