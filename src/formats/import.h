/* Results made elsewhere, read into a table. The format is found from the content. */
#pragma once

#include "results/table.h"

struct json_object;

/* A file, unpacked and decoded. All is lent. */
typedef struct {
    const char *text;         /* UTF-8, with LF line ends */
    struct json_object *json; /* NULL unless all of the text is one JSON value */
    bool starts_as_json;      /* even if it is damaged or unfinished */
} ImportSource;

/* One format. The list is in import.c, and the first that recognises a file reads it. */
typedef struct {
    const char *name; /* recorded as FACT_IMPORTED */
    bool (*recognises)(const ImportSource *source);
    /* Appends to an empty table, and may set the facts, name, stem, times, split and objective of
     * its run. The caller counts the results, and puts the file's name before an error. */
    bool (*read)(const ImportSource *source, Table *table, GError **error);
} Importer;

extern const Importer importer_csv;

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
void import_settle(Result *result, size_t position);
/* As import_put, with `cells` in place of the result's point. */
void import_put_cells(Table *table, Result result, const TableCell *cells, int count);
