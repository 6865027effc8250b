#include "analysis/scatter.h"

#include <string.h>

#include "analysis/front.h"
#include "analysis/importance.h"
#include "analysis/pareto.h"
#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/cancel.h"
#include "base/error.h"
#include "base/units.h"
#include "expr/expr.h"

static const double ratio_for_log = 8;
/* Beyond this, a range could overflow. */
static const double largest_figure = 1e100;

/* Reads one figure from the rows of a ranking. */
typedef struct {
    Expr *expr;     /* NULL if the figure is one column */
    CellRef *cells; /* for that column, or for each of the expression's names */
    Value *values;
    guint count;
} FigureReader;

static void reader_clear(FigureReader *reader)
{
    g_clear_pointer(&reader->expr, expr_free);
    g_free(reader->cells);
    g_free(reader->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FigureReader, reader_clear)

static const Column *find_column(const GArray *columns, const char *name)
{
    const Column *alike = NULL, *longer = NULL;
    int longer_count = 0;
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = column_at(columns, i);
        if (g_str_equal(column->name, name))
            return column;
        if (g_ascii_strcasecmp(column->name, name) == 0) {
            alike = column;
        } else if (column->kind == COLUMN_OF_METRIC &&
                   g_ascii_strncasecmp(column->name, name, strlen(name)) == 0) {
            longer = column;
            longer_count++;
        }
    }
    return alike ? alike : longer_count == 1 && *name ? longer : NULL;
}

static bool reader_init(FigureReader *reader, const Ranking *ranking, const GArray *columns,
                        const char *text, GError **error)
{
    const char *const *names = (const char *[]){text, NULL};
    if (!find_column(columns, text)) {
        reader->expr = expr_new(text, error);
        if (!reader->expr) {
            fail_within(error, "%s", text);
            return false;
        }
        names = expr_names(reader->expr);
    }
    reader->count = g_strv_length((char **)names);
    reader->cells = g_new0(CellRef, reader->count + 1);
    reader->values = g_new0(Value, reader->count + 1);
    for (guint i = 0; i < reader->count; i++) {
        reader->cells[i] =
            (CellRef){find_column(columns, names[i] + (*names[i] == '.')), ranking, 0};
        if (!reader->cells[i].column) {
            fail_input(error, "no parameter or metric is named %s", names[i]);
            return false;
        }
    }
    return true;
}

static double reader_read(FigureReader *reader, guint32 row)
{
    for (guint i = 0; i < reader->count; i++) {
        reader->cells[i].row = row;
        reader->values[i] = column_value(&reader->cells[i]);
    }
    Value value;
    if (!reader->expr)
        value = reader->values[0];
    else if (expr_eval(reader->expr, reader->values, &value, NULL) != EXPR_OK)
        return NAN;
    return value_is_number(value) ? value_as_double(value) : NAN;
}

static ScatterAxis describe_axis(const Ranking *ranking, const FigureReader *reader)
{
    if (reader->expr)
        return (ScatterAxis){.name = g_strdup(expr_source(reader->expr))};
    const Column *column = reader->cells[0].column;
    g_assert(column);
    bool maximise = column->kind == COLUMN_OF_METRIC &&
                    objective_column_is_maximised(ranking->table, column->index);
    return (ScatterAxis){g_strdup(column->name), column->is_time, .maximise = maximise};
}

static void fit_axis(Scatter *scatter, int index)
{
    ScatterAxis *axis = &scatter->axes[index];
    axis->low = axis->high = scatter->points[0][index];
    axis->whole = !axis->is_time;
    for (guint i = 0; i < scatter->count; i++) {
        axis->whole = axis->whole && scatter->points[i][index] == floor(scatter->points[i][index]);
        axis->low = MIN(axis->low, scatter->points[i][index]);
        axis->high = MAX(axis->high, scatter->points[i][index]);
    }
    axis->log = axis->low > 1 / largest_figure && axis->high >= ratio_for_log * axis->low;
    double size = fmax(fabs(axis->low), fabs(axis->high));
    if (axis->high - axis->low <= 1e-9 * size + 1 / largest_figure) {
        double margin = size > 1 / largest_figure ? size / 2 : 1;
        axis->low -= margin;
        axis->high += margin;
    }
}

