#include "db/results.h"

#include "db/encode.h"
#include "db/private.h"
#include "results/speedup.h"

RowReader *row_reader_new(int64_t run)
{
    RowReader *reader = g_new0(RowReader, 1);
    reader->run = run;
    reader->metric_names = g_ptr_array_new();
    reader->samples = g_array_new(false, false, sizeof(double));
    reader->costs = g_array_new(false, false, sizeof(double));
    reader->metrics = metrics_new();
    reader->ids = g_array_new(false, false, sizeof(guint32));
    return reader;
}

void row_reader_free(RowReader *reader)
{
    g_ptr_array_unref(reader->metric_names);
    g_array_unref(reader->samples);
    g_array_unref(reader->costs);
    g_array_unref(reader->metrics);
    g_array_unref(reader->ids);
    g_free(reader);
}

static bool read_ids(RowReader *reader, const char *at)
{
    int count = 0;
    reader->highest_id = 0;
    for (guint32 id; decode_next_id(&at, &id); count++) {
        if (!id)
            return false;
        if ((guint)count == reader->ids->len)
            g_array_set_size(reader->ids, count + 1);
        g_array_index(reader->ids, guint32, count) = id;
        reader->highest_id = MAX(reader->highest_id, id);
    }
    reader->id_count = count;
    return !*at;
}

static bool read_metrics(RowReader *reader, Sql *sql, const char *at)
{
    GPtrArray *names = reader->metric_names;
    g_array_set_size(reader->metrics, 0);
    for (guint32 id; decode_next_id(&at, &id);) {
        if (id > names->len)
            metric_names_read(sql, reader->run, names);
        Metric metric;
        if (!id || id > names->len || !decode_next_number(&at, &metric.value))
            return false;
        metric.name = names->pdata[id - 1];
        g_array_append_val(reader->metrics, metric);
    }
    return !*at;
}

static bool fail_row(Sql *sql)
{
    sql_fail_damaged(sql, "a result cannot be read");
    return false;
}

/* Returns false if the column holds a name that the field's type lacks. It is always inlined, so
 * that the switch is resolved at compile time. */
__attribute__((always_inline)) static inline bool read_field(sqlite3_stmt *row, int column,
                                                             FieldType type, void *field)
{
    switch (type) {
    case FIELD_NUMBER:
        *(double *)field = column_number(row, column);
        break;
    case FIELD_INTEGER:
        *(int64_t *)field = sqlite3_column_int64(row, column);
        break;
    case FIELD_TEXT:
    case FIELD_WORDS:
        *(const char **)field = column_text(row, column);
        break;
    case FIELD_STATUS:
        return status_parse(column_word(row, column), field);
    case FIELD_STAGE:
        return stage_parse(column_word(row, column), field);
    case FIELD_VERIFIED:
        *(Verified *)field = decode_verified(row, column);
        break;
    }
    return true;
}

