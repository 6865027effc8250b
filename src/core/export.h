/* Saves results or tuned configs to a file, in any of the output formats. */
#pragma once

#include "base/notes.h"
#include "export/formats.h"

/* Replaces the file at `path`, or leaves it as it was after an error. NULL and "-" are standard
 * output. The request's rows may be in any order, and are written in rank order. */
bool export_save(const char *path, const OutputRequest *request, GError **error);

/* Appends to the report at `place`, and notes which file that was. `format->append` must be set. */
bool export_append(const char *place, const OutputFormat *format, const Table *table,
                   const GArray *rows, const Notes *notes, GError **error);

/* Returns the run's spec if it can still be loaded, and otherwise NULL. */
Spec *export_load_spec(History *history, const Run *run);
