/* What the columns of a table of results mean, from its header. */
#pragma once

#include "base/point.h"

typedef enum {
    ROLE_TIME,
    ROLE_SAMPLES,
    ROLE_STATUS,
    ROLE_ERROR,
    ROLE_SPEC, /* this and the next two are only in Modular's CSV */
    ROLE_NAME,
    ROLE_MESH_INDEX,
    ROLE_PARAM, /* from here on, a role may have many columns */
    ROLE_METRIC,
    ROLE_NONE,
} Role;

typedef struct {
    Param param; /* its name */
    Role role;
    double scale; /* ms a unit, for times and samples; 0 if the name gives no unit */
} Column;

typedef struct {
    int count;
    int at[ROLE_PARAM]; /* the column that has each role, or -1 */
    Column columns[];
} Heading;

/* Whether a row names a column of times or samples. */
bool heading_fits(char **cells, int count);
/* For a row that fits. Free it with g_free. */
Heading *heading_new(char **cells, int count, GError **error);
