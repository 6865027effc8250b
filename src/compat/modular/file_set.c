/* One pass over the history fills two data frames, of builds and of results, and lists the failed
 * points. Each of the four files is then written from those. */
#include "compat/modular/file_set.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/csv.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/protect.h"
#include "base/units.h"
#include "compat/modular/pickle.h"
#include "db/attempts.h"
#include "measure/csv.h"
#include "report/results.h"

typedef struct {
    const ModularFileSet *set;
    DataFrame *builds, *results; /* the first column of each is mesh_idx */
    GArray *failures;            /* ModularPoint */
    int64_t valid;               /* the number of points that succeeded */
    double build_ms, run_ms;     /* summed over the workers */
} Contents;

static void contents_free(Contents *contents)
{
    dataframe_free(contents->builds);
    dataframe_free(contents->results);
    g_array_unref(contents->failures);
    g_free(contents);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contents, contents_free)

typedef struct {
    Contents *contents;
    GHashTable *counted_builds; /* the ids of the builds whose time is already counted */
    const ModularPoint *point;
    GString *label, *filter; /* these two describe `point` */
} Loader;

/* Returns the table's row for one of a point's results. */
static guint32 point_row(const ModularFileSet *set, const ModularPoint *point, guint32 part)
{
    return select_at(set->rows, point->first + part);
}

/* Returns the point as the mesh has it, without an input_id that its results added. */
static Point *mesh_point(const ModularFileSet *set, const ModularPoint *point)
{
    Point *whole = table_point(set->table, point_row(set, point, 0));
    if (point->count > 1 && whole->count &&
        g_str_equal(whole->bindings[whole->count - 1].param.name, PARAM_INPUT_ID))
        whole->count--;
    return whole;
}

static void name_point(Loader *loader)
{
    const ModularFileSet *set = loader->contents->set;
    g_autoptr(Point) point = mesh_point(set, loader->point);
    point_append_label(g_string_truncate(loader->label, 0), point, set->table->run->stem);
    g_autofree char *filter = point_describe(point);
    g_string_assign(loader->filter, filter);
}

static void begin_row(DataFrame *frame, const Loader *loader, const char *name, Value ms,
                      int64_t iters)
{
    dataframe_put_value(frame, "mesh_idx", value_int(loader->point->index));
    dataframe_put_value(frame, "name", value_text(name));
    dataframe_put_value(frame, "met (ms)", ms);
    dataframe_put_value(frame, "iters", value_int(iters));
}

/* `input_id` may be NULL. */
static void end_result(const Loader *loader, const char *input_id)
{
    DataFrame *frame = loader->contents->results;
    g_autofree char *longer =
        input_id && !loader->contents->set->sweep
            ? g_strconcat(loader->label->str, "/" PARAM_INPUT_ID "=", input_id, NULL)
            : NULL;
    dataframe_put(frame, "spec", longer ? longer : loader->label->str);
    dataframe_put(frame, "kbench_filter", loader->filter->str);
    dataframe_end_row(frame);
}

static void add_report(const Loader *loader, const char *text, GError **error)
{
    g_autoptr(GPtrArray) rows = measure_csv_parse(text, error);
    DataFrame *frame = loader->contents->results;
    for (guint r = 1; rows && r < rows->len; r++) {
        char **header = rows->pdata[0], **cells = rows->pdata[r];
        int name = csv_find_column(header, "name");
        int samples = csv_find_column(header, MEASURE_CSV_SAMPLES);
        dataframe_put_value(frame, "mesh_idx", value_int(loader->point->index));
        for (int i = 0; header[i]; i++) {
            if (i != samples && *header[i] && !g_str_equal(header[i], "mesh_idx"))
                dataframe_put(frame, header[i], cells[i]);
        }
        end_result(loader, rows->len > 2 && name >= 0 ? measure_csv_input_id(cells[name]) : NULL);
    }
}

