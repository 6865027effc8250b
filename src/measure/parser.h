/* Parses what one execution of a benchmark leaves behind (its output, CSV files or a trace) into
 * readings. */
#pragma once

#include "results/record.h"
#include "spec/spec.h"

typedef struct MeasureParser MeasureParser;

/* Each value of the spec's `measure` key has one of these. */
typedef struct {
    const char *name;
    /* This may be NULL. It is called for each line of output as it comes. */
    void (*take_line)(MeasureParser *parser, const char *line);
    /* Adds the attempt's readings, after it has exited with 0. An error says what was missing. */
    bool (*finish)(MeasureParser *parser, Attempt *attempt, GError **error);
    bool reads_output; /* `finish` needs all of the standard output */
    /* If a spec has no `run`, this tells the program where to write; NULL for the usual command. */
    const char *const *command;
} MeasureFormat;

extern const MeasureFormat measure_format_csv, measure_format_lines, measure_format_wall,
    measure_format_trace, measure_format_google_benchmark, measure_format_nvbench,
    measure_format_hyperfine;

enum { MEASURE_LARGEST_REPORT = 64 << 20 };

const MeasureFormat *measure_format_of(const Measure *measure);

typedef struct {
    const char *path, *name;
    int64_t earlier; /* when the trace that was already there last changed; 0 if none was */
} TraceWatch;

struct MeasureParser {
    const MeasureFormat *format;
    const Measure *measure;
    const char *dir;   /* the point's output folder */
    Reading *reading;  /* what take_line has found */
    const char *label; /* of the lines that hold the time */
    GPtrArray *named;  /* of Reading: what take_line has found for benchmarks that have names */
    char *refusal;     /* why the lines give no time that can be trusted; or NULL */
    char *unreadable;  /* a line of that label whose time cannot be read; or NULL */
    char *vague_line;  /* is labelled Time, but has none with a unit; or NULL */
    char *first_line;  /* that the regex matched */
    GStrv words;       /* of the last line that the regex matched */
    GString *output;   /* for the runner to fill, if the format reads it; else NULL */
    TraceWatch trace;
};

MeasureParser *measure_parser_new(const Measure *measure, const char *dir);
void measure_parser_free(MeasureParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeasureParser, measure_parser_free)

/* Call this before the execution, with the path where it will write a trace and the spec's name,
 * which is the default event. Both must outlive the parser. */
void measure_parser_expect_trace(MeasureParser *parser, const char *path, const char *name);

/* This is a LineFunc (see base/capture.h). */
void measure_parser_take_line(void *parser, const char *line);
/* Gives the attempt its readings and the status ok, or else no-result and the reason. A reading
 * with no samples is an input that had no usable time. */
void measure_parser_finish(MeasureParser *parser, Attempt *attempt);

/* The next three are for the formats. This one records the first reason to refuse the lines. */
void measure_parser_refuse(MeasureParser *parser, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Drops the samples past a limit, which bounds what a benchmark with much output can cost. */
void measure_add_sample(Reading *reading, double ms);
/* Returns NULL if no reading has that id. */
Reading *measure_find_reading(GPtrArray *readings, const char *input_id);

/* Checks readings that came from elsewhere. If they hold no usable time, the attempt becomes
 * no-result. */
void measure_check_readings(Attempt *attempt);

/* Deletes the CSV files of an earlier execution, which would be taken for fresh ones. */
void measure_clear_folder(const char *dir);
/* Returns whether a file is named output.csv, or output_<rank>.csv as under MPI. */
bool measure_is_csv_name(const char *name);
