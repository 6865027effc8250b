/* Reads a file's own part of the space: the keys params, constants, groups, rules and derived, or a
 * table. */
#pragma once

#include "spec/reader.h"

KeyReader block_read_params, block_read_constants, block_read_groups, block_read_rules,
    block_read_derived;

/* A header of names, then a group a row. An empty cell leaves its parameter out. */
bool block_read_csv(Spec *spec, Block *block, const SpecFile *file, GError **error);

/* Whether a column is read. It may change the column's flags. */
typedef bool ColumnFilter(void *context, Param *column);
/* As block_read_csv, into `groups`, for a table that may also have a title and other columns. */
bool block_read_columns(Spec *spec, GPtrArray *groups, const SpecFile *file, ColumnFilter *wants,
                        void *context, GError **error);
