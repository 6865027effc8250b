/* Reads the CSV files of --shapes and of `pool`. The header names the parameters, and each row
 * becomes a group. An empty cell leaves its parameter out. */
#pragma once

#include "base/csv.h"
#include "spec/space.h"

/* Finds where a file's table begins, below any title. */
bool csv_table_find(const Spec *spec, const SpecFile *file, CsvText *table, GError **error);

/* Returns whether a column is to be read. It may change the column's flags. A heading that differs
 * from one of the spec's names only in letter case or by a unit has been given that name. */
typedef bool ColumnFilter(void *context, Param *column);

/* Adds a group to `groups` for each row. */
bool csv_table_read(Spec *spec, GPtrArray *groups, const char *path, CsvText table,
                    ColumnFilter *wants, void *context, GError **error);

/* Returns a copy of a list of groups without repeats. Each axis must have one value. */
GPtrArray *csv_table_distinct(const GPtrArray *rows);
