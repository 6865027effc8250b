/* Durations from a Chrome trace, which is read in one pass and never held in memory. */
#pragma once

#include <glib.h>

/* The file that `path` means: itself, or the one trace of the newest profile in that folder. */
char *trace_find(const char *path, GError **error);

/* The durations, as doubles in ms, of the events whose names begin with a match of `event`.
 * `per` is "run" (or NULL), "event" or "device". Only by device is it an error if none matches. */
GArray *trace_read(const char *file, const char *event, const char *per, GError **error);
