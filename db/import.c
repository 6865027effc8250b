#include "db/import.h"

#include <math.h>

#include "db/private.h"
#include "db/writer.h"

static void read_metrics(const Table *table, size_t row, GArray *metrics)
{
    g_array_set_size(metrics, 0);
    for (int i = 0; i < (int)table->metrics->len; i++) {
        Metric metric = {table_metric(table, i)->name, table_metric_value(table, row, i)};
        if (!isnan(metric.value))
            g_array_append_val(metrics, metric);
    }
}

static bool put_rows(Writer *writer, const Table *table, GError **error)
{
    g_autofree uint64_t *keys = g_new(uint64_t, table_size(table));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) metrics = metrics_new();
    for (size_t i = 0; i < table_size(table); i++) {
        g_autoptr(Point) point = table_point(table, i);
        keys[i] = point_key(point);
        int occurrence = GPOINTER_TO_INT(g_hash_table_lookup(seen, &keys[i]));
        g_hash_table_insert(seen, &keys[i], GINT_TO_POINTER(occurrence + 1));
        read_metrics(table, i, metrics);
        Result result = table_result(table, i);
        result.point = point;
        result.ref = (PointRef){keys[i], occurrence};
        result.metrics = (const Metric *)metrics->data;
        result.metric_count = (int)metrics->len;
        if (!writer_put_result(writer, &result, error))
            return false;
    }
    return true;
}

static bool add_run(History *history, const Import *import, GError **error)
{
    Run *run = import->table->run;
    g_autoptr(Writer) writer = writer_new(history, run, NULL, error);
    if (!writer)
        return false;
    sql_run(history->sql, "UPDATE runs SET import_hash = ? WHERE id = ?", sql_text(import->digest),
            value_int(run->id));
    return put_rows(writer, import->table, error) &&
           writer_set_progress(writer, run->state, &run->progress, NULL, error) &&
           writer_commit(writer, error);
}

static bool store(History *history, Import *import, GError **error)
{
    Run *run = import->table->run;
    run->id = sql_integer(history->sql, "SELECT id FROM runs WHERE import_hash = ?",
                          sql_text(import->digest));
    import->known = run->id != 0;
    if (!import->known)
        return add_run(history, import, error);
    for (GStrv tag = run->tags; *tag; tag++) {
        if (!history_tag_run(history, run->id, *tag, error))
            return false;
    }
    return true;
}

bool history_import(History *history, Import *imports, size_t count, GError **error)
{
    Sql *sql = history_begin(history, SQL_WRITE);
    bool stored = true;
    sql->batch = true;
    for (size_t i = 0; i < count && stored; i++)
        stored = store(history, &imports[i], error);
    sql->batch = false;
    if (stored)
        return sql_end(sql, error);
    sql_rollback(sql);
    sql_check(sql, NULL);
    return false;
}
