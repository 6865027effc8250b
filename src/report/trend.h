/* Prints `kbench trend`, and has the wording that its chart and kbench-tui share. */
#pragma once

#include "analysis/trend.h"
#include "report/table_writer.h"

void trend_print(FILE *out, Format format, const Trend *trend);

/* Returns a local date such as 2026-03-14. */
char *trend_format_day(double seconds);
char *trend_format_value(const Trend *trend, double value);
/* Returns the run's commit, or else text such as "run 14". */
char *trend_label(const TrendEntry *entry);
/* Returns text such as "+12% slower" for a change point. */
char *trend_describe_change(const Trend *trend, const TrendEntry *entry);
/* Returns what differs at a change point, in one line. */
char *trend_describe_causes(const TrendEntry *entry);
/* Returns text such as "24 runs, 2 changes". */
char *trend_summary(const Trend *trend, const char *separator);
