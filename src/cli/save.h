/* Writes some of a run's results to a file. */
#pragma once

#include "analysis/rank.h"

/* `format` is one that every command has, or an export of `best`, which needs one row a problem.
 * The `rows` may be in any order. The caller frees `*note`, which may stay NULL. */
bool save_results(const char *path, const char *format, const Ranking *ranking, const GArray *rows,
                  char **note, GError **error);
