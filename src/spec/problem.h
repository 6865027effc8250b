/* Decides whether one parameter belongs to the problem. mesh/split.h does so for a whole mesh. */
#pragma once

#include "base/point.h"

/* This parameter names a custom kernel: see spec/custom.h. */
#define PARAM_CUSTOM "custom"

/* Returns whether `name` is in `names`, which may be NULL, and whose items may have a $. */
bool problem_lists(const char *const *names, const char *name);
/* Returns whether it is named TUNE_*, which makes all the unmarked parameters the problem. */
bool problem_is_marked(const Param *param);
/* Decides by `problem` if that is given, else by `tune`, and else by a guess. */
bool problem_has(const Param *param, const char *const *problem, const char *const *tune,
                 bool any_marked);
