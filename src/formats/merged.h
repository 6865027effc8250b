/* The merged files of Modular's kbench: BASE.csv, .txt, .failures.json and .pkl. */
#pragma once

#include "db/history.h"
#include "results/table.h"

/* A point of the mesh, and its results. */
typedef struct {
    int64_t index;        /* its mesh_idx */
    guint32 first, count; /* a stretch of the request's `rows` */
} MergedPoint;

/* All is lent. */
typedef struct {
    History *history;
    const Table *table;
    const GArray *rows; /* a selection, in mesh order */
    const char *source; /* "" if there is none */
    bool sweep, build_only;

    /* These three differ from shape to shape. */
    const char *base;
    const GArray *points; /* of MergedPoint: those that have results */
    int64_t total;        /* with those that a stopped run did not reach */
} MergedRequest;

/* Makes the folder, and fails if one of the files could not be written there. */
bool merged_check(const char *base, GError **error);
/* Each file is whole or as it was. With no row to write, an older BASE.csv is removed. */
bool merged_write(const MergedRequest *request, GError **error);
