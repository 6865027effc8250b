#include "report/text_plot.h"

#include <math.h>

#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/error.h"
#include "base/number.h"
#include "base/units.h"
#include "report/results.h"

enum { BAR_CELLS = 40 };

typedef struct {
    FILE *out;
    const Table *table;
    GArray *rows;
    GArray *varying; /* of int: the axis, then the parameters that make the groups */
    double slowest;
} PlotData;

bool text_plot_parse(const char *name, TextPlot *plot, GError **error)
{
    static const char *const names[] = {"bars", "table", "summary", "none"};
    for (*plot = TEXT_PLOT_BARS; *plot <= TEXT_PLOT_NONE; ++*plot) {
        if (g_str_equal(name, names[*plot]))
            return true;
    }
    return fail_input(error, "--plot: %s is not bars, table, summary or none", name);
}

static int varying_at(const PlotData *data, guint index)
{
    return g_array_index(data->varying, int, index);
}

static int compare_groups(const void *a, const void *b, void *self)
{
    const PlotData *data = self;
    int order = 0;
    for (guint i = 1; i < data->varying->len && !order; i++)
        order = value_compare(table_value(data->table, *(const guint32 *)a, varying_at(data, i)),
                              table_value(data->table, *(const guint32 *)b, varying_at(data, i)));
    return order;
}

static bool has_time(const Row *result)
{
    return result->status == STATUS_OK && result->time_ms > 0;
}

/* Prints the parameters that have one value, and adds the others to `varying`. */
static void split_params(PlotData *data)
{
    g_autoptr(GString) fixed = g_string_new("Fixed:");
    for (int i = 0; i < (int)data->table->params->len; i++) {
        if (results_is_fixed(data->table, i)) {
            g_string_append_printf(fixed, " %s=", table_param(data->table, i)->param.name);
            value_append(fixed, table_value(data->table, 0, i));
        } else {
            g_array_append_val(data->varying, i);
        }
    }
    if (data->varying->len < data->table->params->len)
        format_print_line(data->out, FORMAT_TABLE, EMPHASIS_FAINT, fixed->str);
}

static void put_bar(TableWriter *writer, double share)
{
    const char *cell = g_get_charset(NULL) ? "█" : "#";
    g_autoptr(GString) bar = g_string_new("");
    for (long i = MAX(1, lround(share * BAR_CELLS)); i > 0; i--)
        g_string_append(bar, cell);
    table_writer_put_text(writer, bar->str);
}

static char *format_ratio(double ms, double base)
{
    GString *text = g_string_new("");
    number_append_fixed(text, MAX(ms, base) / MIN(ms, base), 2);
    g_string_append_c(text, 'x');
    if (!g_str_equal(text->str, "1.00x"))
        g_string_append(text, ms < base ? " faster" : " slower");
    return g_string_free(text, false);
}

/* `base` is the first time of its group, or 0 if that is this one. */
static void put_time(const PlotData *data, TableWriter *writer, guint32 row, double base, bool bars)
{
    double ms = table_row(data->table, row)->time_ms;
    if (bars)
        put_bar(writer, ms / data->slowest);
    table_writer_take_figure(writer, units_format_time(ms));
    for (int i = 0; i < (int)data->table->metrics->len; i++) {
        double value = table_metric_value(data->table, row, i);
        table_writer_take_figure(writer, isnan(value) ? NULL : units_format_number(value));
    }
    g_autofree char *ratio = base > 0 ? format_ratio(ms, base) : NULL;
    table_writer_put_text(writer, ratio ? ratio : "base");
}

/* The parameters of the group come first, and the axis last. */
static int shown_at(const PlotData *data, guint column)
{
    return varying_at(data, (column + 1) % data->varying->len);
}

static void add_columns(const PlotData *data, TableWriter *writer, bool bars)
{
    for (guint i = 0; i < data->varying->len; i++)
        table_writer_add_column(writer, table_param(data->table, shown_at(data, i))->param.name);
    if (bars)
        table_writer_add_column(writer, "");
    table_writer_add_column(writer, "time/iter");
    for (int i = 0; i < (int)data->table->metrics->len; i++)
        table_writer_add_column(writer, table_metric(data->table, i)->name);
    table_writer_add_column(writer, "vs base");
}

