/* Results made elsewhere, read into a table. The format is found from the content. */
#pragma once

#include "base/json_read.h"
#include "results/table.h"

/* A file, unpacked and decoded. All is lent. */
typedef struct {
    const char *text;    /* UTF-8, with LF line ends */
    json_object *json;   /* NULL unless all of the text is one JSON value */
    bool starts_as_json; /* even if it is damaged or unfinished */
} ImportSource;

/* One format. The list is in import.c, and the first that recognises a file reads it. */
typedef struct {
    const char *name; /* recorded as FACT_IMPORTED */
    bool (*recognises)(const ImportSource *source);
    /* Appends to an empty table, and may set the facts, name, stem, times, split and objective of
     * its run. The caller counts the results, and puts the file's name before an error. */
    bool (*read)(const ImportSource *source, Table *table, GError **error);
} Importer;

extern const Importer importer_csv, importer_google_benchmark, importer_hyperfine,
    importer_kbench_json, importer_kbench_jsonl, importer_kernel_tuner, importer_nvbench,
    importer_t4, importer_xla;

#define FACT_IMPORTED "imported"
#define FACT_ASSUMED "assumed" /* what the file left open, for the user to be told */

/* By its suffix alone. It only chooses between error messages, never between formats. */
bool import_is_named_like_results(const char *path);

/* The file as a run that is in no history. It may be gzipped. If `digest` is not NULL it gets the
 * SHA-256 of the decoded text, to be freed. If it is, the file may be a history, which gives its
 * newest run. */
Table *import_file(const char *path, char **digest, GError **error);

/* A status as we or other tools spell it: build-failed, compile_failed, CompilationFailedConfig. */
bool import_parse_status(const char *spelling, Status *status);
/* Appends a result at the next position. One that is ok without a usable time becomes no-result,
 * and only one that is ok keeps its time. Note that a zeroed `stage` means finalist. */
void import_put(Table *table, Result result);
/* What import_put does to a result, for one that revises a row. */
void import_normalise(Result *result, size_t position);
/* As import_put, with `cells` in place of the result's point. */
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
/* Passes over NAN. */
void import_row_measure(ImportRow *row, const char *name, double value);
void import_row_fail(ImportRow *row, Status status, const char *cause);
/* A time that is negative or not finite makes it a no-result. */
void import_row_add_sample(ImportRow *row, double ms);
/* From a list that may be absent, of times of `scale` ms each. */
bool import_row_add_samples(ImportRow *row, json_object *object, const char *key, double scale,
                            GError **error);
/* Without a time of its own it gets its samples' median. */
void import_row_put(const ImportRow *row, Table *table);

/* Fills `entry` from one object of a list. */
typedef bool ImportRowReader(ImportRow *row, json_object *item, void *context, GError **error);
/* Appends a result for each object of the list `key`. */
bool import_rows(Table *table, json_object *object, const char *key, ImportRowReader *read,
                 void *context, GError **error);

/* A tuner's parameters are all config. NULL or "time" ranks by time. */
void import_rank_as_tuning(Table *table, const char *objective);
/* A benchmark's parameters are all problem, so nothing is ranked. */
void import_leave_unranked(Table *table);
/* Names the run and its points, unless `name` is NULL or empty. */
void import_set_name(Table *table, const char *name);
/* When the run began, unless `started` is 0. */
void import_set_date(Table *table, double started);
