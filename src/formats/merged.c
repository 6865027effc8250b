#include "formats/merged.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/units.h"
#include "db/evidence.h"
#include "formats/gather.h"
#include "formats/json_put.h"
#include "formats/listing.h"
#include "formats/pickle.h"

static Frame *main_frame(const Gathered *gathered)
{
    return gathered->request->build_only ? gathered->builds : gathered->results;
}

static bool write_csv(FILE *out, const Gathered *gathered, G_GNUC_UNUSED GError **error)
{
    frame_write_csv(out, main_frame(gathered), gathered->request->build_only ? 0 : 1);
    return true;
}

static bool write_pickle(FILE *out, const Gathered *gathered, G_GNUC_UNUSED GError **error)
{
    pickle_begin(out);
    pickle_put_frame(out, "merged_df", main_frame(gathered));
    pickle_put_frame(out, "build_df", gathered->builds);
    pickle_put_text(out, "name", gathered->request->table->run->name);
    pickle_put_text(out, "file", gathered->request->source);
    pickle_end(out);
    return true;
}

typedef struct {
    int64_t index;
    const Point *point;
    const Row *result;
    const Build *build;     /* NULL unless it was the build that failed */
    const Attempt *attempt; /* the last, or NULL */
    bool is_first;
} Failure;

typedef void FailureFunc(FILE *out, const Table *table, const Failure *failure);

static bool write_failures(FILE *out, const Gathered *gathered, FailureFunc *write, GError **error)
{
    const MergedRequest *request = gathered->request;
    for (guint i = 0; i < gathered->failures->len; i++) {
        const MergedPoint *failed = &g_array_index(gathered->failures, MergedPoint, i);
        guint32 row = gather_row(request, failed, 0);
        g_autoptr(Evidence) evidence =
            history_get_evidence(request->history, request->table->run->id, row, error);
        if (!evidence)
            return false;
        g_autoptr(Point) point = gather_point(request, failed);
        const GPtrArray *attempts = evidence->attempts;
        const Build *build = evidence->build;
        write(out, request->table,
              &(Failure){failed->index, point, table_row(request->table, row),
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

static bool write_json(FILE *out, const Gathered *gathered, GError **error)
{
    const MergedRequest *request = gathered->request;
    g_autoptr(GString) json = g_string_new("{");
    json_put_text(json, "spec_name", request->table->run->name);
    json_put_text(json, "spec_file", request->source);
    json_put_value(json, "num_valid", value_int(gathered->valid));
    json_put_value(json, "num_total", value_int(request->total));
    json_append_key(json, "failures");
    fprintf(out, "%s[", json->str);
    bool ok = write_failures(out, gathered, write_failure_json, error);
    fputs("]}\n", out);
    return ok;
}

static void write_failure_text(FILE *out, const Table *table, const Failure *failure)
{
    g_autofree char *label = point_label(failure->point, table->run->stem);
    g_autofree char *outcome = listing_outcome(failure->result);
    g_autofree char *line =
        g_strdup_printf("mesh_idx: [%" PRId64 "][%s] %s", failure->index, label, outcome);
    format_print_line(out, FORMAT_TABLE, STYLE_PLAIN, line);
    if (failure->build && failure->build->log)
        format_print_block(out, FORMAT_TABLE, failure->build->log);
}

/* Up to its column `spec`. */
static void write_table(FILE *out, Frame *frame)
{
    g_autoptr(Sheet) sheet = sheet_new(out, FORMAT_TABLE);
    int width = 0;
    do
        sheet_add_column(sheet, frame_name(frame, width));
    while (!g_str_equal(frame_name(frame, width++), "spec"));
    frame_rewind(frame);
    for (const Value *row; (row = frame_next(frame));) {
        for (int i = 0; i < width; i++)
            sheet_put_value(sheet, row[i]);
        sheet_end_row(sheet);
    }
    sheet_finish(sheet);
}

static void put_step(Sheet *sheet, const char *step, double ms)
{
    sheet_put_text(sheet, step);
    sheet_take_figure(sheet, g_strdup_printf("%.0f", ms));
    sheet_end_row(sheet);
}

/* The overhead is known only where the steps cover the whole run and did not overlap. */
static void write_steps(FILE *out, const Gathered *gathered)
{
    const Progress *progress = &gathered->request->table->run->progress;
    double whole = progress->elapsed * 1000, rest = whole - gathered->build_ms - gathered->run_ms;
    g_autoptr(Sheet) sheet = sheet_new(out, FORMAT_TABLE);
    sheet_add_column(sheet, "step");
    sheet_add_column(sheet, "elapsed (ms)");
    put_step(sheet, "build", gathered->build_ms);
    put_step(sheet, "execution", gathered->run_ms);
    if (rest >= 0 && gathered->request->points->len >= progress->finished)
        put_step(sheet, "overhead", rest);
    put_step(sheet, "whole run", whole);
    sheet_finish(sheet);
}

static bool write_text(FILE *out, const Gathered *gathered, GError **error)
{
    const MergedRequest *request = gathered->request;
    fputs("Build time stats:\n", out);
    write_table(out, gathered->builds);
    g_autofree char *source = g_strdup_printf("Running ['%s']", request->source);
    fputc('\n', out);
    format_print_line(out, FORMAT_TABLE, STYLE_PLAIN, source);
    fprintf(out, "\nNumber of invalid specs: %u (out of %" PRId64 ")\n", gathered->failures->len,
            request->total);
    if (!write_failures(out, gathered, write_failure_text, error))
        return false;
    fprintf(out, "\nNumber of valid %s specs: %" PRId64 " (out of %" PRId64 ")\n",
            request->build_only ? "built" : "executed", gathered->valid, request->total);
    if (frame_height(gathered->results))
        write_table(out, gathered->results);
    fputs("\nTotal elapsed time per step:\n", out);
    write_steps(out, gathered);
    return true;
}

static const struct {
    const char *ending;
    bool (*write)(FILE *out, const Gathered *gathered, GError **error);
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

bool merged_check(const char *base, GError **error)
{
    bool ok = make_folder(base, error);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_strconcat(base, files[i].ending, NULL);
        g_autoptr(Output) output = output_new(path, error);
        ok = output != NULL;
    }
    return ok;
}

static bool write_file(const Gathered *gathered, size_t file, GError **error)
{
    g_autofree char *path = g_strconcat(gathered->request->base, files[file].ending, NULL);
    if (files[file].write == write_csv && !frame_height(main_frame(gathered)))
        return unlink(path) == 0 || errno == ENOENT ||
               fail_work(error, "%s: cannot remove: %s", path, g_strerror(errno));
    g_autoptr(Output) output = output_new(path, error);
    return output && files[file].write(output->stream, gathered, error) &&
           output_commit(output, error);
}

bool merged_write(const MergedRequest *request, GError **error)
{
    g_autoptr(Gathered) gathered =
        make_folder(request->base, error) ? gather_new(request, error) : NULL;
    bool ok = gathered != NULL;
    for (size_t i = 0; ok && i < G_N_ELEMENTS(files); i++)
        ok = write_file(gathered, i, error);
    return ok;
}
