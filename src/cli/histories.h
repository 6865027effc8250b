/* `kbench import` of other histories. */
#pragma once

#include "cli/options.h"

/* Whether it is a regular file that begins as SQLite's do. */
bool histories_is_one(const char *path);
/* Imports every run of every operand, and says what became of each. */
bool histories_import(const Options *options, GError **error);
