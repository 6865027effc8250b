#include "cli/report.h"

#include "analysis/select.h"
#include "base/error.h"
#include "cli/command.h"
#include "compat/xla/results.h"
#include "core/query.h"
#include "export/export.h"
#include "export/jax.h"
#include "report/logs.h"
#include "report/results.h"

typedef struct {
    FILE *out;
    Format format;
    History *history;
    const Ranking *ranking;
    const GArray *rows;
    const Options *options;
} Report;

bool report_appends(const Options *options)
{
    return options->format && !g_ascii_strcasecmp(options->format, JAX_FORMAT);
}

bool report_append(const char *place, const Table *table, const GArray *rows, GError **error)
{
    g_autofree char *path = jax_append(place, table, rows, error);
    if (path)
        command_note("appended to %s", path);
    return path != NULL;
}

static bool print_jax(const Report *report, GError **error)
{
    if (!report->out)
        return report_append(report->options->output, report->ranking->table, report->rows, error);
    g_autoptr(GString) lines = jax_report(report->ranking->table, report->rows);
    fputs(lines->str, report->out);
    return true;
}

/* The formats of other tools, which only a run's results have. */
typedef struct {
    const char *name;
    bool (*print)(const Report *report, GError **error);
} ForeignFormat;

static bool print_xla(const Report *report, GError **error)
{
    const Table *table = report->ranking->table;
    if (report->rows->len != 1)
        return fail_input(error, "--format xla holds one result, not %u: choose it with a filter",
                          report->rows->len);
    guint32 row = select_at(report->rows, 0);
    int status = 0;
    if (table->run->id && table_row(table, row)->status == STATUS_RUN_FAILED) {
        g_autoptr(Evidence) evidence =
            history_get_evidence(report->history, table->run->id, row, error);
        if (!evidence)
            return false;
        for (guint i = 0; i < evidence->attempts->len; i++)
            status = ((Attempt *)evidence->attempts->pdata[i])->exit_status;
    }
    xla_print(report->out, table, row, status);
    return true;
}

static bool print_t4(const Report *report, G_GNUC_UNUSED GError **error)
{
    export_t4(report->out, report->ranking, report->rows);
    return true;
}

static const ForeignFormat foreign_formats[] = {
    {"xla", print_xla},
    {JAX_FORMAT, print_jax},
    {"t4", print_t4},
    {NULL, NULL},
};

static const ForeignFormat *find_foreign(const Options *options)
{
    for (const ForeignFormat *format = foreign_formats; options->format && format->name; format++) {
        if (!g_ascii_strcasecmp(format->name, options->format))
            return format;
    }
    return NULL;
}

bool report_is_foreign(const Options *options)
{
    return find_foreign(options);
}

static bool refuse_format(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new("table, csv, json, jsonl, markdown");
    for (const ForeignFormat *format = foreign_formats; format->name; format++)
        g_string_append_printf(names, ", %s", format->name);
    return fail_input(error, "--format: %s is not one of %s", name, names->str);
}

static bool choose_format(const Options *options, Format *format, GError **error)
{
    bool foreign = report_is_foreign(options);
    if (!format_parse(foreign ? "json" : options->format, format, NULL))
        return refuse_format(options->format, error);
    if (options->logs && (foreign || *format == FORMAT_CSV))
        return fail_input(error, "--logs: %s has no place for them; use --format json",
                          foreign ? options->format : "CSV");
    return true;
}

bool report_check_format(const Options *options, GError **error)
{
    Format format;
    return choose_format(options, &format, error);
}

static bool append_logs(void *context, GString *out, size_t row, GError **error)
{
    const Report *report = context;
    g_autoptr(Evidence) evidence =
        history_get_evidence(report->history, report->ranking->table->run->id, row, error);
    if (evidence)
        logs_append_json(out, evidence);
    return evidence != NULL;
}

static bool print_logs(const Report *report, GError **error)
{
    const Table *table = report->ranking->table;
    for (guint i = 0; i < report->rows->len; i++) {
        guint32 row = select_at(report->rows, i);
        g_autoptr(Evidence) evidence =
            history_get_evidence(report->history, table->run->id, row, error);
        if (!evidence)
            return false;
        logs_print(report->out, report->format, table, row, evidence);
    }
    return true;
}

static bool print_report(Report *report, bool logs, GError **error)
{
    const ForeignFormat *foreign = find_foreign(report->options);
    if (foreign)
        return foreign->print(report, error);
    if (format_is_for_people(report->format)) {
        results_print(report->out, report->format, report->ranking, report->rows);
        return !logs || print_logs(report, error);
    }
    query_note_guess(report->ranking, &command_notes);
    if (format_is_json(report->format))
        return export_json(report->out, report->format, report->ranking, report->rows,
                           logs ? append_logs : NULL, report, error);
    export_csv(report->out, report->ranking, report->rows);
    return true;
}

static void note_surprises(const Ranking *ranking, const GArray *rows, const Options *options)
{
    const Run *run = ranking->table->run;
    if (!ranking->size)
        command_note("the run has no results");
    else if (!rows->len)
        command_note("no result matches the filter");
    else if (run->ok && !options->metric && ranking_lacks_objective(ranking))
        command_note("no result has the objective, %s, so they are ranked by time", run->objective);
}

bool report_run(FILE *out, History *history, int64_t run, const Options *options,
                const char *const *filters, GError **error)
{
    g_autoptr(Ranked) ranked = query_rank_run(history, run, options, error);
    return ranked && report_ranking(out, history, ranked->ranking, options, filters, error);
}

bool report_ranking(FILE *out, History *history, const Ranking *ranking, const Options *options,
                    const char *const *filters, GError **error)
{
    Format format;
    if (!choose_format(options, &format, error))
        return false;
    if (options->logs && !ranking->table->run->id)
        return fail_input(error, "--logs: only a run in the history has them");
    /* Until a run has results it has no names to check a filter against. */
    g_autoptr(GArray) rows = select_rows(ranking, ranking->size ? filters : NULL, error);
    if (!rows)
        return false;
    note_surprises(ranking, rows, options);
    if (options->top)
        select_top(ranking, rows, options->top);
    return print_report(&(Report){out, format, history, ranking, rows, options}, options->logs,
                        error);
}
