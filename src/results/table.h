/* A run's results in memory. Everything that ranks, filters or shows results reads a table.
 *
 * The stored fields of each result are a Row. Parameters and metrics differ from run to run, so
 * each is a column of its own. A parameter's column holds its distinct values once, and a 32-bit
 * index for each row, which keeps a million rows small and lets a filter test each value only once.
 * All samples share one array. A row keeps its index for good: it may be revised, but is never
 * removed. */
#pragma once

#include "base/text.h"
#include "results/record.h"
#include "results/run.h"

typedef struct {
    Param param;    /* with every flag that any row gave it */
    GArray *values; /* of Value, distinct. Index 0 is VALUE_MISSING */
    GArray *cells;  /* of guint32: an index into `values` for each row */
} ParamColumn;

typedef struct {
    const char *name; /* interned */
    GArray *cells;    /* of double; NAN where a row lacks it */
} MetricColumn;

/* One result in a table. Its strings are interned. */
typedef struct {
    RESULT_FIELDS(DECLARE_FIELD)
    bool samples_have_room; /* the space for its samples was rounded up, so that they can grow */
    guint32 first_sample, sample_count;
    guint32 layout; /* the order and the flags of its parameters: see table_point */
} Row;

/* Whether the row is a kernel's time that no reference has checked. ROW_UNCHECKED says so to users.
 */
static inline bool row_is_unchecked(const Row *row)
{
    return row->status == STATUS_OK && row->verified == VERIFIED_NO;
}
#define ROW_UNCHECKED "unchecked: no reference, or a check that could not have failed"

/* Whether the row is a kernel's time that has had only the quick check. */
static inline bool row_lacks_full_check(const Row *row)
{
    return row->status == STATUS_OK && row->verified != VERIFIED_UNKNOWN &&
           row->fully_checked != VERIFIED_YES;
}

static inline bool row_has_flag(const Row *row, const char *flag)
{
    return row->flags && text_has_word(row->flags, flag);
}

typedef struct {
    Run *run;
    GArray *rows;       /* of Row */
    GPtrArray *params;  /* of ParamColumn, in order of first use */
    GPtrArray *metrics; /* of MetricColumn, in order of first use */
    GArray *samples;    /* of double */
    uint64_t revision;  /* grows whenever a row is added or revised */
    struct TableIndex *index;
} Table;

/* Takes ownership of `run`. */
Table *table_new(Run *run);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Revises `row`, or appends a row if `row` equals table_size. */
void table_put(Table *table, size_t row, const Result *result);

/* A parameter's value, as indices into one table. A loader that meets the same few values in a
 * million rows makes each cell only once. */
typedef struct {
    guint32 param, flags;
    guint32 value; /* an index into that column's `values` */
} TableCell;

/* Adds the column and the value if they are new. */
TableCell table_make_cell(Table *table, const Binding *binding);
/* Works as table_put does, with `cells` in place of the result's point. */
void table_put_cells(Table *table, size_t row, const Result *result, const TableCell *cells,
                     int count);

static inline size_t table_size(const Table *table)
{
    return table->rows->len;
}

static inline const Row *table_row(const Table *table, size_t row)
{
    return &g_array_index(table->rows, Row, row);
}

static inline const ParamColumn *table_param(const Table *table, int param)
{
    return table->params->pdata[param];
}

static inline const MetricColumn *table_metric(const Table *table, int metric)
{
    return table->metrics->pdata[metric];
}

static inline guint32 table_cell(const Table *table, size_t row, int param)
{
    return g_array_index(table_param(table, param)->cells, guint32, row);
}

static inline Value table_value(const Table *table, size_t row, int param)
{
    return g_array_index(table_param(table, param)->values, Value, table_cell(table, row, param));
}

static inline double table_metric_value(const Table *table, size_t row, int metric)
{
    return g_array_index(table_metric(table, metric)->cells, double, row);
}

/* Returns the row's stored fields and samples as a Result, which has no point and no metrics. */
Result table_result(const Table *table, size_t row);
/* Returns the row's `sample_count` samples in ms, or NULL if it has none. */
const double *table_samples(const Table *table, size_t row);
/* Returns the cost of each of the row's executions, as in a Result, or NULL. */
const double *table_costs(const Table *table, size_t row, size_t *count);
/* Returns the row's point, with its parameters in their original order. */
Point *table_point(const Table *table, size_t row);

/* These return -1 if there is none of that name. */
int table_find_param(const Table *table, const char *name);
int table_find_metric(const Table *table, const char *name);
/* Returns VALUE_MISSING if the row, or the table, has no such parameter. */
Value table_value_named(const Table *table, size_t row, const char *name);
