/* Reading runs, apart from their results. */
#include <inttypes.h>

#include "base/error.h"
#include "base/json.h"
#include "db/liveness.h"
#include "db/private.h"
#include "spec/spec.h"

bool runs_require(Sql *sql, int64_t id)
{
    return sql_integer(sql, "SELECT 1 FROM runs WHERE id = ?", value_int(id)) ||
           fail_input(sql_error(sql), "%s: there is no run %" PRId64 " (kbench runs lists them)",
                      sql->path, id);
}

static GStrv read_list(Sql *sql, sqlite3_stmt *row, int column)
{
    GStrv list = json_parse_texts(column_word(row, column));
    if (list)
        return list;
    sql_fail_damaged(sql, "a run cannot be read");
    return g_new0(char *, 1);
}

static void read_settings(Sql *sql, Run *run)
{
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT uuid, name, stem, started, dir, args, problem, guessed, "
                                  "plain, objective, maximise, rerun_of FROM runs WHERE id = ?",
                                  value_int(run->id));
    if (!sql_next(sql, row))
        return;
    g_free(run->uuid);
    run->uuid = g_strdup(column_word(row, 0));
    run->name = g_strdup(column_word(row, 1));
    run->stem = g_strdup(column_word(row, 2));
    run->started = sqlite3_column_double(row, 3);
    run->dir = column_copy(row, 4);
    g_strfreev(run->args);
    run->args = read_list(sql, row, 5);
    run->split = g_new0(Split, 1);
    run->split->problem = read_list(sql, row, 6);
    run->split->guessed = sqlite3_column_int(row, 7);
    run->split->plain = sqlite3_column_int(row, 8);
    run->objective = column_copy(row, 9);
    run->maximise = sqlite3_column_int(row, 10);
    run->rerun_of = column_copy(row, 11);
}

/* Returns the change number. */
static int64_t read_progress(Sql *sql, Run *run)
{
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT state, ended, results, ok, failed, ifnull(total, -1), "
                                  "finished, builds, builds_done, builds_cached, elapsed_s, note, "
                                  "change FROM runs WHERE id = ?",
                                  value_int(run->id));
    if (!sql_next(sql, row))
        return 0;
    if (!run_state_parse(column_word(row, 0), &run->state))
        sql_fail_damaged(sql, "a run has an unknown state");
    run->ended = sqlite3_column_double(row, 1);
    run->results = sqlite3_column_int64(row, 2);
    run->ok = sqlite3_column_int64(row, 3);
    run->failed = sqlite3_column_int64(row, 4);
    run->progress = (Progress){
        .total = sqlite3_column_int64(row, 5),
        .finished = sqlite3_column_int64(row, 6),
        .builds = sqlite3_column_int64(row, 7),
        .builds_done = sqlite3_column_int64(row, 8),
        .builds_cached = sqlite3_column_int64(row, 9),
        .elapsed = sqlite3_column_double(row, 10),
        .note = column_copy(row, 11),
    };
    return sqlite3_column_int64(row, 12);
}

static void read_timings(Sql *sql, Run *run)
{
    sqlite3_stmt *row =
        sql_query(sql, "SELECT name, seconds FROM timings WHERE run = ?", value_int(run->id));
    while (sql_next(sql, row)) {
        for (Spent spent = 0; spent < SPENT_COUNT; spent++) {
            if (g_str_equal(column_word(row, 0), spent_name(spent)))
                run->progress.spent[spent] = sqlite3_column_double(row, 1);
        }
    }
}

static void read_tags_and_facts(Sql *sql, Run *run)
{
    g_strfreev(run->tags);
    run->tags = sql_texts(sql, sql_query(sql, "SELECT name FROM tags WHERE run = ? ORDER BY rowid",
                                         value_int(run->id)));
    sqlite3_stmt *row =
        sql_query(sql, "SELECT name, value FROM facts WHERE run = ?", value_int(run->id));
    while (sql_next(sql, row))
        run_set_fact(run, column_word(row, 0), column_text(row, 1));
}

Run *runs_read(Sql *sql, int64_t id, int64_t *change)
{
    g_autoptr(Run) run = run_new();
    run->id = id;
    runs_require(sql, id);
    read_settings(sql, run);
    *change = read_progress(sql, run);
    read_timings(sql, run);
    read_tags_and_facts(sql, run);
    return sql->error ? NULL : g_steal_pointer(&run);
}

/* A run may end well between the reading of its state and the test of its lock. So it has died
 * only if, after the lock was found free, it has still committed nothing more. */
void runs_check_alive(History *history, Run *run, int64_t change)
{
    Sql *sql = history->sql;
    if (!run_state_is_live(run->state))
        return;
    if (!liveness_is_held(sql, run->id) &&
        sql_integer(sql, "SELECT change = ? FROM runs WHERE id = ?", value_int(change),
                    value_int(run->id)))
        run->state = RUN_DIED;
    else
        g_hash_table_add(history->alive, g_memdup2(&run->id, sizeof run->id));
}

Run *history_get_run(History *history, int64_t id, GError **error)
{
    Sql *sql = history_begin(history, SQL_READ);
    int64_t change;
    g_autoptr(Run) run = runs_read(sql, id, &change);
    sql_close(sql);
    if (run)
        runs_check_alive(history, run, change);
    return sql_check(sql, error) ? g_steal_pointer(&run) : NULL;
}

GPtrArray *history_list_runs(History *history, GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(int64_t));
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *row = sql_bind(sql, "SELECT id FROM runs ORDER BY id", NULL, 0);
    while (sql_next(sql, row)) {
        int64_t change;
        g_ptr_array_add(runs, runs_read(sql, sqlite3_column_int64(row, 0), &change));
        g_array_append_val(changes, change);
    }
    sql_close(sql);
    for (guint i = 0; i < runs->len && !sql->error; i++)
        runs_check_alive(history, runs->pdata[i], g_array_index(changes, int64_t, i));
    return sql_check(sql, error) ? g_steal_pointer(&runs) : NULL;
}

GPtrArray *history_get_workers(History *history, int64_t run, GError **error)
{
    g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func((GDestroyNotify)worker_free);
    Sql *sql = history_begin(history, SQL_READ);
    sqlite3_stmt *row =
        sql_query(sql, "SELECT name, activity, since FROM workers WHERE run = ? ORDER BY seq",
                  value_int(run));
    while (sql_next(sql, row)) {
        Worker worker = {column_copy(row, 0), column_copy(row, 1), sqlite3_column_double(row, 2)};
        g_ptr_array_add(workers, g_memdup2(&worker, sizeof worker));
    }
    return sql_end(sql, error) ? g_steal_pointer(&workers) : NULL;
}

GPtrArray *history_get_spec_files(History *history, int64_t run, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)spec_file_free);
    Sql *sql = history_begin(history, SQL_READ);
    runs_require(sql, run);
    sqlite3_stmt *row = sql_query(
        sql, "SELECT path, text FROM spec_files WHERE run = ? ORDER BY seq", value_int(run));
    while (sql_next(sql, row))
        g_ptr_array_add(files, spec_file_new(column_word(row, 0), column_word(row, 1)));
    return sql_end(sql, error) ? g_steal_pointer(&files) : NULL;
}
