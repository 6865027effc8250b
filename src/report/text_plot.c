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
} View;

bool text_plot_parse(const char *name, TextPlot *plot, GError **error)
{
    static const char *const names[] = {"bars", "table", "summary", "none"};
    for (*plot = TEXT_PLOT_BARS; *plot <= TEXT_PLOT_NONE; ++*plot) {
        if (g_str_equal(name, names[*plot]))
            return true;
    }
    return fail_input(error, "--plot: %s is not bars, table, summary or none", name);
}

static int varying_at(const View *view, guint index)
{
    return g_array_index(view->varying, int, index);
}

static int compare_groups(const void *a, const void *b, void *self)
{
    const View *view = self;
    int order = 0;
    for (guint i = 1; i < view->varying->len && !order; i++)
        order = value_compare(table_value(view->table, *(const guint32 *)a, varying_at(view, i)),
                              table_value(view->table, *(const guint32 *)b, varying_at(view, i)));
    return order;
}

static bool has_time(const Row *result)
{
    return result->status == STATUS_OK && result->time_ms > 0;
}

/* Prints the parameters that are fixed, and keeps the others. */
static void sort_params(View *view)
{
    g_autoptr(GString) fixed = g_string_new("Fixed:");
    for (int i = 0; i < (int)view->table->params->len; i++) {
        if (results_is_fixed(view->table, i)) {
            g_string_append_printf(fixed, " %s=", table_param(view->table, i)->param.name);
            value_append(fixed, table_value(view->table, 0, i));
        } else {
            g_array_append_val(view->varying, i);
        }
    }
    if (view->varying->len < view->table->params->len)
        format_print_line(view->out, FORMAT_TABLE, EMPHASIS_FAINT, fixed->str);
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
static void put_time(const View *view, TableWriter *writer, guint32 row, double base, bool bars)
{
    double ms = table_row(view->table, row)->time_ms;
    if (bars)
        put_bar(writer, ms / view->slowest);
    table_writer_take_figure(writer, units_format_time(ms));
    for (int i = 0; i < (int)view->table->metrics->len; i++) {
        double value = table_metric_value(view->table, row, i);
        table_writer_take_figure(writer, isnan(value) ? NULL : units_format_number(value));
    }
    g_autofree char *ratio = base > 0 ? format_ratio(ms, base) : NULL;
    table_writer_put_text(writer, ratio ? ratio : "base");
}

/* The parameters of the group come first, and the axis last. */
static int shown_at(const View *view, guint column)
{
    return varying_at(view, (column + 1) % view->varying->len);
}

static void add_columns(const View *view, TableWriter *writer, bool bars)
{
    for (guint i = 0; i < view->varying->len; i++)
        table_writer_add_column(writer, table_param(view->table, shown_at(view, i))->param.name);
    if (bars)
        table_writer_add_column(writer, "");
    table_writer_add_column(writer, "time/iter");
    for (int i = 0; i < (int)view->table->metrics->len; i++)
        table_writer_add_column(writer, table_metric(view->table, i)->name);
    table_writer_add_column(writer, "vs base");
}

static void print_rows(View *view, bool bars)
{
    g_autoptr(TableWriter) writer = table_writer_new(view->out, FORMAT_TABLE);
    add_columns(view, writer, bars);
    double base = 0;
    for (guint i = 0; i < view->rows->len; i++) {
        guint32 row = select_at(view->rows, i);
        const Row *result = table_row(view->table, row);
        if (i && compare_groups(&row, &g_array_index(view->rows, guint32, i - 1), view))
            base = 0;
        for (guint p = 0; p < view->varying->len; p++)
            table_writer_put_value(writer, table_value(view->table, row, shown_at(view, p)));
        if (has_time(result)) {
            put_time(view, writer, row, base, bars);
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

/* A Mean for each value of the axis, in order of first use. */
static GArray *find_means(const View *view)
{
    GArray *means = g_array_new(false, true, sizeof(Mean));
    guint cells =
        view->varying->len ? table_param(view->table, varying_at(view, 0))->values->len : 1;
    g_autofree guint *places = g_new0(guint, cells); /* by cell, from 1 */
    for (guint i = 0; i < view->rows->len; i++) {
        guint32 row = select_at(view->rows, i);
        guint32 cell = view->varying->len ? table_cell(view->table, row, varying_at(view, 0)) : 0;
        if (!places[cell])
            places[cell] = g_array_set_size(means, means->len + 1)->len;
        Mean *mean = &g_array_index(means, Mean, places[cell] - 1);
        const Row *result = table_row(view->table, row);
        if (cell)
            mean->value = table_value(view->table, row, varying_at(view, 0));
        mean->count++;
        mean->timed += has_time(result);
        mean->sum += has_time(result) ? result->time_ms : 0;
    }
    return means;
}

static void print_summary(const View *view)
{
    g_autoptr(GArray) means = find_means(view);
    g_autoptr(TableWriter) writer = table_writer_new(view->out, FORMAT_TABLE);
    format_print_line(view->out, FORMAT_TABLE, EMPHASIS_STRONG, "Summary");
    table_writer_add_column(writer, view->varying->len
                                        ? table_param(view->table, varying_at(view, 0))->param.name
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
    View view = {out, table, rows, varying, 0};
    sort_params(&view);
    for (size_t row = 0; row < table_size(table); row++)
        view.slowest = fmax(view.slowest, table_row(table, row)->time_ms);
    if (plot != TEXT_PLOT_SUMMARY) {
        g_array_sort_with_data(rows, compare_groups, &view);
        print_rows(&view, plot == TEXT_PLOT_BARS);
        fputc('\n', out);
    }
    print_summary(&view);
}
