/* The merged files of Modular's kbench: BASE.csv, .txt, .failures.json and .pkl. */
#pragma once

#include "compat/modular/dataframe.h"
#include "db/history.h"
#include "results/table.h"

/* A point of the mesh, and its results. */
typedef struct {
    int64_t index;        /* its mesh_idx */
    guint32 first, count; /* a stretch of the request's `rows` */
} ModularPoint;

/* All is lent. */
typedef struct {
    History *history;
    const Table *table;
    const GArray *rows; /* a selection, in mesh order */
    const char *source; /* "" if there is none */
    bool sweep, build_only;

    /* These three differ from shape to shape. */
    const char *base;
    const GArray *points; /* of ModularPoint: those that have results */
    int64_t total;        /* with those that a stopped run did not reach */
} ModularOutput;

/* Makes the folder, and fails if one of the files could not be written there. */
bool modular_output_check(const char *base, GError **error);
/* Each file is whole or as it was. With no row to write, an older BASE.csv is removed. */
bool modular_output_write(const ModularOutput *request, GError **error);

/* What goes into one set of merged files, read from the history in one pass. */

typedef struct {
    const ModularOutput *request;
    DataFrame *builds, *results; /* each begins with mesh_idx */
    GArray *failures;            /* of ModularPoint */
    int64_t valid;               /* points */
    double build_ms, run_ms;     /* summed over the workers */
} Gathered;

Gathered *gather_new(const ModularOutput *request, GError **error);
void gather_free(Gathered *gathered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gathered, gather_free)

/* The table's row for one of the point's results. */
guint32 gather_row(const ModularOutput *request, const ModularPoint *point, guint32 part);
/* The point as the mesh has it, without an input_id that its results added. */
Point *gather_point(const ModularOutput *request, const ModularPoint *point);
