/* A filter that keeps certain points of a mesh, and no others. */
#pragma once

#include <glib.h>

/* Its terms. `points` is of Point, and not empty. */
GStrv pinpoint_terms(const GPtrArray *points);
