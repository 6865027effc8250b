#include "ui/widgets/results_table.h"

#include <math.h>

#include "base/number.h"
#include "report/cells.h"

enum { TIME_WIDTH = 8, BAR_WIDTH = 40 };

/* Past this, a few very slow points would flatten the bars of all the rest. */
static const double longest_bar = 10;

static guint32 row_at(const ResultsTable *results, size_t index)
{
    return g_array_index(results->rows, guint32, index);
}

guint32 results_table_current(const ResultsTable *results)
{
    size_t cursor = results->grid.scroll.cursor;
    return results->rows && cursor < results->rows->len ? row_at(results, cursor) : NO_ROW;
}

static void toggle(GHashTable *set, const void *member)
{
    if (!g_hash_table_remove(set, member))
        g_hash_table_add(set, (void *)member);
}

void results_table_toggle_column(ResultsTable *results, const char *title)
{
    if (!results->hidden)
        results->hidden = g_hash_table_new(g_str_hash, g_str_equal);
    toggle(results->hidden, title);
}

bool results_table_hides(const ResultsTable *results, const char *title)
{
    return results->hidden && g_hash_table_contains(results->hidden, title);
}

void results_table_toggle_mark(ResultsTable *results)
{
    if (!results->marks)
        results->marks = g_hash_table_new(NULL, NULL);
    toggle(results->marks, GUINT_TO_POINTER(results_table_current(results)));
}

static bool is_marked(const ResultsTable *results, size_t row)
{
    return results->marks && g_hash_table_contains(results->marks, GUINT_TO_POINTER(row));
}

GPtrArray *results_table_chosen_points(const ResultsTable *results)
{
    const Table *table = results->ranking->table;
    GPtrArray *points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (size_t row = 0; results->marks && row < results->ranking->size; row++) {
        if (is_marked(results, row))
            g_ptr_array_add(points, table_point(table, row));
    }
    if (!points->len)
        g_ptr_array_add(points, table_point(table, results_table_current(results)));
    return points;
}

static void add_unless_hidden(ResultsTable *results, TableColumn column)
{
    if (!results_table_hides(results, column.title))
        table_widget_add(&results->grid, column);
}

static void format_binding(GString *out, const Table *table, size_t row, int param)
{
    Value value = table_value(table, row, param);
    if (value.type == VALUE_MISSING)
        return;
    g_string_append_printf(out, "%s%s=", out->len ? " " : "",
                           table_param(table, param)->param.name);
    value_append(out, value);
}

void results_table_format_problem(GString *out, const Ranking *ranking, size_t row)
{
    const Table *table = ranking->table;
    for (int i = 0; i < (int)table->params->len; i++) {
        const ParamColumn *column = table_param(table, i);
        if (column->values->len > 2 && split_is_problem(ranking->split, column->param.name))
            format_binding(out, table, row, i);
    }
}

/* One row, or winners alone. */
static bool is_shortlist(const ResultsTable *results)
{
    for (guint i = 0; i < results->rows->len; i++) {
        if (results->ranking->rank[row_at(results, i)] != 1)
            return results->rows->len == 1;
    }
    return true;
}

static void add_params(ResultsTable *results, bool problem)
{
    const Table *table = results->ranking->table;
    for (int i = 0; i < (int)table->params->len; i++) {
        const ParamColumn *column = table_param(table, i);
        if (split_is_problem(results->ranking->split, column->param.name) != problem)
            continue;
        /* A winner is shown with all that was tuned, even what the winners have in common. */
        bool varies = results->in_full || is_shortlist(results)
                          ? column->values->len > 2
                          : select_varies(table, results->rows, i);
        if (varies)
            add_unless_hidden(results, (TableColumn){column->param.name, FIT_SCROLLS,
                                                     .kind = SORT_PARAM, .index = i});
        else if (results->rows->len)
            format_binding(results->constant, table, row_at(results, 0), i);
    }
}