/* Makes up a row for a benchmark that writes no CSV file. */
static void add_result(const Loader *loader, guint32 row)
{
    const Table *table = loader->contents->set->table;
    const Row *result = table_row(table, row);
    DataFrame *frame = loader->contents->results;
    bool is_ok = result->status == STATUS_OK;
    begin_row(frame, loader, is_ok ? table->run->name : "-",
              value_float(is_ok ? result->time_ms : 0), is_ok ? result->sample_count : 0);
    for (int i = 0; i < (int)table->metrics->len; i++) {
        double value = table_metric_value(table, row, i);
        if (!isnan(value))
            dataframe_put_value(frame, table_metric(table, i)->name, value_float(value));
    }
    int column = loader->point->count > 1 ? table_find_param(table, PARAM_INPUT_ID) : -1;
    g_autofree char *id = column < 0 ? NULL : value_to_string(table_value(table, row, column));
    end_result(loader, id);
}

/* A build's time is counted for the first point that needed it. */
static void add_build(const Loader *loader, const ExecutionSummary *summary, bool is_built)
{
    Contents *contents = loader->contents;
    bool is_first_use = g_hash_table_add(loader->counted_builds, GSIZE_TO_POINTER(summary->build));
    double ms = is_first_use ? summary->build_ms : 0;
    contents->build_ms += ms;
    if (!is_built)
        return;
    begin_row(contents->builds, loader, "build", value_int(llround(ms)), 1);
    dataframe_put(contents->builds, "spec", loader->label->str);
    dataframe_end_row(contents->builds);
}

/* A point is ok if any of its results is. */
static Status point_status(const ModularFileSet *set, const ModularPoint *point)
{
    Status status = STATUS_SKIPPED;
    for (guint32 i = 0; i < point->count && status != STATUS_OK; i++)
        status = table_row(set->table, point_row(set, point, i))->status;
    return status;
}

static void add_point(void *self, guint index, const ExecutionSummary *summary, GError **error)
{
    Loader *loader = self;
    Contents *contents = loader->contents;
    const ModularFileSet *set = contents->set;
    loader->point = &g_array_index(set->points, ModularPoint, index);
    name_point(loader);
    Status status = point_status(set, loader->point);
    add_build(loader, summary, status == STATUS_BUILT || summary->run_ms > 0);
    contents->run_ms += summary->run_ms;
    contents->valid += status == STATUS_OK || status == STATUS_BUILT;
    if (status_is_failure(status))
        g_array_append_vals(contents->failures, loader->point, 1);
    if (status == STATUS_OK && summary->reports && *summary->reports) {
        for (char **report = summary->reports; *report && !*error; report++)
            add_report(loader, *report, error);
    } else if (status == STATUS_OK || status == STATUS_NO_RESULT) {
        for (guint32 i = 0; i < loader->point->count; i++)
            add_result(loader, point_row(set, loader->point, i));
    }
}

static bool add_points(Contents *contents, GError **error)
{
    const ModularFileSet *set = contents->set;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < set->points->len; i++) {
        guint32 row = point_row(set, &g_array_index(set->points, ModularPoint, i), 0);
        g_array_append_val(rows, row);
    }
    g_autoptr(GHashTable) counted_builds = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) label = g_string_new("");
    g_autoptr(GString) filter = g_string_new("");
    return history_each_execution_summary(set->history, set->table->run->id, rows, add_point,
                                          &(Loader){contents, counted_builds, NULL, label, filter},
                                          error);
}

/* A frame with no rows still has the columns that its readers ask for. */
static bool finish(DataFrame *frame, GError **error)
{
    static const char *const usual[] = {"mesh_idx", "name", "met (ms)", "iters"};
    for (size_t i = 0; i < G_N_ELEMENTS(usual) && !dataframe_height(frame); i++)
        dataframe_put_value(frame, usual[i], value_missing());
    return dataframe_finish(frame, error);
}

static Contents *contents_load(const ModularFileSet *set, GError **error)
{
    g_autoptr(Contents) contents = g_new0(Contents, 1);
    contents->set = set;
    contents->failures = g_array_new(false, false, sizeof(ModularPoint));
    contents->builds = dataframe_new(set->base, error);
    contents->results = contents->builds ? dataframe_new(set->base, error) : NULL;
    if (!contents->results)
        return NULL;
    dataframe_add_last(contents->builds, "spec");
    dataframe_add_last(contents->results, "spec");
    dataframe_add_last(contents->results, "kbench_filter");
    if (!add_points(contents, error) || !finish(contents->builds, error) ||
        !finish(contents->results, error))
        return NULL;
    return g_steal_pointer(&contents);
}

static DataFrame *main_frame(const Contents *contents)
{
    return contents->set->build_only ? contents->builds : contents->results;
}

