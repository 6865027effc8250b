/* What is known so far of a mesh that may be too large ever to list: its first points, and its
 * count. Both are made in slices. */
#pragma once

#include "mesh/census.h"
#include "mesh/filter.h"
#include "ui/source.h"
#include "ui/stock.h"

/* The most points that are kept. */
enum { SURVEY_LIMIT = 100000 };

typedef struct {
    const Source *source;
    GStrv terms;
    Mesh *mesh;
    Split *split;
    Filter *filter;

    GPtrArray *points;  /* of Point */
    MeshCursor *cursor; /* NULL once there are no more */
    Census *census;
    Stock *stock;

    MeshCount *count;
    MeshStep counted;  /* MESH_BUSY also if the count was given up */
    double count_time; /* seconds left for it */
    char *error;       /* from a rule or a derived value; or NULL */
} Survey;

/* Free it before `source` is read again. */
Survey *survey_new(const Source *source, GStrv terms, GError **error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* A slice of listing `wanted` points, or else of counting. False if there was nothing to do. */
bool survey_step(Survey *survey, size_t wanted);
/* Counts the cached builds anew. */
void survey_restock(Survey *survey);
bool survey_is_counting(const Survey *survey);
/* Gives up the count, or takes it up again with no limit on its time. */
void survey_toggle_count(Survey *survey);
