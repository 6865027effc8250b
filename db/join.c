#include "db/join.h"

#include "db/private.h"

static int64_t find_holder(Sql *sql, const Arrival *arrival)
{
    return sql_integer(sql, "SELECT run FROM tasks WHERE uuid = ?", sql_text(arrival->run->uuid));
}

static int64_t find_gap(Sql *sql, const Arrival *arrival)
{
    return sql_integer(sql,
                       "SELECT max(id) FROM runs WHERE sweep_key = ? AND NOT EXISTS "
                       "(SELECT 1 FROM tasks WHERE run = runs.id AND number = ?)",
                       sql_text(arrival->sweep_key), value_int(arrival->part.number));
}

bool history_awaits(History *history, const Arrival *arrival)
{
    Sql *sql = history_begin(history, SQL_READ);
    bool awaits = !find_holder(sql, arrival) && find_gap(sql, arrival);
    return sql_end(sql, NULL) && awaits;
}

/* It has no spec files, so it cannot be resumed here: that is for the machine that made it. */
static Recorder *start_run(History *history, const Arrival *arrival, GError **error)
{
    g_autofree char *uuid = g_uuid_string_random();
    Run run = *arrival->run;
    run.tags = NULL;
    if (arrival->sweep_key)
        run.uuid = uuid;
    return recorder_new(history, &run, NULL, error);
}

static bool settle(Recorder *recorder, const Arrival *arrival, GError **error)
{
    int64_t id = recorder_run(recorder);
    Sql *sql = recorder_begin(recorder);
    int done = (int)sql_integer(sql, "SELECT count(*) FROM tasks WHERE run = ? AND state = 'done'",
                                value_int(id));
    Progress progress = arrival->run->progress;
    g_autofree char *note = g_strdup_printf("%d of %d parts are done", done, arrival->part.count);
    bool whole = done == arrival->part.count;
    if (arrival->sweep_key) {
        int64_t points = sql_integer(sql, "SELECT count(*) FROM results WHERE run = ? AND part = 0",
                                     value_int(id));
        progress = (Progress){.total = whole ? points : -1,
                              .finished = points,
                              .elapsed = progress.elapsed,
                              .note = whole ? NULL : note};
    }
    sql_run(sql, "UPDATE runs SET sweep_key = ?, ended = nullif(?, 0) WHERE id = ?",
            sql_text(arrival->sweep_key), value_float(arrival->run->ended), value_int(id));
    for (GStrv tag = arrival->run->tags; *tag; tag++)
        sql_run(sql, "INSERT OR IGNORE INTO tags (name, run) VALUES (?, ?)", sql_text(*tag),
                value_int(id));
    return recorder_end(recorder, error) &&
           recorder_set_progress(recorder, whole ? RUN_DONE : RUN_STOPPED, &progress, NULL, error);
}

static int64_t last_change(const Arrival *arrival)
{
    Sql *sql = history_begin(arrival->source, SQL_READ);
    int64_t change =
        sql_integer(sql, "SELECT change FROM runs WHERE id = ?", value_int(arrival->run->id));
    return sql_end(sql, NULL) ? change : G_MAXINT64;
}

/* The run that it belongs in, or 0 for a new one. */
static int64_t find_place(Sql *sql, const Arrival *arrival, Joined *joined)
{
    Value uuid = sql_text(arrival->run->uuid);
    int64_t id = find_holder(sql, arrival);
    if (id) {
        bool has_all = sql_integer(sql, "SELECT change FROM tasks WHERE uuid = ?", uuid) >=
                       last_change(arrival);
        *joined = has_all ? JOIN_KNOWN : JOIN_NEW_PART;
    } else if (arrival->sweep_key) {
        id = find_gap(sql, arrival);
        *joined = id ? JOIN_NEW_PART : JOIN_NEW_RUN;
    } else {
        id = sql_integer(sql, "SELECT id FROM runs WHERE uuid = ?", uuid);
        *joined = id ? JOIN_KNOWN : JOIN_NEW_RUN;
    }
    return id;
}

int64_t history_join(History *history, const Arrival *arrival, Joined *joined, GError **error)
{
    Sql *sql = history_begin(history, SQL_READ);
    int64_t id = find_place(sql, arrival, joined);
    if (!sql_end(sql, error))
        return 0;
    if (*joined == JOIN_KNOWN)
        return id;
    g_autoptr(Recorder) recorder =
        id ? recorder_reopen(history, id, error) : start_run(history, arrival, error);
    if (!recorder)
        return 0;
    bool stored = merge_run(recorder, arrival->source, arrival->run, arrival->part, error) &&
                  settle(recorder, arrival, error) && recorder_commit(recorder, error);
    return stored ? recorder_run(recorder) : 0;
}