static bool write_csv(FILE *out, const Contents *contents, G_GNUC_UNUSED GError **error)
{
    dataframe_write_csv(out, main_frame(contents), contents->set->build_only ? 0 : 1);
    return true;
}

static bool write_pickle(FILE *out, const Contents *contents, G_GNUC_UNUSED GError **error)
{
    pickle_begin(out);
    pickle_put_frame(out, "merged_df", main_frame(contents));
    pickle_put_frame(out, "build_df", contents->builds);
    pickle_put_text(out, "name", contents->set->table->run->name);
    pickle_put_text(out, "file", contents->set->source);
    pickle_end(out);
    return true;
}

typedef struct {
    int64_t index;
    const Point *point;
    const Row *result;
    const Build *build;     /* NULL unless it was the build that failed */
    const Attempt *attempt; /* the last attempt, or NULL */
    bool is_first;
} Failure;

typedef void FailureFunc(FILE *out, const Table *table, const Failure *failure);

static bool write_failures(FILE *out, const Contents *contents, FailureFunc *write, GError **error)
{
    const ModularFileSet *set = contents->set;
    for (guint i = 0; i < contents->failures->len; i++) {
        const ModularPoint *failed = &g_array_index(contents->failures, ModularPoint, i);
        guint32 row = point_row(set, failed, 0);
        g_autoptr(ResultLogs) logs =
            history_get_logs(set->history, set->table->run->id, row, error);
        if (!logs)
            return false;
        g_autoptr(Point) point = mesh_point(set, failed);
        const GPtrArray *attempts = logs->attempts;
        const Build *build = logs->build;
        write(out, set->table,
              &(Failure){failed->index, point, table_row(set->table, row),
                         build && build->status != STATUS_BUILT ? build : NULL,
                         attempts->len ? attempts->pdata[attempts->len - 1] : NULL, i == 0});
    }
    return true;
}

static const char *failure_type(const Failure *failure)
{
    if (failure->build || failure->result->status == STATUS_BUILD_FAILED)
        return "build";
    return failure->result->status == STATUS_TIMEOUT ? "timeout" : "execution";
}

static void put_params(GString *json, const Point *point)
{
    json_append_key(json, "params");
    g_string_append_c(json, '{');
    for (int i = 0; i < point->count; i++) {
        const Param *param = &point->bindings[i].param;
        g_autofree char *name =
            g_strconcat(param->flags & PARAM_RUNTIME ? "$" : "", param->name, NULL);
        json_put_value(json, name, point->bindings[i].value);
    }
    g_string_append_c(json, '}');
}

static void write_failure_json(FILE *out, G_GNUC_UNUSED const Table *table, const Failure *failure)
{
    const Attempt *attempt = failure->attempt;
    const char *log = failure->build ? failure->build->log : NULL;
    const char *err = attempt ? attempt->err : log;
    g_autoptr(GString) json = g_string_new("{");
    json_put_value(json, "mesh_idx", value_int(failure->index));
    put_params(json, failure->point);
    json_put_text(json, "failure_type", failure_type(failure));
    json_put_text(json, "exec_stderr", err ? err : "");
    json_put_text(json, "exec_stdout", attempt && attempt->out ? attempt->out : "");
    json_put_text(json, "error", failure->result->error);
    fprintf(out, "%s\n  %s}", failure->is_first ? "" : ",", json->str);
}

static bool write_json(FILE *out, const Contents *contents, GError **error)
{
    const ModularFileSet *set = contents->set;
    g_autoptr(GString) json = g_string_new("{");
    json_put_text(json, "spec_name", set->table->run->name);
    json_put_text(json, "spec_file", set->source);
    json_put_value(json, "num_valid", value_int(contents->valid));
    json_put_value(json, "num_total", value_int(set->total));
    json_append_key(json, "failures");
    fprintf(out, "%s[", json->str);
    bool ok = write_failures(out, contents, write_failure_json, error);
    fputs("]}\n", out);
    return ok;
}

static void write_failure_text(FILE *out, const Table *table, const Failure *failure)
{
    g_autofree char *label = point_label(failure->point, table->run->stem);
    g_autofree char *outcome = result_outcome(failure->result);
    g_autofree char *line =
        g_strdup_printf("mesh_idx: [%" PRId64 "][%s] %s", failure->index, label, outcome);
    format_print_line(out, FORMAT_TABLE, EMPHASIS_PLAIN, line);
    if (failure->build && failure->build->log)
        format_print_block(out, FORMAT_TABLE, failure->build->log);
}

