/* Reads a time from a line of a benchmark's output. A time is read whole or not at all. */
#pragma once

#include <stdbool.h>

/* Reads the number at the start of `text`. `*end` is `text` if there is none, or if its meaning
 * depends on the locale or it goes on, as in 3,200 or 1,5 or 12:30. */
double line_read_number(const char *text, const char **end);

/* Reads a time with its unit at the start of `text`, in ms: "1.5 ms", "1m 30s", "1.5 ± 0.1 us".
 * `*end` is `text` if there is none. */
double line_read_time(const char *text, const char **end);

/* Returns whether `text` begins with some time, which line_read_time may be unable to read. */
bool line_looks_like_time(const char *text);

/* Returns the ms in a unit, or 0. A single letter other than s is more often millions or a
 * dimension, so it is no unit here. */
double line_time_scale(const char *unit);
