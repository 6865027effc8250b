/* Checks results against one of OpenXLA's baseline files, which gives the limits of the metrics of
 * each config id. This is `kbench check`. */
#pragma once

#include <stdio.h>

#include "base/notes.h"
#include "results/table.h"

typedef struct Baseline Baseline;

Baseline *baseline_read(const char *path, GError **error);
void baseline_free(Baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

typedef struct {
    FILE *out;             /* gets a line for each metric, the annotations for CI, and the totals */
    const char *file;      /* the file that the annotations point at, or NULL */
    const char *config_id; /* the entry to use for every row; NULL takes each row's own */
    const Notes *notes;
    int compared, failures; /* baseline_check counts these up from zero */
} BaselineCheck;

/* Checks the selection `rows`. A regression, a failed result and an unfinished run all count as
 * failures. An error means that the baseline file itself is wrong. */
bool baseline_check(const Baseline *baseline, const Table *table, const GArray *rows,
                    BaselineCheck *check, GError **error);
