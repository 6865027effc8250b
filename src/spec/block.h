/* Reads a file's own part of the space: the keys params, constants, groups, rules and derived, or a
 * table. */
#pragma once

#include "spec/reading.h"

KeyReader block_read_params, block_read_constants, block_read_groups, block_read_rules,
    block_read_derived;

/* A header of names, then a group a row. An empty cell leaves its parameter out. */
bool block_read_csv(Spec *spec, Block *block, const SpecFile *file, GError **error);
