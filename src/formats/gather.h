/* What goes into one set of merged files, read from the history in one pass. */
#pragma once

#include "formats/frame.h"
#include "formats/merged.h"

typedef struct {
    const MergedRequest *request;
    Frame *builds, *results; /* each begins with mesh_idx */
    GArray *failures;        /* of MergedPoint */
    int64_t valid;           /* points */
    double build_ms, run_ms; /* summed over the workers */
} Gathered;

Gathered *gather_new(const MergedRequest *request, GError **error);
void gather_free(Gathered *gathered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gathered, gather_free)

/* The table's row for one of the point's results. */
guint32 gather_row(const MergedRequest *request, const MergedPoint *point, guint32 part);
/* The point as the mesh has it, without an input_id that its results added. */
Point *gather_point(const MergedRequest *request, const MergedPoint *point);
