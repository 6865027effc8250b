#include "scratch_history.h"

#include <math.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

int scratch_enter(void **state)
{
    *state = g_dir_make_tmp("kbench-test-XXXXXX", NULL);
    return *state ? chdir(*state) : -1;
}

int scratch_leave(void **state)
{
    chmod(*state, 0700);
    file_remove_tree(*state);
    g_free(*state);
    return chdir("/");
}

History *must_open(HistoryMode mode)
{
    g_autoptr(GError) error = NULL;
    History *history = history_open(DB, mode, &error);
    if (!history)
        fail_msg("%s", error->message);
    return history;
}

Writer *start_run(History *history, const char *dir)
{
    g_autoptr(Run) run = run_new();
    run->name = g_strdup("gemm");
    run->dir = g_strdup(dir);
    Writer *writer = writer_new(history, run, NULL, NULL);
    assert_non_null(writer);
    assert_true(writer_commit(writer, NULL));
    return writer;
}

void finish_run(Writer *writer, RunState state)
{
    assert_true(writer_set_progress(writer, state, &(Progress){0}, NULL, NULL));
    assert_true(writer_commit(writer, NULL));
    writer_free(writer);
}

bool put_time(Writer *writer, int n, double ms, GError **error)
{
    g_autoptr(Point) empty = point_new(0);
    g_autoptr(Point) point = point_with(empty, "N", value_int(n));
    Result result = {.point = point,
                     .ref = {point_key(point), 0},
                     .status = isnan(ms) ? STATUS_TIMEOUT : STATUS_OK,
                     .time_ms = ms,
                     .samples = &ms,
                     .sample_count = !isnan(ms)};
    return writer_put_result(writer, &result, error);
}

static int keep_first(void *answer, G_GNUC_UNUSED int count, char **cells,
                      G_GNUC_UNUSED char **names)
{
    g_string_assign(answer, cells[0] ? cells[0] : "NULL");
    return 0;
}

char *ask_sqlite(const char *script)
{
    GString *answer = g_string_new(NULL);
    sqlite3 *db;
    sqlite3_open(DB, &db);
    if (sqlite3_exec(db, script, keep_first, answer, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite3_errmsg(db));
    sqlite3_close(db);
    return g_string_free(answer, false);
}

void assert_sqlite(const char *script, const char *expected)
{
    g_autofree char *answer = ask_sqlite(script);
    assert_string_equal(answer, expected);
}

void assert_failure(GError **error, int exit_status, const char *part_of_message)
{
    const char *message = *error ? (*error)->message : "no error";
    if (!strstr(message, part_of_message) || error_exit_status(*error) != exit_status)
        fail_msg("expected status %d and \"%s\", got: %s", exit_status, part_of_message, message);
    g_clear_error(error);
}
