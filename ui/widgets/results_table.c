#include "ui/widgets/results_table.h"

#include <math.h>

#include "analysis/result_columns.h"
#include "mesh/filter_terms.h"
#include "report/cells.h"
#include "results/speedup.h"

enum { BAR_WIDTH = 80, ROOM_FOR_RATIOS = 60, USUAL_CELL_WIDTH = 6 };

/* Bars stop growing at this slowdown, or a few very slow points would flatten all the rest. */
static const double longest_bar = 10;

static guint32 row_at(const ResultsTable *results, size_t index)
{
    return g_array_index(results->rows, guint32, index);
}

guint32 results_table_current(const ResultsTable *results)
{
    size_t cursor = results->widget.scroll.cursor;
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

GArray *results_table_chosen_rows(const ResultsTable *results)
{
    GArray *rows = g_array_new(false, false, sizeof(guint32));
    for (guint32 row = 0; results->marks && row < results->ranking->size; row++) {
        if (is_marked(results, row))
            g_array_append_val(rows, row);
    }
    guint32 current = results_table_current(results);
    return rows->len ? rows : g_array_append_val(rows, current);
}

GPtrArray *results_table_chosen_points(const ResultsTable *results)
{
    g_autoptr(GArray) rows = results_table_chosen_rows(results);
    GPtrArray *points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (guint i = 0; i < rows->len; i++)
        g_ptr_array_add(points, table_point(results->ranking->table, select_at(rows, i)));
    return points;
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

static bool tells_problems_apart(const Ranking *ranking, int param)
{
    const ParamColumn *column = table_param(ranking->table, param);
    return column->values->len > 2 && split_is_problem(ranking->split, column->param.name);
}

void results_table_format_problem(GString *out, const Ranking *ranking, size_t row)
{
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        if (tells_problems_apart(ranking, i))
            format_binding(out, ranking->table, row, i);
    }
}

GStrv results_table_problem_terms(const Ranking *ranking, size_t row)
{
    GStrv terms = g_new0(char *, 1);
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        g_autoptr(GString) binding = g_string_new(NULL);
        if (tells_problems_apart(ranking, i))
            format_binding(binding, ranking->table, row, i);
        if (binding->len) {
            g_auto(GStrv) before = terms;
            terms = filter_terms_bind(before, binding->str);
        }
    }
    return terms;
}

/* Whether the table shows one row, or only winners. */
static bool is_shortlist(const ResultsTable *results)
{
    for (guint i = 0; i < results->rows->len; i++) {
        if (results->ranking->rank[row_at(results, i)] != 1)
            return results->rows->len == 1;
    }
    return true;
}

/* A winner is shown with all that was tuned, even with what the winners have in common. */
static bool param_varies(const ResultsTable *results, int param)
{
    const Table *table = results->ranking->table;
    if (results->in_full || is_shortlist(results))
        return table_param(table, param)->values->len > 2;
    return select_varies(table, results->rows, param);
}

static bool shows_column(const ResultsTable *results, const Column *column)
{
    const Table *table = results->ranking->table;
    bool can_be_hidden = column->kind != COLUMN_BUILTIN || column->help;
    if (can_be_hidden && results_table_hides(results, column->title))
        return false;
    if (column_is(column, "spread"))
        return table->samples->len > (guint64)table->run->ok;
    if (column_is(column, "slowdown"))
        return !results->ranking->split->plain && table->run->ok > 0;
    return true;
}

static void set_columns(ResultsTable *results)
{
    const Ranking *ranking = results->ranking;
    g_autoptr(GArray) columns = result_columns(ranking, IN_TUI);
    bool shows_slowdown = false;
    table_widget_reset(&results->widget, results->rows->len);
    for (guint i = 0; i < columns->len; i++) {
        Column *column = column_at(columns, i);
        if (column_is(column, "rank") && ranking->split->plain)
            column->title = "#";
        if (column->kind == COLUMN_OF_PARAM && !param_varies(results, column->index)) {
            if (results->rows->len)
                format_binding(results->constant, ranking->table, row_at(results, 0),
                               column->index);
        } else if (shows_column(results, column)) {
            table_widget_add(&results->widget, table_column_for(column));
            shows_slowdown |= column_is(column, "slowdown");
        }
    }
    if (shows_slowdown && results->worst > 1)
        table_widget_add(&results->widget, (TableColumn){"", FIT_FILL, .width = BAR_WIDTH});
}