static bool read_fields(sqlite3_stmt *row, Result *result)
{
    bool valid = true;
#define READ_FIELD(name, c_type, type)                                                             \
    valid &= read_field(row, ROW_FIELD_##name, type, &result->name);
    RESULT_FIELDS(READ_FIELD)
    return valid;
}

bool row_read(RowReader *reader, Sql *sql, sqlite3_stmt *row, Result *result)
{
    g_array_set_size(reader->samples, 0);
    g_array_set_size(reader->costs, 0);
    if (!read_fields(row, result) || !read_ids(reader, column_word(row, ROW_POINT)) ||
        !read_metrics(reader, sql, column_word(row, ROW_METRICS)) ||
        !decode_numbers(column_text(row, ROW_COSTS), reader->costs) ||
        !decode_numbers(column_text(row, ROW_SAMPLES), reader->samples))
        return fail_row(sql);
    result->samples = (const double *)reader->samples->data;
    result->sample_count = (int)reader->samples->len;
    result->costs = (const double *)reader->costs->data;
    result->cost_count = (int)reader->costs->len;
    result->metrics = (const Metric *)reader->metrics->data;
    result->metric_count = (int)reader->metrics->len;
    return true;
}

bool row_check_ids(const RowReader *reader, Sql *sql, guint32 known)
{
    return reader->highest_id <= known || fail_row(sql);
}

/* A TableLoader reads a run in batches. New results are those past the end of its table. Revised
 * ones are found by their change number, which is distinct within a run, so a batch may end at any
 * row. */

struct TableLoader {
    History *history;
    int64_t run;
    Table *table;
    int64_t change; /* the table has every revision of its rows up to this one */
    GArray *cells;  /* of TableCell: binding 1 is at index 0 */
    GArray *point;  /* of TableCell: the point of the row that is being read */
    RowReader *reader;
    uint64_t derived; /* the table's revision when its speedups were last derived */
};

#define SELECT_RESULTS "SELECT " ROW_COLUMNS ", change FROM results "
enum { CHANGE = ROW_COLUMN_COUNT };

TableLoader *table_loader_new(History *history, int64_t run, GError **error)
{
    Run *found = history_get_run(history, run, error);
    if (!found)
        return NULL;
    TableLoader *loader = g_new0(TableLoader, 1);
    loader->history = history;
    loader->run = run;
    loader->table = table_new(found);
    loader->cells = g_array_new(false, false, sizeof(TableCell));
    loader->point = g_array_new(false, false, sizeof(TableCell));
    loader->reader = row_reader_new(run);
    return loader;
}

void table_loader_free(TableLoader *loader)
{
    if (!loader)
        return;
    table_free(loader->table);
    g_array_unref(loader->cells);
    g_array_unref(loader->point);
    row_reader_free(loader->reader);
    g_free(loader);
}

Table *table_loader_table(TableLoader *loader)
{
    return loader->table;
}

/* Reads the bindings up to `last` and no further, since a run may have a million of them and a
 * batch must stay short. */
static void read_cells(TableLoader *loader, Sql *sql, guint32 last)
{
    g_autoptr(GArray) bindings = g_array_new(false, false, sizeof(Binding));
    bindings_read(sql, loader->run, loader->cells->len, last, bindings);
    for (guint i = 0; i < bindings->len; i++) {
        TableCell cell = table_make_cell(loader->table, &g_array_index(bindings, Binding, i));
        g_array_append_val(loader->cells, cell);
    }
}

static void put_row(TableLoader *loader, Sql *sql, sqlite3_stmt *row, size_t seq)
{
    RowReader *reader = loader->reader;
    Result result = {0};
    if (!row_read(reader, sql, row, &result))
        return;
    if (reader->highest_id > loader->cells->len)
        read_cells(loader, sql, reader->highest_id);
    if (!row_check_ids(reader, sql, loader->cells->len))
        return;
    if (loader->point->len < reader->ids->len)
        g_array_set_size(loader->point, reader->ids->len);
    TableCell *point = (TableCell *)loader->point->data;
    for (int i = 0; i < reader->id_count; i++)
        point[i] =
            g_array_index(loader->cells, TableCell, g_array_index(reader->ids, guint32, i) - 1);
    table_put_cells(loader->table, seq, &result, point, reader->id_count);
}

/* The next two functions subtract the rows that they read from `*limit`, and return whether more
 * are left. */

static bool read_revised(TableLoader *loader, Sql *sql, size_t *limit)
{
    sqlite3_stmt *row =
        sql_query(sql,
                  SELECT_RESULTS "INDEXED BY results_revised WHERE run = ? AND "
                                 "change > ? AND seq BETWEEN 0 AND ? ORDER BY change",
                  value_int(loader->run), value_int(loader->change),
                  value_int((int64_t)table_size(loader->table) - 1));
    for (; sql_next(sql, row); --*limit) {
        if (!*limit)
            return true;
        size_t seq = sqlite3_column_int64(row, ROW_SEQ);
        if (seq < table_size(loader->table))
            put_row(loader, sql, row, seq);
        if (!sql->error)
            loader->change = sqlite3_column_int64(row, CHANGE);
    }
    return false;
}

static bool read_new(TableLoader *loader, Sql *sql, size_t *limit)
{
    sqlite3_stmt *row =
        sql_query(sql, SELECT_RESULTS "WHERE run = ? AND seq >= ? ORDER BY seq",
                  value_int(loader->run), value_int((int64_t)table_size(loader->table)));
    for (; sql_next(sql, row); --*limit) {
        if (!*limit)
            return true;
        size_t seq = table_size(loader->table);
        if (sqlite3_column_int64(row, ROW_SEQ) == (int64_t)seq)
            put_row(loader, sql, row, seq);
        else
            sql_fail_damaged(sql, "a result is missing");
    }
    return false;
}

/* A live run is read many times a second, and has nearly all its inputs after its first result. */
static void read_inputs(const TableLoader *loader, Sql *sql, Run *run)
{
    const Run *before = loader->table->run;
    bool is_known =
        run_state_is_live(run->state) && before->results && g_hash_table_size(before->inputs);
    g_hash_table_unref(run->inputs);
    run->inputs = is_known ? g_hash_table_ref(before->inputs) : inputs_read(sql, run->id);
}

bool table_loader_update(TableLoader *loader, size_t limit, bool *more, GError **error)
{
    Sql *sql = history_begin(loader->history, SQL_READ);
    int64_t change;
    Run *run = runs_read(sql, loader->run, &change);
    *more = table_size(loader->table) && read_revised(loader, sql, &limit);
    if (!*more && !sql->error) {
        loader->change = change;
        *more = read_new(loader, sql, &limit);
    }
    if (run && !*more)
        read_inputs(loader, sql, run);
    sql_close(sql);
    if (run) {
        runs_check_alive(loader->history, run, change);
        run_free(loader->table->run);
        loader->table->run = run;
    }
    if (!*more && loader->derived != loader->table->revision) {
        speedup_derive(loader->table);
        loader->derived = loader->table->revision;
    }
    return sql_check(sql, error);
}

Table *history_load_table(History *history, int64_t run, GError **error)
{
    g_autoptr(TableLoader) loader = table_loader_new(history, run, error);
    bool more;
    if (!loader || !table_loader_update(loader, SIZE_MAX, &more, error))
        return NULL;
    return g_steal_pointer(&loader->table);
}

/* A result's identity, and its row in the run where it was found. */
typedef struct {
    int64_t key, occurrence, part, seq;
} ResultKey;

/* No index leads from a point to its results. Runs of one spec store their results in much the same
 * order, so looking near the same row nearly always avoids a scan of the whole run. */
enum { NEARBY = 1000 };

static bool find_step(Sql *sql, int64_t run, const ResultKey *sought, int64_t reach, GArray *steps)
{
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT status, time_ms FROM results WHERE run = ? AND seq BETWEEN ? AND ? "
                  "AND point_key = ? AND occurrence = ? AND part = ?",
                  value_int(run), value_int(sought->seq - reach), value_int(sought->seq + reach),
                  value_int(sought->key), value_int(sought->occurrence), value_int(sought->part));
    if (!sql_next(sql, row))
        return false;
    TrendStep step = {.run = run, .time_ms = column_number(row, 1)};
    if (!status_parse(column_word(row, 0), &step.status))
        sql_fail_damaged(sql, "a result cannot be read");
    g_array_prepend_val(steps, step);
    return true;
}

