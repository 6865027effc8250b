/* The `custom` key: ready-made kernels, each of which is one more config of every problem. */
#pragma once

#include "spec/problem.h"
#include "spec/space.h"

typedef struct {
    const char *name; /* the file's stem, interned: the value of PARAM_CUSTOM */
    char *path;       /* absolute */
    char *where;      /* of the entry that led to it */
    bool named;       /* and not only matched by a pattern */
    GStrv rules;      /* of its header, each passing at the points of other kernels; or NULL */
} Custom;

/* Adds the custom kernels' points to the space, and drops the kernels that do not fit. */
bool custom_add_points(Spec *spec, GError **error);

/* Returns the spec's custom kernel at `index`, or NULL past the last. */
const Custom *custom_at(const Spec *spec, unsigned index);
/* Returns the file of the point's custom kernel, or `usual` if it has none. */
const char *custom_source(const Spec *spec, const Point *point, const char *usual);
/* Returns a copy of the point without the name of its custom kernel. */
Point *custom_strip(const Spec *spec, const Point *point);
