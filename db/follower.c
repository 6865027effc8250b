/* New results are those past the end of the table. Revised ones are found by their change
 * number, which is distinct within a run, so a slice may end anywhere. */
#include "db/follower.h"

#include "db/names.h"
#include "db/private.h"
#include "db/rows.h"

struct Follower {
    History *history;
    int64_t run;
    Table *table;
    int64_t change; /* the table has every revision of its rows up to this one */
    GArray *cells;  /* of TableCell: binding 1 is at index 0 */
    GArray *point;  /* of TableCell: that of the row being read */
    RowReader *reader;
};

#define SELECT_RESULTS "SELECT " ROW_COLUMNS ", change FROM results "
enum { CHANGE = ROW_COLUMN_COUNT };

Follower *follower_new(History *history, int64_t run, GError **error)
{
    Run *found = history_get_run(history, run, error);
    if (!found)
        return NULL;
    Follower *follower = g_new0(Follower, 1);
    follower->history = history;
    follower->run = run;
    follower->table = table_new(found);
    follower->cells = g_array_new(false, false, sizeof(TableCell));
    follower->point = g_array_new(false, false, sizeof(TableCell));
    follower->reader = row_reader_new(run);
    return follower;
}

void follower_free(Follower *follower)
{
    if (!follower)
        return;
    table_free(follower->table);
    g_array_unref(follower->cells);
    g_array_unref(follower->point);
    row_reader_free(follower->reader);
    g_free(follower);
}

Table *follower_table(Follower *follower)
{
    return follower->table;
}

/* No further than `last`: a run may have a million, and a slice must stay short. */
static void learn_cells(Follower *follower, Sql *sql, guint32 last)
{
    g_autoptr(GArray) bindings = g_array_new(false, false, sizeof(Binding));
    names_read_bindings(sql, follower->run, follower->cells->len, last, bindings);
    for (guint i = 0; i < bindings->len; i++) {
        TableCell cell = table_make_cell(follower->table, &g_array_index(bindings, Binding, i));
        g_array_append_val(follower->cells, cell);
    }
}

static void put_row(Follower *follower, Sql *sql, sqlite3_stmt *row, size_t seq)
{
    RowReader *reader = follower->reader;
    Result result = {0};
    if (!row_read(reader, sql, row, &result))
        return;
    if (reader->highest_id > follower->cells->len)
        learn_cells(follower, sql, reader->highest_id);
    if (!row_check_ids(reader, sql, follower->cells->len))
        return;
    if (follower->point->len < reader->ids->len)
        g_array_set_size(follower->point, reader->ids->len);
    TableCell *point = (TableCell *)follower->point->data;
    for (int i = 0; i < reader->id_count; i++)
        point[i] =
            g_array_index(follower->cells, TableCell, g_array_index(reader->ids, guint32, i) - 1);
    table_put_cells(follower->table, seq, &result, point, reader->id_count);
}

/* Each of these two takes what it reads from `*limit`, and says whether more is left. */

static bool read_revised(Follower *follower, Sql *sql, size_t *limit)
{
    sqlite3_stmt *row =
        sql_query(sql,
                  SELECT_RESULTS "INDEXED BY results_revised WHERE run = ? AND "
                                 "change > ? AND seq BETWEEN 0 AND ? ORDER BY change",
                  value_int(follower->run), value_int(follower->change),
                  value_int((int64_t)table_size(follower->table) - 1));
    for (; sql_next(sql, row); --*limit) {
        if (!*limit)
            return true;
        size_t seq = sqlite3_column_int64(row, ROW_SEQ);
        if (seq < table_size(follower->table))
            put_row(follower, sql, row, seq);
        if (!sql->error)
            follower->change = sqlite3_column_int64(row, CHANGE);
    }
    return false;
}

static bool read_new(Follower *follower, Sql *sql, size_t *limit)
{
    sqlite3_stmt *row =
        sql_query(sql, SELECT_RESULTS "WHERE run = ? AND seq >= ? ORDER BY seq",
                  value_int(follower->run), value_int((int64_t)table_size(follower->table)));
    for (; sql_next(sql, row); --*limit) {
        if (!*limit)
            return true;
        size_t seq = table_size(follower->table);
        if (sqlite3_column_int64(row, ROW_SEQ) == (int64_t)seq)
            put_row(follower, sql, row, seq);
        else
            sql_fail_damaged(sql, "a result is missing");
    }
    return false;
}

bool follower_update(Follower *follower, size_t limit, bool *more, GError **error)
{
    Sql *sql = history_begin(follower->history, SQL_READ);
    int64_t change;
    Run *run = runs_read(sql, follower->run, &change);
    *more = table_size(follower->table) && read_revised(follower, sql, &limit);
    if (!*more && !sql->error) {
        follower->change = change;
        *more = read_new(follower, sql, &limit);
    }
    sql_close(sql);
    if (run) {
        runs_check_alive(follower->history, run, change);
        run_free(follower->table->run);
        follower->table->run = run;
    }
    return sql_check(sql, error);
}

Table *history_load_table(History *history, int64_t run, GError **error)
{
    g_autoptr(Follower) follower = follower_new(history, run, error);
    bool more;
    if (!follower || !follower_update(follower, SIZE_MAX, &more, error))
        return NULL;
    return g_steal_pointer(&follower->table);
}
