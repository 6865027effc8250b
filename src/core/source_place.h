/* Finds where in the user's files to edit: at an error, or else in the kernel. */
#pragma once

#include "db/history.h"
#include "results/table.h"

typedef struct {
    const char *path; /* absolute and interned; NULL if there is no place */
    int line;         /* from 1; 0 if none is known */
} SourcePlace;

/* Returns the first place of an error that a compiler, Python or kbench itself names in `log`.
 * `run` has its `inputs`, and may be NULL. */
SourcePlace source_place_in_log(const char *log, const Run *run);
/* Returns what the compiler or the benchmark said of a failed result, or NULL. */
char *source_place_read_log(History *history, const Table *table, size_t row);
/* Returns the file that the run's spec names, or else its first script, or else the spec. */
SourcePlace source_place_of_kernel(History *history, const Run *run, GError **error);
