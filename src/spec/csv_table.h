/* Reads the CSV files of --shapes and of `pool`. The header names the parameters, and each row
 * becomes a group. An empty cell leaves its parameter out. */
#pragma once

#include "spec/space.h"

bool csv_table_read_shapes(Spec *spec, Subspace *subspace, const SpecFile *file, GError **error);

/* Returns whether a column is to be read. It may change the column's flags. */
typedef bool ColumnFilter(void *context, Param *column);
/* Reads into `groups` a table that may also have a title, and columns that are no parameters. */
bool csv_table_read_columns(Spec *spec, GPtrArray *groups, const SpecFile *file,
                            ColumnFilter *wants, void *context, GError **error);
