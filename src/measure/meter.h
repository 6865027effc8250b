/* Parses what one execution of a benchmark leaves behind (its output, CSV files or a trace) into
 * readings. */
#pragma once

#include "results/record.h"
#include "spec/spec.h"

typedef struct Meter Meter;

/* Each value of the spec's `measure` key has one of these. */
typedef struct {
    const char *name;
    /* This may be NULL. It is called for each line of output as it comes. */
    void (*take_line)(Meter *meter, const char *line);
    /* Adds the attempt's readings, after it has exited with 0. An error says what was missing. */
    bool (*finish)(Meter *meter, Attempt *attempt, GError **error);
} Reader;

extern const Reader reader_csv, reader_lines, reader_wall, reader_trace;

const Reader *reader_for(const Measure *measure);

typedef struct {
    const char *path, *name;
    int64_t earlier; /* when the trace that was already there last changed; 0 if none was */
} TraceWatch;

struct Meter {
    const Reader *reader;
    const Measure *measure;
    const char *dir;   /* the point's output folder */
    Reading *reading;  /* what take_line has found */
    const char *label; /* of the lines that hold the time */
    TraceWatch trace;
};

Meter *meter_new(const Measure *measure, const char *dir);
void meter_free(Meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meter, meter_free)

/* Call this before the execution, with the path where it will write a trace and the spec's name,
 * which is the default event. Both must outlive the parser. */
void meter_expect_trace(Meter *meter, const char *path, const char *name);

/* This is a LineFunc (see base/capture.h). */
void meter_take_line(void *meter, const char *line);
/* Gives the attempt its readings and the status ok, or else no-result and the reason. A reading
 * with no samples is an input that had no usable time. */
void meter_finish(Meter *meter, Attempt *attempt);

/* Checks readings that came from elsewhere. If they hold no usable time, the attempt becomes
 * no-result. */
void meter_check_readings(Attempt *attempt);

/* Deletes the CSV files of an earlier execution, which would be taken for fresh ones. */
void meter_clear_folder(const char *dir);
/* Returns whether a file is named output.csv, or output_<rank>.csv as under MPI. */
bool meter_is_report(const char *name);
