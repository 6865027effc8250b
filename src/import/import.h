/* Reads results that were made elsewhere into a table. The format is found from the content. */
#pragma once

#include "base/json_read.h"
#include "results/table.h"

/* This is a file after it is unpacked and decoded. It is valid only during the call. */
typedef struct {
    const char *text;    /* UTF-8, with LF line ends */
    json_object *json;   /* NULL unless all of the text is one JSON value */
    bool starts_as_json; /* even if it is damaged or unfinished */
    const char *path;    /* for the files that lie beside it */
} ImportSource;

/* An Importer reads one format. The list is in import.c, and the first that recognises a file reads
 * it. */
typedef struct {
    const char *name; /* recorded as FACT_IMPORTED, unless `read` sets that */
    bool (*recognises)(const ImportSource *source);
    /* Appends to an empty table, and may set the facts, name, stem, times, split and objective of
     * its run. The caller counts the results, and puts the file's name before an error. */
    bool (*read)(const ImportSource *source, Table *table, GError **error);
    bool repeats_itself; /* on a stream, each JSON document replaces the one before it */
} Importer;

extern const Importer importer_csv, importer_google_benchmark, importer_hyperfine,
    importer_kbench_json, importer_kbench_jsonl, importer_kernel_tuner, importer_ktt, importer_ncu,
    importer_nvbench, importer_t4, importer_tunableop, importer_xla;

#define FACT_IMPORTED "imported"
#define FACT_ASSUMED "assumed" /* what the file left open, for the user to be told */

/* Judges by the suffix alone. This only chooses between error messages, never between formats. */
bool import_is_named_like_results(const char *path);

/* Reads the file, which may be gzipped, as a run that is in no history. If `digest` is not NULL, it
 * gets the SHA-256 of the decoded text, which the caller frees. If it is NULL, the file may also be
 * a history, whose newest run is read. */
Table *import_file(const char *path, char **digest, GError **error);

/* Reads decoded text that must be in the format of that name. It may lie among other output. */
Table *import_text(const char *text, const char *path, const char *format, GError **error);

/* The rest of this header is for the importers.
 *
 * This parses a status as we or other tools spell it: build-failed, compile_failed,
 * CompilationFailedConfig. */
bool import_parse_status(const char *spelling, Status *status);
/* Appends a result at the next position. One that is ok without a usable time becomes no-result,
 * and only one that is ok keeps its time. Note that a zeroed `stage` means finalist. */
void import_put(Table *table, Result result);
/* Corrects a result as import_put does, for an importer that replaces a row. */
void import_normalise(Result *result, size_t position);
/* Works like import_put, with `cells` in place of the result's point. */
void import_put_cells(Table *table, Result result, const TableCell *cells, int count);

/* An ImportRow collects one result of a JSON format. */
typedef struct {
    Result result; /* ok and measured at first, with no time; the arrays below are added to it */
    GArray *bindings, *samples, *metrics;
} ImportRow;

ImportRow *import_row_new(void);
void import_row_free(ImportRow *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImportRow, import_row_free)

bool import_row_has(const ImportRow *row, const char *name);
/* A name that is taken gets underscores after it, so that no value is lost. */
void import_row_bind(ImportRow *row, const char *name, Value value);
/* Adds a metric, unless it is NAN. */
void import_row_measure(ImportRow *row, const char *name, double value);
void import_row_fail(ImportRow *row, Status status, const char *cause);
/* A time that is negative or not finite makes the row a no-result. */
void import_row_add_sample(ImportRow *row, double ms);
/* Adds the samples of the list `key`, which may be absent. Its unit is `scale` ms. */
bool import_row_add_samples(ImportRow *row, json_object *object, const char *key, double scale,
                            GError **error);
/* Appends the row to the table. A row without a time of its own gets the median of its samples. */
void import_row_put(const ImportRow *row, Table *table);

/* Fills `row` from one object of a list. */
typedef bool ImportRowReader(ImportRow *row, json_object *item, void *context, GError **error);
/* Appends a result for each object of the list `key`. */
bool import_rows(Table *table, json_object *object, const char *key, ImportRowReader *read,
                 void *context, GError **error);

/* Makes all parameters config, as a tuner's are. An `objective` of NULL or "time" ranks by time. */
void import_rank_as_tuning(Table *table, const char *objective);
/* Makes all parameters the problem, as a benchmark's are, so that nothing is ranked. */
void import_leave_unranked(Table *table);
/* Makes the problem those of the NULL-terminated `names` that are parameters. */
void import_set_problem(Table *table, const char *const *names);
/* Records the device models that the results name, each once. */
void import_note_devices(Table *table);
/* Names the run and its points, unless `name` is NULL or empty. */
void import_set_name(Table *table, const char *name);
/* Sets when the run began, unless `started` is 0. */
void import_set_date(Table *table, double started);