static void add_metrics(ResultsTable *results)
{
    const Table *table = results->ranking->table;
    for (int i = 0; i < (int)table->metrics->len; i++) {
        Fit fit = i == results->ranking->metric ? FIT_PINNED : FIT_SPARE;
        add_unless_hidden(results, (TableColumn){table_metric(table, i)->name, fit,
                                                 .kind = SORT_METRIC, .index = i});
    }
}

static void set_columns(ResultsTable *results)
{
    TableWidget *grid = &results->grid;
    const Table *table = results->ranking->table;
    bool ranked = !results->ranking->split->plain;
    table_widget_reset(grid, results->rows->len);
    table_widget_add(grid, (TableColumn){ranked ? "rank" : "#", FIT_PINNED, .kind = SORT_RANK});
    add_params(results, true);
    add_params(results, false);
    table_widget_add(grid,
                     (TableColumn){"time", FIT_PINNED, .kind = SORT_TIME, .width = TIME_WIDTH});
    if (table->samples->len > (guint64)table->run->ok)
        add_unless_hidden(results,
                          (TableColumn){RESULTS_TABLE_SPREAD, FIT_SPARE, .kind = SORT_SPREAD});
    if (ranked)
        add_unless_hidden(results,
                          (TableColumn){RESULTS_TABLE_SLOWDOWN, FIT_SPARE, .kind = SORT_SLOWDOWN});
    add_metrics(results);
    if (ranked && results->worst > 1 && !results_table_hides(results, RESULTS_TABLE_SLOWDOWN))
        table_widget_add(
            grid, (TableColumn){"", FIT_FILL, .kind = RESULTS_TABLE_BAR, .width = BAR_WIDTH});
}

GArray *results_table_select(const Ranking *ranking, GStrv terms, GError **error)
{
    return select_rows(ranking, ranking->size ? (const char *const *)terms : NULL, error);
}

void results_table_set(ResultsTable *results, const Ranking *ranking, GArray *rows)
{
    Scroll *scroll = &results->grid.scroll;
    int64_t run = ranking->table->run->id;
    guint32 current =
        scroll->moved && run == results->run ? results_table_current(results) : NO_ROW;
    g_clear_pointer(&results->rows, g_array_unref);
    if (run != results->run)
        g_clear_pointer(&results->marks, g_hash_table_unref);
    results->ranking = ranking;
    results->run = run;
    results->rows = rows;
    results->constant =
        results->constant ? g_string_truncate(results->constant, 0) : g_string_new(NULL);
    results->worst = 1;
    scroll->cursor = 0;
    scroll->moved = false;
    for (size_t i = 0; i < rows->len; i++) {
        results->worst = fmax(results->worst, ranking_slowdown(ranking, row_at(results, i)));
        if (row_at(results, i) == current) {
            scroll->cursor = i;
            scroll->moved = true;
        }
    }
    results->worst = fmin(results->worst, longest_bar);
    set_columns(results);
}

void results_table_clear(ResultsTable *results)
{
    g_clear_pointer(&results->rows, g_array_unref);
    if (results->constant)
        g_string_free(results->constant, true);
    g_clear_pointer(&results->hidden, g_hash_table_unref);
    g_clear_pointer(&results->marks, g_hash_table_unref);
    table_widget_clear(&results->grid);
    *results = (ResultsTable){0};
}

static bool is_tied(const Ranking *ranking, size_t row)
{
    return ranking->rank[row] > 1 && ranking->tied[row] == TIED_YES;
}

static void fill_rank(const Ranking *ranking, size_t row, Cell *cell)
{
    if (ranking->split->plain)
        number_append_int(cell->text, table_row(ranking->table, row)->position);
    else if (ranking->rank[row])
        g_string_printf(cell->text, "%s%u", is_tied(ranking, row) ? "=" : "", ranking->rank[row]);
    else
        g_string_assign(cell->text, NO_VALUE);
    cell->style = ranking->rank[row] == 1 ? STYLE_KEY : STYLE_DIM;
}

