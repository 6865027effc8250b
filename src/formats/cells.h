/* The cells of a table of results, as people and spreadsheets write them. */
#pragma once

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