static GArray *find_front(const Scatter *scatter)
{
    g_autofree double *costs = g_new(double, (size_t)SCATTER_AXES * scatter->count);
    for (size_t i = 0; i < scatter->count; i++) {
        for (int axis = 0; axis < SCATTER_AXES; axis++)
            costs[SCATTER_AXES * i + axis] =
                scatter->points[i][axis] * (scatter->axes[axis].maximise ? -1 : 1);
    }
    g_autoptr(GArray) found = pareto_front(costs, scatter->count, SCATTER_AXES);
    GArray *front = g_array_sized_new(false, false, sizeof(guint32), found->len);
    for (guint i = 0; i < found->len; i++) {
        guint32 point =
            select_at(found, scatter->axes[SCATTER_X].maximise ? found->len - 1 - i : i);
        g_array_append_val(front, point);
    }
    return front;
}

static void add_points(Scatter *scatter, const Standings *standings, const ProblemSpan *span,
                       FigureReader *across, FigureReader *up)
{
    for (guint i = span->first; i < span->end; i++) {
        guint32 row = standings->rows[i];
        double x = reader_read(across, row), y = reader_read(up, row);
        if (!(fabs(x) < largest_figure && fabs(y) < largest_figure) ||
            row_has_flag(table_row(scatter->ranking->table, row), FLAG_LOWER_BOUND))
            continue;
        if (row == span->winner)
            g_array_append_val(scatter->winners, scatter->count);
        scatter->rows[scatter->count] = row;
        scatter->points[scatter->count][SCATTER_X] = x;
        scatter->points[scatter->count++][SCATTER_Y] = y;
    }
}

Scatter *scatter_new(const Standings *standings, const char *x, const char *y, GError **error)
{
    const Ranking *ranking = standings->ranking;
    g_autoptr(GArray) columns = result_columns(ranking, IN_FILTER);
    g_auto(FigureReader) across = {0}, up = {0};
    if (!reader_init(&across, ranking, columns, x, error) ||
        !reader_init(&up, ranking, columns, y, error))
        return NULL;
    g_autoptr(Scatter) scatter = g_new(Scatter, 1);
    *scatter = (Scatter){ranking,
                         {describe_axis(ranking, &across), describe_axis(ranking, &up)},
                         .rows = g_new(guint32, standings->count),
                         .points = g_malloc_n(standings->count, sizeof *scatter->points),
                         .winners = g_array_new(false, false, sizeof(guint32))};
    for (guint i = 0; i < standings->spans->len && !cancel_asked(); i++)
        add_points(scatter, standings, standings_span(standings, i), &across, &up);
    if (!scatter->count) {
        fail_input(error, "no result has a number for both %s and %s", y, x);
        return NULL;
    }
    fit_axis(scatter, SCATTER_X);
    fit_axis(scatter, SCATTER_Y);
    bool has_front = standings->spans->len == 1 && !ranking->split->plain;
    scatter->front = has_front ? find_front(scatter) : g_array_new(false, false, sizeof(guint32));
    return g_steal_pointer(&scatter);
}

void scatter_free(Scatter *scatter)
{
    g_free(scatter->axes[SCATTER_X].name);
    g_free(scatter->axes[SCATTER_Y].name);
    g_free(scatter->rows);
    g_free(scatter->points);
    g_array_unref(scatter->winners);
    g_clear_pointer(&scatter->front, g_array_unref);
    g_free(scatter);
}

static bool metric_varies(const Standings *standings, int metric)
{
    double seen = NAN;
    for (guint i = 0; i < standings->count; i++) {
        double value = table_metric_value(standings->ranking->table, standings->rows[i], metric);
        if (!isnan(value) && !isnan(seen) && value != seen)
            return true;
        seen = isnan(value) ? seen : value;
    }
    return false;
}

static int by_value_count(const void *left, const void *right)
{
    const Importance *a = *(Importance *const *)left, *b = *(Importance *const *)right;
    return (a->levels->len < b->levels->len) - (a->levels->len > b->levels->len);
}