GArray *results_table_select(const Ranking *ranking, GStrv terms, GError **error)
{
    return select_rows(ranking, ranking->size ? (const char *const *)terms : NULL, error);
}

void results_table_set(ResultsTable *results, const Ranking *ranking, GArray *rows)
{
    Scroll *scroll = &results->widget.scroll;
    int64_t run = ranking->table->run->id;
    guint32 current =
        scroll->moved && run == results->run ? results_table_current(results) : NO_ROW;
    if (run == results->run && results->awaited && results->awaited <= ranking->size)
        current = results->awaited - 1;
    if (run != results->run || results->awaited <= ranking->size)
        results->awaited = 0;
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
    table_widget_clear(&results->widget);
    *results = (ResultsTable){0};
}

void results_table_format_notes(GString *out, const Row *row)
{
    bool ok = row->status == STATUS_OK;
    if (ok && row_has_flag(row, FLAG_LOWER_BOUND))
        format_part(out, "> %s: it was cut off", row->flags);
    else if (row->flags)
        format_part(out, "%s%s", ok && result_has_warning(row) ? "! " : "", row->flags);
    if (ok && row->stage != STAGE_MEASURED && !result_is_racing(row))
        format_part(out, "%s%s", result_stage_mark(row->stage), stage_name(row->stage));
    if (ok && row->verified == VERIFIED_YES)
        format_part(out, "checked against the reference");
    if (row_is_unchecked(row))
        format_part(out, ROW_UNCHECKED);
    if (row->fully_checked == VERIFIED_YES)
        format_part(out, "full check");
}

static void fill_bar(const ResultsTable *results, size_t row, Cell *cell)
{
    double share = ranking_slowdown(results->ranking, row) / results->worst;
    if (!isnan(share))
        format_bar(cell->text, share > 1 ? cell->width - 1 : share * cell->width);
    g_string_append(cell->text, share > 1 ? "►" : "");
    cell->style = result_leads(results->ranking, row) ? STYLE_GOOD : STYLE_DIM;
}

static bool is_speedup(const Column *column)
{
    return column->kind == COLUMN_OF_METRIC && g_str_equal(column->name, METRIC_SPEEDUP);
}

static void fill_cell(const void *owner, size_t index, const TableColumn *column, Cell *cell)
{
    const ResultsTable *results = owner;
    size_t row = row_at(results, index);
    if (column->fit == FIT_FILL)
        fill_bar(results, row, cell);
    else
        table_widget_fill(cell, column, results->ranking, row);
    if (column_is(&column->model, "rank") && is_marked(results, row))
        g_string_prepend(cell->text, "● ");
}

int results_table_width(const ResultsTable *results)
{
    int width = 0;
    for (guint i = 0; i < results->widget.columns->len; i++) {
        int title = draw_width(table_widget_column(&results->widget, i)->title);
        width += MAX(title, USUAL_CELL_WIDTH) + 2;
    }
    return width + 2 * USUAL_CELL_WIDTH;
}

/* The ratios stay in view while parameters scroll, unless the screen is very narrow. */
void results_table_draw(ResultsTable *results, Rect area)
{
    for (guint i = 0; i < results->widget.columns->len; i++) {
        TableColumn *column = table_widget_column(&results->widget, i);
        if (!column->sorted &&
            (column_is(&column->model, "slowdown") || is_speedup(&column->model)))
            column->fit = area.width < ROOM_FOR_RATIOS ? column->model.fit : FIT_PINNED;
    }
    table_widget_draw(&results->widget, area, fill_cell, results);
}
