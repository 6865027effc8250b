#include "db/housekeeping.h"

#include <inttypes.h>

#include "base/error.h"
#include "db/private.h"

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
