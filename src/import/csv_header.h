/* Gives each column of a table of results its role. The layouts of other tools are described in
 * csv_dialects.c, and any other table is judged by its headings. */
#pragma once

#include "base/csv.h"
#include "results/record.h"

typedef enum {
    CSV_ROLE_NONE,
    CSV_ROLE_TIME,
    CSV_ROLE_SAMPLES,
    CSV_ROLE_STATUS,
    CSV_ROLE_ERROR,
    CSV_ROLE_SPEC, /* this and the next two are only in Modular's CSV */
    CSV_ROLE_NAME,
    CSV_ROLE_MESH_INDEX,
    CSV_ROLE_VERIFIED,
    CSV_ROLE_DEVICE,
    CSV_ROLE_PARAM, /* from here on, a role may have many columns */
    CSV_ROLE_PROBLEM,
    CSV_ROLE_PROBLEM_IF_VARIED, /* it is left out if all rows have one value */
    CSV_ROLE_PROBLEM_OR_METRIC, /* a metric, if it begins with a number and tells no rows apart */
    CSV_ROLE_METRIC,
    CSV_ROLE_SPARE_TIME, /* a metric, which is also the time of a row that has no other */
    CSV_ROLE_OUTCOME,
} CsvRole;

/* What one value of an outcome column means. In a list, the last has no words, and takes the rest.
 */
typedef struct {
    const char *words; /* with | between them */
    Status status;
    Verified verified;
} CsvOutcome;

typedef struct {
    const char *pattern; /* a regex for the whole heading, in any letter case */
    CsvRole role;
    CsvRole role_after; /* if it is set, the later columns that no rule matches have this role */
    const char *name;   /* for the parameter or metric, where \1 is the pattern's group; or NULL */
    const char *unit;   /* of a time whose heading has none. A metric with one is turned into ms */
    double wrong_above; /* if it is set, a greater value of this metric makes the row wrong */
    const CsvOutcome *outcomes;
} CsvRule;

typedef struct {
    const char *name;         /* recorded as FACT_IMPORTED */
    const char *signature[4]; /* headings that it must have; a | parts alternatives */
    const char *measure;      /* recorded as FACT_MEASURE */
    CsvRole role;             /* of the columns that no rule matches */
    CsvRule rules[12];        /* the first that matches a heading applies */
} CsvDialect;

/* The list ends with one that has no name. */
extern const CsvDialect csv_dialects[];

typedef struct {
    Param param; /* its name */
    CsvRole role;
    double scale;        /* ms a unit, for times and samples; 0 if the name gives no unit */
    const CsvRule *rule; /* or NULL */
} CsvColumn;

typedef struct {
    const CsvDialect *dialect; /* NULL if it is no other tool's */
    bool is_ours;              /* `show --format csv` wrote it */
    int count;
    int at[CSV_ROLE_PARAM]; /* the column that has each role, or -1 */
    CsvColumn columns[];
} CsvHeader;

/* Finds the header of a table of results, below any title or log. */
bool csv_header_find(const char *text, CsvText *table);
/* Returns the dialect whose header this is, or NULL. */
const CsvDialect *csv_header_dialect(char **cells);
/* The caller frees the result with g_free. */
CsvHeader *csv_header_new(char **cells, int count, GError **error);

/* Returns whether `text` is one of the `words`, which have | between them, in any letter case. */
bool csv_words_have(const char *words, const char *text);
