/* The cells of a table of results, as people and spreadsheets write them. */
#pragma once

#include "base/point.h"
#include "base/value.h"

/* Whether it stands for no number: blank, N/A, a dash. */
bool cell_is_blank(const char *cell);
/* The decimal mark that a number shows: '.' or ',', '?' for one like 1,234, or else 0. */
char cell_decimal_mark(const char *cell);
/* `mark` is the file's decimal mark. The other one may only group digits before it. */
bool cell_number(const char *cell, char mark, double *number);
/* As cell_number, with an optional unit. A bare number is in units of `scale` ms, unless that is 0.
 */
bool cell_time(const char *cell, char mark, double scale, double *ms);
/* A parameter's value; VALUE_MISSING for an empty cell. */
Value cell_value(const char *cell, char mark);

/* What the columns of a table of results mean, from its header. */

typedef enum {
    CSV_ROLE_TIME,
    CSV_ROLE_SAMPLES,
    CSV_ROLE_STATUS,
    CSV_ROLE_ERROR,
    CSV_ROLE_SPEC, /* this and the next two are only in Modular's CSV */
    CSV_ROLE_NAME,
    CSV_ROLE_MESH_INDEX,
    CSV_ROLE_PARAM, /* from here on, a role may have many columns */
    CSV_ROLE_METRIC,
    CSV_ROLE_NONE,
} CsvRole;

typedef struct {
    Param param; /* its name */
    CsvRole role;
    double scale; /* ms a unit, for times and samples; 0 if the name gives no unit */
} CsvColumn;

typedef struct {
    int count;
    int at[CSV_ROLE_PARAM]; /* the column that has each role, or -1 */
    CsvColumn columns[];
} CsvHeader;

/* Whether a row names a column of times or samples. */
bool csv_header_fits(char **cells, int count);
/* For a row that fits. Free it with g_free. */
CsvHeader *csv_header_new(char **cells, int count, GError **error);
