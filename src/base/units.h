/* Times, sizes and shares, as people write and read them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* How many ms one `unit` is (ns, us, µs, ms, s, min, h, d, spelled out or not, in any letter
 * case), or 0 if it is no unit of time. */
double units_time_scale(const char *unit);
/* How many bytes one `unit` is (B, kB, KiB, MB, ..., and K, M, G, T as powers of 1024), or 0. */
double units_byte_scale(const char *unit);

/* "2ms", "1.5 s", "10m". A bare number is in `default_unit`. */
bool units_parse_time(const char *text, const char *default_unit, double *ms);
bool units_parse_bytes(const char *text, double *bytes);
/* "3%" and "0.03" both give 0.03. */
bool units_parse_share(const char *text, double *share);

/* Three digits in the unit that suits: "1.21 ms", "850 ns". Microseconds are "us". */
char *units_format_time(double ms);
/* "0:41", "1:02:03" */
char *units_format_clock(double seconds);
/* Three digits, or all those before the point: "27.7", "0.0123", "19500". */
char *units_format_number(double number);
char *units_format_bytes(double bytes);

/* Seconds on a clock that never jumps, and since 1970. */
double clock_now(void);
double clock_calendar(void);
