/* Reads, finds, tags and deletes runs. Their results are in results.c. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/json_read.h"
#include "base/text.h"
#include "db/private.h"
#include "db/run_lock.h"
#include "db/runs.h"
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
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT uuid, name, stem, started, dir, args, problem, guessed, "
                  "plain, objective, maximise, rerun_of, config FROM runs WHERE id = ?",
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
    run->objective =
        objective_named((const char *)sqlite3_column_text(row, 9), sqlite3_column_int(row, 10));
    run->rerun_of = column_copy(row, 11);
    run->config = column_copy(row, 12);
}

/* Returns the change number. */
static int64_t read_progress(Sql *sql, Run *run)
{
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT state, ended, results, ok, failed, ifnull(total, -1), "
                                  "finished, builds, builds_done, builds_cached, elapsed_s, note, "
                                  "change, error FROM runs WHERE id = ?",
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
    run->error = column_copy(row, 13);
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
    if (!run_lock_is_held(sql, run->id) &&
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

GPtrArray *history_list_main_runs(History *history, GError **error)
{
    GPtrArray *runs = history_list_runs(history, error);
    for (guint i = runs ? runs->len : 0; i-- > 0;) {
        if (run_is_for_comparing(runs->pdata[i]))
            g_ptr_array_remove_index(runs, i);
    }
    return runs;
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

/* People name a run by its number, by a tag, by its commit, or as `last`. */

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static bool is_last(const char *name)
{
    return g_str_equal(name, "last") || g_str_has_prefix(name, "last~");
}

static int64_t find_last(Sql *sql, const char *name)
{
    const char *tilde = strchr(name, '~');
    if (tilde && !is_number(tilde + 1))
        return fail_input(sql_error(sql), "%s: a number must follow the ~, as in last~1", name);
    int64_t back = tilde ? g_ascii_strtoll(tilde + 1, NULL, 10) : 0;
    g_autofree char *dir = realpath(".", NULL);
    int64_t here = sql_integer(sql, "SELECT count(*) FROM runs WHERE dir = ? AND " SQL_IS_LISTED,
                               sql_text(dir));
    int64_t count = here ? here : sql_ask(sql, "SELECT count(*) FROM runs WHERE " SQL_IS_LISTED);
    if (!count)
        return fail_input(sql_error(sql), "%s: there are no runs yet (kbench run SPEC makes one)",
                          sql->path);
    if (back >= count)
        return fail_input(sql_error(sql), "%s: there %s only %" PRId64 " run%s%s", name,
                          count == 1 ? "is" : "are", count, count == 1 ? "" : "s",
                          here ? " from this directory" : "");
    return sql_integer(sql,
                       "SELECT id FROM runs WHERE (?1 IS NULL OR dir = ?1) AND " SQL_IS_LISTED
                       " ORDER BY id DESC LIMIT 1 OFFSET ?2",
                       sql_text(here ? dir : NULL), value_int(back));
}

static bool is_hash(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdef");
    return digits >= (is_number(name) ? 7 : 4) &&
           (!name[digits] || g_str_equal(name + digits, "+"));
}

/* Either hash may be the shorter. */
#define SQL_RUNS_OF_COMMIT                                                                         \
    "(SELECT id, dir, value, rtrim(value, '+') AS hash FROM runs JOIN facts ON run = id "          \
    "WHERE facts.name = '" FACT_COMMIT "' AND " SQL_IS_LISTED ") WHERE length(hash) >= 4 AND "     \
    "substr(hash, 1, length(rtrim(?1, '+'))) = substr(rtrim(?1, '+'), 1, length(hash))"

/* Returns 0 if it has no run. A run of a changed tree serves only if the name ends in + too, or if
 * there is no other. As with `last`, the runs from this directory come first. */
static int64_t find_commit(Sql *sql, const char *name)
{
    if (!is_hash(name))
        return 0;
    if (sql_integer(sql, "SELECT count(DISTINCT substr(hash, 1, 7)) FROM " SQL_RUNS_OF_COMMIT,
                    sql_text(name)) > 1)
        return fail_input(sql_error(sql), "%s begins the hashes of several commits", name);
    g_autofree char *dir = realpath(".", NULL);
    return sql_integer(sql,
                       "SELECT id FROM " SQL_RUNS_OF_COMMIT
                       " ORDER BY (value GLOB '*+') = (?1 GLOB "
                       "'*+') DESC, dir IS ?2 DESC, id DESC LIMIT 1",
                       sql_text(name), sql_text(dir));
}

static int64_t find_tag(Sql *sql, const char *tag)
{
    int64_t run = sql_integer(sql, "SELECT run FROM tags WHERE name = ?", sql_text(tag));
    if (run || (run = find_commit(sql, tag)))
        return run;
    g_auto(GStrv) known =
        sql_texts(sql, sql_bind(sql, "SELECT name FROM tags UNION SELECT 'last'", NULL, 0));
    g_autofree char *hint = text_suggestion(tag, (const char *const *)known);
    return fail_input(sql_error(sql), "%s: no run is tagged %s%s%s", sql->path, tag,
                      is_hash(tag) ? ", or was made from such a commit" : "",
                      *hint ? hint : " (kbench runs lists them)");
}

int64_t history_find_run(History *history, const char *name, GError **error)
{
    Sql *sql = history_begin(history, SQL_READ);
    int64_t run;
    if (!name || is_last(name)) {
        run = find_last(sql, name ? name : "last");
    } else if (is_number(name)) {
        run = find_commit(sql, name);
        run = run ? run : g_ascii_strtoll(name, NULL, 10);
        runs_require(sql, run);
    } else {
        run = find_tag(sql, name);
    }
    return sql_end(sql, error) ? run : 0;
}

bool history_check_tag(const char *tag, GError **error)
{
    g_autofree char *shown = text_printable(tag, false);
    if (!tag[strspn(tag, " ")])
        return fail_input(error, "a tag cannot be empty");
    if (is_number(tag) || is_last(tag))
        return fail_input(error, "%s cannot be a tag: it already names a run", shown);
    if (*tag == '-')
        return fail_input(error, "%s cannot be a tag: it would be read as an option", shown);
    if (strpbrk(tag, "=<>"))
        return fail_input(error, "%s cannot be a tag: it would be read as a filter", shown);
    if (!g_str_equal(tag, shown))
        return fail_input(error, "%s cannot be a tag: it is not printable", shown);
    return true;
}

bool history_tag_run(History *history, int64_t run, const char *tag, GError **error)
{
    if (!history_check_tag(tag, error))
        return false;
    Sql *sql = history_begin(history, SQL_WRITE);
    runs_require(sql, run);
    int64_t holder = sql_integer(sql, "SELECT run FROM tags WHERE name = ?", sql_text(tag));
    if (holder && holder != run &&
        sql_integer(sql, "SELECT failed > 0 AND ok = 0 FROM runs WHERE id = ?", value_int(run)))
        fail_input(sql_error(sql),
                   "%s stays on run %" PRId64 ", because every point of run %" PRId64 " failed",
                   tag, holder, run);
    sql_run(sql, "REPLACE INTO tags (name, run) VALUES (?, ?)", sql_text(tag), value_int(run));
    return sql_end(sql, error);
}

/* Anyone may leave a request to pause or to stop, which the run's engine then finds. */

static const char *const REQUEST_NAMES[] = {
    [REQUEST_RUN] = "run", [REQUEST_PAUSE] = "pause", [REQUEST_STOP] = "stop"};

/* A request to stop is final, so that a later pause cannot keep the run from ending. */
bool history_request(History *history, int64_t run, Request request, GError **error)
{
    Sql *sql = history_begin(history, SQL_WRITE);
    g_autoptr(Run) found = history_get_run(history, run, NULL);
    if (found && !run_state_is_live(found->state))
        fail_input(sql_error(sql), "run %" PRId64 " is not running: its state is %s", run,
                   run_state_name(found->state));
    sql_run(sql, "UPDATE runs SET request = ? WHERE id = ? AND request <> 'stop'",
            sql_text(REQUEST_NAMES[request]), value_int(run));
    return sql_end(sql, error);
}

bool history_set_error(History *history, int64_t run, const char *message, GError **error)
{
    Sql *sql = history_begin(history, SQL_WRITE);
    runs_require(sql, run);
    sql_run(sql, "UPDATE runs SET error = ?1, note = ?1, change = change + 1 WHERE id = ?2",
            sql_text(message), value_int(run));
    return sql_end(sql, error);
}

Request request_read(Sql *sql, int64_t run)
{
    sqlite3_stmt *row = sql_query(sql, "SELECT request FROM runs WHERE id = ?", value_int(run));
    const char *name = sql_next(sql, row) ? column_word(row, 0) : "";
    Request request = REQUEST_RUN;
    for (size_t i = 0; i < G_N_ELEMENTS(REQUEST_NAMES); i++) {
        if (g_str_equal(name, REQUEST_NAMES[i]))
            request = (Request)i;
    }
    sqlite3_reset(row);
    return request;
}

static void require_ended(History *history, int64_t id)
{
    g_autoptr(Run) run = history_get_run(history, id, NULL);
    if (run && run_state_is_live(run->state))
        fail_input(sql_error(history->sql),
                   "run %" PRId64 " is %s, so nothing was deleted: first `kbench stop %" PRId64 "`",
                   id, run_state_name(run->state), id);
}

bool history_delete_runs(History *history, const int64_t *runs, size_t count, GError **error)
{
    /* Within a transaction this pragma does nothing. */
    sql_script(history->sql, "PRAGMA foreign_keys = ON");
    Sql *sql = history_begin(history, SQL_WRITE);
    for (size_t i = 0; i < count; i++)
        require_ended(history, runs[i]);
    for (size_t i = 0; i < count; i++)
        sql_run(sql, "DELETE FROM runs WHERE id = ?", value_int(runs[i]));
    inputs_delete_unread_sources(sql);
    return sql_end(sql, error);
}

GStrv history_get_binaries(History *history, int64_t run, GError **error)
{
    Sql *sql = history_begin(history, SQL_READ);
    g_auto(GStrv) paths =
        sql_texts(sql, sql_query(sql, "SELECT path FROM builds WHERE run = ? AND path IS NOT NULL",
                                 value_int(run)));
    return sql_end(sql, error) ? g_steal_pointer(&paths) : NULL;
}
