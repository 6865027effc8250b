/* Which parameters are the problem (what is computed) and which the config (how). */
#pragma once

#include "base/point.h"

typedef struct {
    GStrv problem; /* in the parameters' order; never a derived one */
    bool guessed;
    bool plain; /* nothing is left to tune, so nothing is ranked */
} Split;

/* From `problem` or `tune` (with or without $), or guessed if both are NULL. */
Split *split_new(const Param *params, int count, const char *const *problem,
                 const char *const *tune, GError **error);
Split *split_copy(const Split *split);
void split_free(Split *split);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Split, split_free)

/* input_id always is. */
bool split_is_problem(const Split *split, const char *name);
/* As point_key, over the problem's parameters alone. */
uint64_t split_problem_key(const Split *split, const Point *point);
