/* Parses and formats times, sizes and percentages, and reads the clocks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the milliseconds in one `unit`, or 0 if it is no unit of time. The units are ns, us, µs,
 * ms, s, min, h and d, spelled out or not, in any letter case. */
double units_time_scale(const char *unit);
/* Returns the bytes in one `unit`, or 0 if it is no unit of size. The units are B, kB, KiB, MB and
 * so on. K, M, G and T alone are powers of 1024. */
double units_byte_scale(const char *unit);

/* Parses a time such as "2ms", "1.5 s" or "10m". A bare number is in `default_unit`. */
bool units_parse_time(const char *text, const char *default_unit, double *ms);
bool units_parse_bytes(const char *text, double *bytes);
/* "3%" and "0.03" both give 0.03. */
bool units_parse_share(const char *text, double *share);

/* Formats three digits in the unit that suits: "1.21 ms", "850 ns". Microseconds are "us". */
char *units_format_time(double ms);
/* Formats a duration as "0:41" or "1:02:03". */
char *units_format_clock(double seconds);
/* Formats three digits, or all those before the point: "27.7", "0.0123", "19500". */
char *units_format_number(double number);
char *units_format_bytes(double bytes);

/* clock_now gives seconds on a monotonic clock, and clock_calendar gives seconds since 1970. */
double clock_now(void);
double clock_calendar(void);