bool results_table_is_racing(const Row *row)
{
    return row->flags && g_str_has_prefix(row->flags, FLAG_RACING);
}

static bool has_warning(const Row *row)
{
    return row->flags && !g_str_equal(row->flags, FLAG_RACING);
}

/* Before a time: without a warning, and with one. */
static const char *const marks[2][STAGE_COUNT] = {{"* ", "", "x "}, {"* ! ", "! ", "x ! "}};

static const char *mark_of(const Row *row)
{
    if (results_table_is_racing(row))
        return has_warning(row) ? "› ! " : "› ";
    return marks[has_warning(row)][row->stage];
}

void results_table_format_notes(GString *out, const Row *row)
{
    bool ok = row->status == STATUS_OK;
    if (row->flags)
        format_part(out, "%s%s", ok && has_warning(row) ? "! " : "", row->flags);
    if (ok && row->stage != STAGE_MEASURED && !results_table_is_racing(row))
        format_part(out, "%s%s", marks[false][row->stage], stage_name(row->stage));
    if (ok && row->verified == VERIFIED_YES)
        format_part(out, "checked against the reference");
    if (row_is_unchecked(row))
        format_part(out, ROW_UNCHECKED);
}

static void fill_time(const Row *row, Cell *cell)
{
    if (row->status == STATUS_OK) {
        g_string_assign(cell->text, mark_of(row));
        format_time(cell->text, row->time_ms);
        cell->style = has_warning(row) ? STYLE_BAD : STYLE_BOLD;
        return;
    }
    g_string_printf(cell->text, "%s%s%s", status_name(row->status), row->error ? ": " : "",
                    row->error ? row->error : "");
    cell->style = status_is_failure(row->status) ? STYLE_BAD : STYLE_DIM;
    cell->spans = true;
}

static void fill_spread(double share, Cell *cell)
{
    cell->style = STYLE_DIM;
    if (isnan(share))
        return;
    number_append_fixed(cell->text, share * 100, share < 0.0995);
    g_string_append_c(cell->text, '%');
}

static void fill_slowdown(const Ranking *ranking, size_t row, Cell *cell)
{
    double slowdown = ranking_slowdown(ranking, row);
    if (ranking->rank[row] == 1 || is_tied(ranking, row)) {
        g_string_assign(cell->text, ranking->rank[row] == 1 ? "best" : "tied");
        cell->style = STYLE_GOOD;
    } else if (!isnan(slowdown)) {
        format_number(cell->text, slowdown);
        g_string_append(cell->text, "×");
    }
}

static void fill_bar(const ResultsTable *results, size_t row, Cell *cell)
{
    double share = ranking_slowdown(results->ranking, row) / results->worst;
    if (!isnan(share))
        format_bar(cell->text, fmin(share, 1) * cell->width);
    bool leads = results->ranking->rank[row] == 1 || is_tied(results->ranking, row);
    cell->style = leads ? STYLE_GOOD : STYLE_DIM;
}

static void fill_cell(const void *owner, size_t index, const TableColumn *column, Cell *cell)
{
    const ResultsTable *results = owner;
    const Table *table = results->ranking->table;
    size_t row = row_at(results, index);
    switch (column->kind) {
    case SORT_RANK:
        fill_rank(results->ranking, row, cell);
        if (is_marked(results, row))
            g_string_prepend(cell->text, "● ");
        break;
    case SORT_PARAM:
        format_value(cell->text, table_value(table, row, column->index));
        break;
    case SORT_TIME:
        fill_time(table_row(table, row), cell);
        break;
    case SORT_SPREAD:
        fill_spread(table_spread(table, row), cell);
        break;
    case SORT_SLOWDOWN:
        fill_slowdown(results->ranking, row, cell);
        break;
    case SORT_METRIC:
        format_number(cell->text, table_metric_value(table, row, column->index));
        break;
    default:
        fill_bar(results, row, cell);
    }
}

void results_table_draw(ResultsTable *results, Rect area)
{
    table_widget_draw(&results->grid, area, fill_cell, results);
}
