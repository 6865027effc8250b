/* Reads durations from a Chrome trace, in one pass and without holding it in memory. */
#pragma once

#include <glib.h>

/* Returns the file that `path` means: itself, or the one trace of the newest profile in that
 * folder. */
char *trace_find(const char *path, GError **error);

/* Returns the durations, as doubles in ms, of the events whose names begin with a match of `event`.
 * `per` is "run" (or NULL), "event" or "device". Only under "device" is it an error if none
 * matches. */
GArray *trace_read(const char *file, const char *event, const char *per, GError **error);