static void print_rows(PlotData *data, bool bars)
{
    g_autoptr(TableWriter) writer = table_writer_new(data->out, FORMAT_TABLE);
    add_columns(data, writer, bars);
    double base = 0;
    for (guint i = 0; i < data->rows->len; i++) {
        guint32 row = select_at(data->rows, i);
        const Row *result = table_row(data->table, row);
        if (i && compare_groups(&row, &g_array_index(data->rows, guint32, i - 1), data))
            base = 0;
        for (guint p = 0; p < data->varying->len; p++)
            table_writer_put_value(writer, table_value(data->table, row, shown_at(data, p)));
        if (has_time(result)) {
            put_time(data, writer, row, base, bars);
            base = base > 0 ? base : result->time_ms;
        } else {
            g_autofree char *outcome = result_outcome(result);
            table_writer_put_remark(writer, outcome);
            table_writer_style_row(writer, EMPHASIS_BAD);
        }
        table_writer_end_row(writer);
    }
    table_writer_finish(writer);
}

typedef struct {
    Value value;
    double sum;
    int64_t timed, count;
} Mean;

/* Returns a Mean for each value of the axis, in order of first use. */
static GArray *find_means(const PlotData *data)
{
    GArray *means = g_array_new(false, true, sizeof(Mean));
    guint cells =
        data->varying->len ? table_param(data->table, varying_at(data, 0))->values->len : 1;
    g_autofree guint *places = g_new0(guint, cells); /* by cell, from 1 */
    for (guint i = 0; i < data->rows->len; i++) {
        guint32 row = select_at(data->rows, i);
        guint32 cell = data->varying->len ? table_cell(data->table, row, varying_at(data, 0)) : 0;
        if (!places[cell])
            places[cell] = g_array_set_size(means, means->len + 1)->len;
        Mean *mean = &g_array_index(means, Mean, places[cell] - 1);
        const Row *result = table_row(data->table, row);
        if (cell)
            mean->value = table_value(data->table, row, varying_at(data, 0));
        mean->count++;
        mean->timed += has_time(result);
        mean->sum += has_time(result) ? result->time_ms : 0;
    }
    return means;
}

static void print_summary(const PlotData *data)
{
    g_autoptr(GArray) means = find_means(data);
    g_autoptr(TableWriter) writer = table_writer_new(data->out, FORMAT_TABLE);
    format_print_line(data->out, FORMAT_TABLE, EMPHASIS_STRONG, "Summary");
    table_writer_add_column(writer, data->varying->len
                                        ? table_param(data->table, varying_at(data, 0))->param.name
                                        : "");
    table_writer_add_column(writer, "mean time");
    table_writer_add_column(writer, "ok");
    for (guint i = 0; i < means->len; i++) {
        const Mean *mean = &g_array_index(means, Mean, i);
        table_writer_put_value(writer, mean->value);
        table_writer_take_figure(
            writer, mean->timed ? units_format_time(mean->sum / (double)mean->timed) : NULL);
        table_writer_take_figure(
            writer,
            g_strdup_printf("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT, mean->timed, mean->count));
        table_writer_end_row(writer);
    }
    table_writer_finish(writer);
}

void text_plot_print(FILE *out, TextPlot plot, const Table *table, GArray *rows)
{
    if (plot == TEXT_PLOT_NONE || !rows->len)
        return;
    g_autoptr(GArray) varying = g_array_new(false, false, sizeof(int));
    PlotData data = {out, table, rows, varying, 0};
    split_params(&data);
    for (size_t row = 0; row < table_size(table); row++)
        data.slowest = fmax(data.slowest, table_row(table, row)->time_ms);
    if (plot != TEXT_PLOT_SUMMARY) {
        g_array_sort_with_data(rows, compare_groups, &data);
        print_rows(&data, plot == TEXT_PLOT_BARS);
        fputc('\n', out);
    }
    print_summary(&data);
}
