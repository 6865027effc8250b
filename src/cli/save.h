/* Writes some of a run's results to a file. */
#pragma once

#include "db/history.h"
#include "export/config.h"

/* Sets `*spec` to the run's own, if `format` (may be NULL) needs it and it can be had. For a moment
 * it changes the working folder. */
bool save_find_spec(History *history, const Run *run, const char *format, Spec **spec,
                    GError **error);

/* The request's format may also be t4 or one that every command has, and these take any rows. The
 * rows may be in any order. The caller frees `*note`, which may stay NULL. */
bool save_results(const char *path, ConfigExportRequest request, char **note, GError **error);