GPtrArray *scatter_list_figures(const Standings *standings, const GPtrArray *importance)
{
    const Ranking *ranking = standings->ranking;
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GPtrArray) last = g_ptr_array_new();
    g_ptr_array_add(names, (char *)ranking_objective(ranking));
    const char *second = front_second_objective(ranking);
    if (second)
        g_ptr_array_add(names, (char *)second);
    if (ranking->metric != OBJECTIVE_TIME && g_strcmp0(second, "time") != 0)
        g_ptr_array_add(names, "time");
    for (int i = 0; i < (int)ranking->table->metrics->len; i++) {
        /* A rate only mirrors the time, and the error of a check explains nothing of it. */
        const char *name = table_metric(ranking->table, i)->name;
        bool is_dull = objective_guess(name).maximise || g_str_equal(name, "max_error");
        if (i != ranking->metric && name != second && metric_varies(standings, i))
            g_ptr_array_add(is_dull ? last : names, (char *)name);
    }
    g_autoptr(GPtrArray) params = g_ptr_array_new();
    g_ptr_array_extend(params, (GPtrArray *)importance, NULL, NULL);
    g_ptr_array_sort(params, by_value_count);
    for (guint i = 0; i < params->len; i++) {
        const Importance *param = params->pdata[i];
        if (value_is_number(g_array_index(param->levels, Level, 0).value))
            g_ptr_array_add(names, (char *)param->name);
    }
    g_ptr_array_extend(names, last, NULL, NULL);
    return names;
}

void scatter_axis_include(ScatterAxis *axis, double number)
{
    axis->low = fmin(axis->low, number);
    axis->high = fmax(axis->high, number);
}

double scatter_axis_share(const ScatterAxis *axis, double number)
{
    return axis->log ? log(number / axis->low) / log(axis->high / axis->low)
                     : (number - axis->low) / (axis->high - axis->low);
}

double scatter_axis_number(const ScatterAxis *axis, double share)
{
    return axis->log ? axis->low * pow(axis->high / axis->low, share)
                     : axis->low + share * (axis->high - axis->low);
}

static void add_tick(GArray *ticks, const ScatterAxis *axis, double number)
{
    double share = scatter_axis_share(axis, number);
    if (share > -1e-9 && share < 1 + 1e-9)
        g_array_append_val(ticks, number);
}

static void add_log_ticks(GArray *ticks, const ScatterAxis *axis, int most)
{
    /* Sizes of tiles and the like read best in powers of two. */
    int unused;
    bool binary = frexp(axis->low, &unused) == 0.5 && !axis->is_time;
    double base = binary ? 2 : 10, powers = log(axis->high / axis->low) / log(base);
    int step = (int)ceil(powers / most), first = (int)floor(log(axis->low) / log(base) + 1e-9);
    for (int power = first; power <= first + powers + 1; power += step) {
        add_tick(ticks, axis, pow(base, power));
        if (!binary && powers * 3 <= most + 1) {
            add_tick(ticks, axis, 2 * pow(base, power));
            add_tick(ticks, axis, 5 * pow(base, power));
        } else if (!binary && powers * 2 <= most + 2) {
            add_tick(ticks, axis, 3 * pow(base, power));
        }
    }
}

GArray *scatter_axis_ticks(const ScatterAxis *axis, int most)
{
    GArray *ticks = g_array_new(false, false, sizeof(double));
    most = MAX(most, 2);
    if (axis->log) {
        add_log_ticks(ticks, axis, most);
        return ticks;
    }
    double rough = fmax((axis->high - axis->low) / most, axis->whole),
           power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    for (int i = 0; i <= most + 1; i++)
        add_tick(ticks, axis, (floor(axis->low / step) + i) * step);
    return ticks;
}

char *scatter_axis_format(const ScatterAxis *axis, double number)
{
    if (axis->is_time)
        return units_format_time(number);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return fabs(number) < 1000 ? g_strdup(g_ascii_formatd(text, sizeof text, "%.4g", number + 0.0))
                               : units_format_number(number);
}