/* Writes the frame's columns up to and including `spec`. */
static void write_table(FILE *out, DataFrame *frame)
{
    g_autoptr(TableWriter) writer = table_writer_new(out, FORMAT_TABLE);
    int width = 0;
    do
        table_writer_add_column(writer, dataframe_name(frame, width));
    while (!g_str_equal(dataframe_name(frame, width++), "spec"));
    dataframe_rewind(frame);
    for (const Value *row; (row = dataframe_next(frame));) {
        for (int i = 0; i < width; i++)
            table_writer_put_value(writer, row[i]);
        table_writer_end_row(writer);
    }
    table_writer_finish(writer);
}

static void put_step(TableWriter *writer, const char *step, double ms)
{
    table_writer_put_text(writer, step);
    table_writer_take_figure(writer, g_strdup_printf("%.0f", ms));
    table_writer_end_row(writer);
}

/* The overhead is known only where the steps cover the whole run and did not overlap. */
static void write_steps(FILE *out, const Contents *contents)
{
    const Progress *progress = &contents->set->table->run->progress;
    double whole = progress->elapsed * 1000, rest = whole - contents->build_ms - contents->run_ms;
    g_autoptr(TableWriter) writer = table_writer_new(out, FORMAT_TABLE);
    table_writer_add_column(writer, "step");
    table_writer_add_column(writer, "elapsed (ms)");
    put_step(writer, "build", contents->build_ms);
    put_step(writer, "execution", contents->run_ms);
    if (rest >= 0 && contents->set->points->len >= progress->finished)
        put_step(writer, "overhead", rest);
    put_step(writer, "whole run", whole);
    table_writer_finish(writer);
}

static bool write_text(FILE *out, const Contents *contents, GError **error)
{
    const ModularFileSet *set = contents->set;
    fputs("Build time stats:\n", out);
    write_table(out, contents->builds);
    g_autofree char *source = g_strdup_printf("Running ['%s']", set->source);
    fputc('\n', out);
    format_print_line(out, FORMAT_TABLE, EMPHASIS_PLAIN, source);
    fprintf(out, "\nNumber of invalid specs: %u (out of %" PRId64 ")\n", contents->failures->len,
            set->total);
    if (!write_failures(out, contents, write_failure_text, error))
        return false;
    fprintf(out, "\nNumber of valid %s specs: %" PRId64 " (out of %" PRId64 ")\n",
            set->build_only ? "built" : "executed", contents->valid, set->total);
    if (dataframe_height(contents->results))
        write_table(out, contents->results);
    fputs("\nTotal elapsed time per step:\n", out);
    write_steps(out, contents);
    return true;
}

static const struct {
    const char *ending;
    bool (*write)(FILE *out, const Contents *contents, GError **error);
} files[] = {
    {".csv", write_csv},
    {".txt", write_text},
    {".failures.json", write_json},
    {".pkl", write_pickle},
};

static bool make_folder(const char *base, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(base);
    return folder_make(folder, error);
}

bool modular_file_set_check(const char *base, GError **error)
{
    bool ok = make_folder(base, error);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_strconcat(base, files[i].ending, NULL);
        g_autoptr(Output) output = output_new(path, error);
        ok = output != NULL;
    }
    return ok;
}

static bool write_file(const Contents *contents, size_t file, GError **error)
{
    g_autofree char *path = g_strconcat(contents->set->base, files[file].ending, NULL);
    if (!protect_check(path, error))
        return false;
    if (files[file].write == write_csv && !dataframe_height(main_frame(contents)))
        return unlink(path) == 0 || errno == ENOENT ||
               fail_work(error, "%s: cannot remove: %s", path, g_strerror(errno));
    g_autoptr(Output) output = output_new(path, error);
    return output && files[file].write(output->stream, contents, error) &&
           output_commit(output, error);
}

bool modular_file_set_write(const ModularFileSet *set, GError **error)
{
    g_autoptr(Contents) contents = make_folder(set->base, error) ? contents_load(set, error) : NULL;
    bool ok = contents != NULL;
    for (size_t i = 0; ok && i < G_N_ELEMENTS(files); i++)
        ok = write_file(contents, i, error);
    return ok;
}
