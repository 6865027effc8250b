#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/stats.h"
#include "base/units.h"
#include "cli/command.h"
#include "formats/sheet.h"
#include "measure/trace.h"

static const char *const statistics[] = {"p50", "p90", "p95", "p99", "avg"};

static double statistic(const GArray *durations, size_t which)
{
    static const double percents[] = {50, 90, 95, 99};
    const double *ms = (const double *)durations->data;
    return which < G_N_ELEMENTS(percents) ? stats_percentile(ms, durations->len, percents[which])
                                          : stats_mean(ms, durations->len);
}

static void print_json(FILE *out, const GArray *durations)
{
    g_autoptr(GString) json = g_string_new("{");
    json_append_key(json, "durations_ms");
    json_append_numbers(json, (const double *)durations->data, durations->len);
    for (size_t i = 0; durations->len && i < G_N_ELEMENTS(statistics); i++) {
        json_append_key(json, statistics[i]);
        json_append_number(json, statistic(durations, i));
    }
    fprintf(out, "%s}\n", json->str);
}

static void print_csv(FILE *out, const GArray *durations)
{
    g_autoptr(Sheet) sheet = sheet_new(out, FORMAT_CSV);
    sheet_add_column(sheet, "durations_ms");
    for (size_t i = 0; i < G_N_ELEMENTS(statistics); i++)
        sheet_add_column(sheet, statistics[i]);
    sheet_put_numbers(sheet, (const double *)durations->data, durations->len);
    for (size_t i = 0; durations->len && i < G_N_ELEMENTS(statistics); i++)
        sheet_put_number(sheet, statistic(durations, i));
    sheet_end_row(sheet);
    sheet_finish(sheet);
}

/* The statistics come last, where a long list does not push them off the screen. */
static void print_for_people(FILE *out, Format format, const GArray *durations)
{
    g_autoptr(Sheet) sheet = sheet_new(out, format);
    sheet_add_column(sheet, "sample");
    sheet_add_column(sheet, "time");
    for (guint i = 0; i < durations->len; i++) {
        sheet_put_value(sheet, value_int(i + 1));
        sheet_take_figure(sheet, units_format_time(g_array_index(durations, double, i)));
        sheet_end_row(sheet);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(statistics); i++) {
        sheet_put_text(sheet, statistics[i]);
        sheet_take_figure(sheet, units_format_time(statistic(durations, i)));
        sheet_style_row(sheet, STYLE_STRONG);
        sheet_end_row(sheet);
    }
    sheet_finish(sheet);
}

static bool print_trace(const Options *options, Format format, GError **error)
{
    g_autofree char *file = trace_find(options->operands[0], error);
    g_autoptr(GArray) durations =
        file ? trace_read(file, options->event, options->per, error) : NULL;
    g_autoptr(Output) output = durations ? output_new(options->output, error) : NULL;
    if (!output)
        return false;
    if (!durations->len)
        command_note("no event's name in %s begins with a match of %s", file, options->event);
    if (format_is_json(format))
        print_json(output->stream, durations);
    else if (format == FORMAT_CSV)
        print_csv(output->stream, durations);
    else if (durations->len)
        print_for_people(output->stream, format, durations);
    return output_commit(output, error);
}

static int run_trace(const Options *options, GError **error)
{
    Format format;
    if (g_strv_length(options->operands) != 1 || !options->event) {
        fail_input(error, "trace needs one PATH and --event REGEX");
        return EXIT_INPUT;
    }
    if (!format_parse(options->format, &format, error))
        return EXIT_INPUT;
    return print_trace(options, format, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_trace = {"trace", "PATH --event REGEX", "read durations from a Chrome trace",
                               FOR_TRACE, run_trace};
