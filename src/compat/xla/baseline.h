/* OpenXLA's baseline files: for each config id, the limits of its metrics. */
#pragma once

#include <stdio.h>

#include "results/table.h"

typedef struct {
    FILE *out;        /* takes a line a metric, and the annotations for CI */
    const char *file; /* that the annotations point at; or NULL */
    int compared, failures;
} Audit;

typedef struct Baseline Baseline;

Baseline *baseline_read(const char *path, GError **error);
void baseline_free(Baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

/* Holds a row against the limits of `id`. An error is a fault in those limits. */
bool baseline_check(const Baseline *baseline, const char *id, const Table *table, size_t row,
                    Audit *audit, GError **error);

/* "::error title=TITLE::MESSAGE". Both annotate; the first also counts a failure. */
void audit_fail(Audit *audit, const char *title, const char *format, ...) G_GNUC_PRINTF(3, 4);
void audit_warn(const Audit *audit, const char *title, const char *format, ...) G_GNUC_PRINTF(3, 4);
