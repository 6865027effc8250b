/* The one table of output formats. It serves `run`, `show`, `best`, the shell's completion and the
 * export dialog of kbench-tui. A new format is a writer, and a line in formats.c. */
#pragma once

#include <stdio.h>

#include "db/history.h"
#include "export/config.h"
#include "report/table_writer.h"

typedef struct OutputFormat OutputFormat;

/* A request borrows all that it points to. */
typedef struct {
    const OutputFormat *format;
    const Ranking *ranking;
    const GArray *rows; /* a selection, in rank order */
    History *history;   /* holds the logs and exit statuses; the dialog's formats do not use it */
    bool logs;          /* also write commands and logs; the format must have OUTPUT_HAS_LOGS */
    ConfigExportRequest configs; /* for a format that exports tuned configs */
} OutputRequest;

typedef enum {
    OUTPUT_IN_SHOW = 1 << 0,   /* `run`, `resume` and `show` take it as --format */
    OUTPUT_IN_BEST = 1 << 1,   /* `best` takes it as --format */
    OUTPUT_IN_DIALOG = 1 << 2, /* kbench-tui offers it */
    OUTPUT_HAS_LOGS = 1 << 3,
    OUTPUT_NEEDS_TEMPLATE = 1 << 4,
    OUTPUT_IS_FOREIGN = 1 << 5, /* it is another tool's format for results */
} OutputFlags;

struct OutputFormat {
    const char *name, *extension, *description;
    unsigned flags;
    Format layout; /* the syntax of a format for results */
    bool (*write)(FILE *out, const OutputRequest *request, GError **error);
    /* Only a format that exports tuned configs has this. It needs one row for each problem. */
    const ConfigFormat *config;
    /* If this is set, -o names a report that grows, not a file to replace. It returns the path of
     * the file that it appended to. */
    char *(*append)(const char *place, const Table *table, const GArray *rows, GError **error);
};

/* The last entry has no name. */
extern const OutputFormat output_formats[];

/* Finds a format that has the flag `where`, in any letter case. A NULL name means a table. */
const OutputFormat *output_format_find(const char *name, OutputFlags where);
/* Lists the names of the formats that have the flag `where`. */
GStrv output_format_names(OutputFlags where);

/* These look up the options of `show` and of `best`. Their errors list the valid formats. */
const OutputFormat *output_format_for_show(const char *name, bool logs, GError **error);
const OutputFormat *output_format_for_best(const char *name, bool has_template, GError **error);
