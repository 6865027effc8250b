#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/query.h"
#include "formats/export.h"

/* Sets `holds`. `mistake` is set instead where the filter does not fit the run. */
static bool test_run(History *history, const Run *run, const Options *options, bool *holds,
                     GError **mistake, GError **error)
{
    g_auto(GStrv) filters = query_filters(options, 0);
    g_autoptr(Ranked) ranked = query_rank_run(history, run->id, options, error);
    if (!ranked)
        return false;
    g_autoptr(GArray) rows = select_rows(ranked->ranking, (const char *const *)filters, mistake);
    *holds = rows && rows->len;
    return true;
}

/* Keeps the runs that hold a matching point. A filter is refused only if it fits no run. */
static bool filter_runs(History *history, GPtrArray *runs, const Options *options, GError **error)
{
    g_autoptr(GError) newest_mistake = NULL;
    bool fits_any = !runs->len;
    for (guint i = runs->len; i--;) {
        g_autoptr(GError) mistake = NULL;
        bool holds;
        if (!test_run(history, runs->pdata[i], options, &holds, &mistake, error))
            return false;
        fits_any |= !mistake;
        if (!newest_mistake)
            newest_mistake = g_steal_pointer(&mistake);
        if (!holds)
            g_ptr_array_remove_index(runs, i);
    }
    if (!fits_any)
        g_propagate_error(error, g_steal_pointer(&newest_mistake));
    return fits_any;
}

static char *format_start(const Run *run, Format format)
{
    if (!format_is_for_people(format))
        return export_timestamp(run->started);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)run->started);
    return time ? g_date_time_format(time, "%F %R") : NULL;
}

static void put_run(Sheet *sheet, Format format, const Run *run)
{
    g_autofree char *started = format_start(run, format);
    g_autofree char *tags = g_strjoinv(" ", run->tags);
    g_autoptr(GString) tags_json = g_string_new(NULL);
    json_append_texts(tags_json, (const char *const *)run->tags);

    sheet_put_value(sheet, value_int(run->id));
    sheet_put_text(sheet, run->name);
    sheet_put_text(sheet, run_state_name(run->state));
    sheet_put_json(sheet, tags_json->str, tags);
    sheet_put_text(sheet, started);
    sheet_put_value(sheet, value_int(export_point_count(run)));
    sheet_put_value(sheet, value_int(run->ok));
    sheet_put_value(sheet, value_int(run->failed));
    sheet_put_text(sheet, run_fact(run, FACT_HOST));
    sheet_put_text(sheet, run_fact(run, FACT_DEVICE));
    sheet_put_text(sheet, run_fact(run, FACT_COMMIT));
    if (run->state != RUN_DONE)
        sheet_style_row(sheet, run_state_is_live(run->state) ? STYLE_GOOD : STYLE_BAD);
    sheet_end_row(sheet);
}

static void print_runs(FILE *out, Format format, const GPtrArray *runs)
{
    static const char *const columns[] = {"id", "name",   "state", "tags",   "started", "points",
                                          "ok", "failed", "host",  "device", "commit"};
    if (!runs->len && format_is_for_people(format))
        return;
    g_autoptr(Sheet) sheet = sheet_new(out, format);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        sheet_add_column(sheet, columns[i]);
    for (guint i = 0; i < runs->len; i++)
        put_run(sheet, format, runs->pdata[i]);
    sheet_finish(sheet);
}

static bool list(History *history, const Options *options, Format format, GError **error)
{
    g_autoptr(GPtrArray) runs = history_list_runs(history, error);
    if (!runs)
        return false;
    bool any = runs->len, filtered = options->operands[0] || options->run.filters;
    if (filtered && !filter_runs(history, runs, options, error))
        return false;
    g_autoptr(Output) output = output_new(options->output, error);
    if (!output)
        return false;
    if (!any)
        command_note("no runs yet in %s; make one with: kbench run SPEC", history_path(history));
    else if (!runs->len)
        command_note("no run holds a point that matches the filter");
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
