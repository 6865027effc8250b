#include "formats/gather.h"

#include <math.h>

#include "analysis/select.h"
#include "db/receipts.h"
#include "measure/report.h"

typedef struct {
    Gathered *gathered;
    GHashTable *paid; /* the ids of the builds whose time a point has taken */
    const MergedPoint *point;
    GString *label, *filter; /* of that point */
} Pass;

guint32 gather_row(const MergedRequest *request, const MergedPoint *point, guint32 part)
{
    return select_at(request->rows, point->first + part);
}

Point *gather_point(const MergedRequest *request, const MergedPoint *point)
{
    Point *whole = table_point(request->table, gather_row(request, point, 0));
    if (point->count > 1 && whole->count &&
        g_str_equal(whole->bindings[whole->count - 1].param.name, PARAM_INPUT_ID))
        whole->count--;
    return whole;
}

static void name_point(Pass *pass)
{
    const MergedRequest *request = pass->gathered->request;
    g_autoptr(Point) point = gather_point(request, pass->point);
    point_append_label(g_string_truncate(pass->label, 0), point, request->table->run->stem);
    g_autofree char *filter = point_describe(point);
    g_string_assign(pass->filter, filter);
}

static void begin_row(Frame *frame, const Pass *pass, const char *name, Value ms, int64_t iters)
{
    frame_put_value(frame, "mesh_idx", value_int(pass->point->index));
    frame_put_value(frame, "name", value_text(name));
    frame_put_value(frame, "met (ms)", ms);
    frame_put_value(frame, "iters", value_int(iters));
}

/* `input_id` may be NULL. */
static void end_result(const Pass *pass, const char *input_id)
{
    Frame *frame = pass->gathered->results;
    g_autofree char *longer =
        input_id && !pass->gathered->request->sweep
            ? g_strconcat(pass->label->str, "/" PARAM_INPUT_ID "=", input_id, NULL)
            : NULL;
    frame_put(frame, "spec", longer ? longer : pass->label->str);
    frame_put(frame, "kbench_filter", pass->filter->str);
    frame_end_row(frame);
}

static void add_report(const Pass *pass, const char *text, GError **error)
{
    g_autoptr(GPtrArray) rows = report_parse(text, error);
    Frame *frame = pass->gathered->results;
    for (guint r = 1; rows && r < rows->len; r++) {
        char **header = rows->pdata[0], **cells = rows->pdata[r];
        int name = report_find_column(header, "name");
        int samples = report_find_column(header, REPORT_SAMPLES);
        frame_put_value(frame, "mesh_idx", value_int(pass->point->index));
        for (int i = 0; header[i]; i++) {
            if (i != samples && *header[i] && !g_str_equal(header[i], "mesh_idx"))
                frame_put(frame, header[i], cells[i]);
        }
        end_result(pass, rows->len > 2 && name >= 0 ? report_input_id(cells[name]) : NULL);
    }
}

/* For a benchmark that writes no CSV file. */
static void add_result(const Pass *pass, guint32 row)
{
    const Table *table = pass->gathered->request->table;
    const Row *result = table_row(table, row);
    Frame *frame = pass->gathered->results;
    bool is_ok = result->status == STATUS_OK;
    begin_row(frame, pass, is_ok ? table->run->name : "-", value_float(is_ok ? result->time_ms : 0),
              is_ok ? result->sample_count : 0);
    for (int i = 0; i < (int)table->metrics->len; i++) {
        double value = table_metric_value(table, row, i);
        if (!isnan(value))
            frame_put_value(frame, table_metric(table, i)->name, value_float(value));
    }
    int column = pass->point->count > 1 ? table_find_param(table, PARAM_INPUT_ID) : -1;
    g_autofree char *id = column < 0 ? NULL : value_to_string(table_value(table, row, column));
    end_result(pass, id);
}

/* A build's time goes to the first point that needed it. */
static void add_build(const Pass *pass, const Receipt *receipt, bool is_built)
{
    Gathered *gathered = pass->gathered;
    bool pays = g_hash_table_add(pass->paid, GSIZE_TO_POINTER(receipt->build));
    double ms = pays ? receipt->build_ms : 0;
    gathered->build_ms += ms;
    if (!is_built)
        return;
    begin_row(gathered->builds, pass, "build", value_int(llround(ms)), 1);
    frame_put(gathered->builds, "spec", pass->label->str);
    frame_end_row(gathered->builds);
}

/* It is ok if any of its results is. */
static Status point_status(const MergedRequest *request, const MergedPoint *point)
{
    Status status = STATUS_SKIPPED;
    for (guint32 i = 0; i < point->count && status != STATUS_OK; i++)
        status = table_row(request->table, gather_row(request, point, i))->status;
    return status;
}

static void add_point(void *self, guint index, const Receipt *receipt, GError **error)
{
    Pass *pass = self;
    Gathered *gathered = pass->gathered;
    const MergedRequest *request = gathered->request;
    pass->point = &g_array_index(request->points, MergedPoint, index);
    name_point(pass);
    Status status = point_status(request, pass->point);
    add_build(pass, receipt, status == STATUS_BUILT || receipt->run_ms > 0);
    gathered->run_ms += receipt->run_ms;
    gathered->valid += status == STATUS_OK || status == STATUS_BUILT;
    if (status_is_failure(status))
        g_array_append_vals(gathered->failures, pass->point, 1);
    if (status == STATUS_OK && receipt->reports && *receipt->reports) {
        for (char **report = receipt->reports; *report && !*error; report++)
            add_report(pass, *report, error);
    } else if (status == STATUS_OK || status == STATUS_NO_RESULT) {
        for (guint32 i = 0; i < pass->point->count; i++)
            add_result(pass, gather_row(request, pass->point, i));
    }
}

static bool add_points(Gathered *gathered, GError **error)
{
    const MergedRequest *request = gathered->request;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < request->points->len; i++) {
        guint32 row = gather_row(request, &g_array_index(request->points, MergedPoint, i), 0);
        g_array_append_val(rows, row);
    }
    g_autoptr(GHashTable) paid = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) label = g_string_new("");
    g_autoptr(GString) filter = g_string_new("");
    return history_each_receipt(request->history, request->table->run->id, rows, add_point,
                                &(Pass){gathered, paid, NULL, label, filter}, error);
}

/* A frame with no rows still has the columns that its readers ask for. */
static bool finish(Frame *frame, GError **error)
{
    static const char *const usual[] = {"mesh_idx", "name", "met (ms)", "iters"};
    for (size_t i = 0; i < G_N_ELEMENTS(usual) && !frame_height(frame); i++)
        frame_put_value(frame, usual[i], value_missing());
    return frame_finish(frame, error);
}

Gathered *gather_new(const MergedRequest *request, GError **error)
{
    g_autoptr(Gathered) gathered = g_new0(Gathered, 1);
    gathered->request = request;
    gathered->failures = g_array_new(false, false, sizeof(MergedPoint));
    gathered->builds = frame_new(request->base, error);
    gathered->results = gathered->builds ? frame_new(request->base, error) : NULL;
    if (!gathered->results)
        return NULL;
    frame_add_last(gathered->builds, "spec");
    frame_add_last(gathered->results, "spec");
    frame_add_last(gathered->results, "kbench_filter");
    if (!add_points(gathered, error) || !finish(gathered->builds, error) ||
        !finish(gathered->results, error))
        return NULL;
    return g_steal_pointer(&gathered);
}

void gather_free(Gathered *gathered)
{
    frame_free(gathered->builds);
    frame_free(gathered->results);
    g_array_unref(gathered->failures);
    g_free(gathered);
}
