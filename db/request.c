/* Pausing and stopping: requests that anyone may leave for a run's engine. */
#include <inttypes.h>

#include "base/error.h"
#include "db/private.h"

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
