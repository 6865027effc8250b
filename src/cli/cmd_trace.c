/* kbench trace: prints durations from a Chrome trace. */
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/stats.h"
#include "base/units.h"
#include "cli/command.h"
#include "measure/trace.h"
#include "report/table_writer.h"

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
    g_autoptr(TableWriter) writer = table_writer_new(out, FORMAT_CSV);
    table_writer_add_column(writer, "durations_ms");
    for (size_t i = 0; i < G_N_ELEMENTS(statistics); i++)
        table_writer_add_column(writer, statistics[i]);
    table_writer_put_numbers(writer, (const double *)durations->data, durations->len);
    for (size_t i = 0; durations->len && i < G_N_ELEMENTS(statistics); i++)
        table_writer_put_number(writer, statistic(durations, i));
    table_writer_end_row(writer);
    table_writer_finish(writer);
}

/* The statistics come last, where a long list does not push them off the screen. */
static void print_for_people(FILE *out, Format format, const GArray *durations)
{
    g_autoptr(TableWriter) writer = table_writer_new(out, format);
    table_writer_add_column(writer, "sample");
    table_writer_add_column(writer, "time");
    for (guint i = 0; i < durations->len; i++) {
        table_writer_put_value(writer, value_int(i + 1));
        table_writer_take_figure(writer, units_format_time(g_array_index(durations, double, i)));
        table_writer_end_row(writer);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(statistics); i++) {
        table_writer_put_text(writer, statistics[i]);
        table_writer_take_figure(writer, units_format_time(statistic(durations, i)));
        table_writer_style_row(writer, EMPHASIS_STRONG);
        table_writer_end_row(writer);
    }
    table_writer_finish(writer);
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