GArray *history_get_trend(History *history, int64_t run, size_t row, int most, GError **error)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(TrendStep));
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *each =
        sql_query(sql,
                  "SELECT runs.id, point_key, occurrence, part FROM results, runs WHERE run = ?1 "
                  "AND seq = ?2 "
                  "AND runs.id <= ?1 AND name = (SELECT name FROM runs WHERE id = ?1) "
                  "AND (runs.id = ?1 OR " SQL_IS_LISTED ") "
                  "ORDER BY runs.id DESC LIMIT ?3",
                  value_int(run), value_int((int64_t)row), value_int(most));
    while (sql_next(sql, each)) {
        int64_t earlier = sqlite3_column_int64(each, 0);
        ResultKey sought = {sqlite3_column_int64(each, 1), sqlite3_column_int64(each, 2),
                            sqlite3_column_int64(each, 3), (int64_t)row};
        if (!find_step(sql, earlier, &sought, NEARBY, steps))
            find_step(sql, earlier, &sought, G_MAXUINT32, steps);
    }
    return sql_end(sql, error) ? g_steal_pointer(&steps) : NULL;
}

/* Older runs are not read once the newer ones hold so many times. */
enum { ENOUGH_TIMES = 100000 };

GHashTable *history_last_times(History *history, const char *name, GError **error)
{
    g_autoptr(GHashTable) times =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT point_key, time_ms, status = 'ok' FROM results WHERE status <> 'skipped' AND run "
        "IN (SELECT id FROM (SELECT id, sum(ok) OVER (ORDER BY id DESC) - ok AS newer FROM runs "
        "WHERE name = ? AND state = 'done' AND ok > 0 AND " SQL_IS_LISTED
        ") WHERE newer < ?) ORDER BY run, seq",
        sql_text(name), value_int(ENOUGH_TIMES));
    while (sql_next(sql, row)) {
        guint64 key = sqlite3_column_int64(row, 0);
        double ms = column_number(row, 1);
        if (sqlite3_column_int(row, 2))
            g_hash_table_replace(times, g_memdup2(&key, sizeof key), g_memdup2(&ms, sizeof ms));
        else
            g_hash_table_remove(times, &key);
    }
    return sql_end(sql, error) ? g_steal_pointer(&times) : NULL;
}
