/* Writes one set of Modular's merged files: BASE.csv, BASE.txt, BASE.failures.json and BASE.pkl. */
#pragma once

#include "db/history.h"
#include "results/table.h"

/* A point of the mesh may have several results, which are adjacent in the set's `rows`. */
typedef struct {
    int64_t index; /* its mesh_idx */
    guint32 first, count;
} ModularPoint;

/* A set borrows all that it points to. */
typedef struct {
    History *history;
    const Table *table;
    const GArray *rows; /* a selection, in mesh order */
    const char *source; /* "" if there is none */
    bool sweep, build_only;

    /* These three differ from shape to shape. */
    const char *base;
    const GArray *points; /* ModularPoint: the points that have results */
    int64_t total;        /* also counts the points that a stopped run did not reach */
} ModularFileSet;

/* Makes the folder, and fails if one of the files could not be written there. */
bool modular_file_set_check(const char *base, GError **error);
/* Each file is either replaced whole or left as it was. If there is no row to write, an older
 * BASE.csv is removed. */
bool modular_file_set_write(const ModularFileSet *set, GError **error);
