#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "core/run_filter.h"
#include "export/export.h"

static char *format_start(const Run *run, Format format)
{
    if (!format_is_for_people(format))
        return export_timestamp(run->started);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)run->started);
    return time ? g_date_time_format(time, "%F %R") : NULL;
}

static void put_run(TableWriter *writer, Format format, const Run *run)
{
    g_autofree char *started = format_start(run, format);
    g_autofree char *tags = g_strjoinv(" ", run->tags);
    g_autoptr(GString) tags_json = g_string_new(NULL);
    json_append_texts(tags_json, (const char *const *)run->tags);

    table_writer_put_value(writer, value_int(run->id));
    table_writer_put_text(writer, run->name);
    table_writer_put_text(writer, run_state_name(run->state));
    table_writer_put_json(writer, tags_json->str, tags);
    table_writer_put_text(writer, started);
    table_writer_put_value(writer, value_int(export_point_count(run)));
    table_writer_put_value(writer, value_int(run->ok));
    table_writer_put_value(writer, value_int(run->failed));
    table_writer_put_text(writer, run_fact(run, FACT_HOST));
    table_writer_put_text(writer, run_fact(run, FACT_DEVICE));
    table_writer_put_text(writer, run_fact(run, FACT_COMMIT));
    if (run->state != RUN_DONE)
        table_writer_style_row(writer,
                               run_state_is_live(run->state) ? EMPHASIS_GOOD : EMPHASIS_BAD);
    table_writer_end_row(writer);
}

static void print_runs(FILE *out, Format format, const GPtrArray *runs)
{
    static const char *const columns[] = {"id", "name",   "state", "tags",   "started", "points",
                                          "ok", "failed", "host",  "device", "commit"};
    if (!runs->len && format_is_for_people(format))
        return;
    g_autoptr(TableWriter) writer = table_writer_new(out, format);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_writer_add_column(writer, columns[i]);
    for (guint i = 0; i < runs->len; i++)
        put_run(writer, format, runs->pdata[i]);
    table_writer_finish(writer);
}

static bool list(History *history, const Options *options, Format format, GError **error)
{
    g_autoptr(GPtrArray) runs = history_list_runs(history, error);
    if (!runs)
        return false;
    bool any = runs->len;
    g_auto(GStrv) filters = operands_filters(options, 0);
    if (*filters && !run_filter_apply(history, runs, (const char *const *)filters, error))
        return false;
    g_autoptr(Output) output = output_new(options->output, error);
    if (!output)
        return false;
    if (!any)
        command_note("no runs yet in %s; make one with: kbench run SPEC", history_path(history));
    else if (!runs->len)
        command_note("no run matches the filter");
    print_runs(output->stream, format, runs);
    return output_commit(output, error);
}

static int run_runs(const Options *options, GError **error)
{
    Format format;
    if (!format_parse(options->format, &format, error))
        return EXIT_INPUT;
    g_autoptr(History) history = query_open_history(options, HISTORY_READ, error);
    return history && list(history, options, format, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_runs = {"runs", "[FILTER...]", "list the history", FOR_RUNS, run_runs};
