/* Splits the parameters into the problem (what is computed) and the config (how it is computed). */
#pragma once

#include "base/point.h"

typedef struct {
    GStrv problem; /* in the parameters' order; never a derived one */
    bool guessed;
    bool plain; /* nothing is left to tune, so nothing is ranked */
} Split;

/* Splits by the names in `problem` or `tune`, with or without $. If both are NULL, it guesses. */
Split *split_new(const Param *params, int count, const char *const *problem,
                 const char *const *tune, GError **error);
Split *split_copy(const Split *split);
void split_free(Split *split);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Split, split_free)

/* input_id always belongs to the problem. */
bool split_is_problem(const Split *split, const char *name);
/* Works like point_key, but over the problem's parameters alone. */
uint64_t split_problem_key(const Split *split, const Point *point);
