#include "db/rows.h"

#include "db/names.h"
#include "db/pack.h"

enum { POSITION = 1, POINT, STATUS, STAGE, VERIFIED, TIME, SAMPLES, METRICS, ERROR, DEVICE, FLAGS };

RowReader *row_reader_new(int64_t run)
{
    RowReader *reader = g_new0(RowReader, 1);
    reader->run = run;
    reader->metric_names = g_ptr_array_new();
    reader->samples = g_array_new(false, false, sizeof(double));
    reader->metrics = metrics_new();
    reader->ids = g_array_new(false, false, sizeof(guint32));
    return reader;
}

void row_reader_free(RowReader *reader)
{
    g_ptr_array_unref(reader->metric_names);
    g_array_unref(reader->samples);
    g_array_unref(reader->metrics);
    g_array_unref(reader->ids);
    g_free(reader);
}

static bool read_ids(RowReader *reader, const char *at)
{
    int count = 0;
    reader->highest_id = 0;
    for (guint32 id; unpack_next_id(&at, &id); count++) {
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
    for (guint32 id; unpack_next_id(&at, &id);) {
        if (id > names->len)
            names_read_metrics(sql, reader->run, names);
        Metric metric;
        if (!id || id > names->len || !unpack_next_number(&at, &metric.value))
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

bool row_read(RowReader *reader, Sql *sql, sqlite3_stmt *row, Result *result)
{
    if (!status_parse(column_word(row, STATUS), &result->status) ||
        !stage_parse(column_word(row, STAGE), &result->stage) ||
        !read_ids(reader, column_word(row, POINT)) ||
        !read_metrics(reader, sql, column_word(row, METRICS)) ||
        !unpack_numbers(column_text(row, SAMPLES), g_array_set_size(reader->samples, 0)))
        return fail_row(sql);
    result->position = sqlite3_column_int64(row, POSITION);
    result->verified = unpack_verified(row, VERIFIED);
    result->time_ms = column_number(row, TIME);
    result->samples = (const double *)reader->samples->data;
    result->sample_count = (int)reader->samples->len;
    result->metrics = (const Metric *)reader->metrics->data;
    result->metric_count = (int)reader->metrics->len;
    result->error = column_text(row, ERROR);
    result->device = column_text(row, DEVICE);
    result->flags = column_text(row, FLAGS);
    return true;
}

bool row_check_ids(const RowReader *reader, Sql *sql, guint32 known)
{
    return reader->highest_id <= known || fail_row(sql);
}
