#include "ui/listing.h"

#include <math.h>

#include "base/number.h"
#include "ui/format.h"

enum { TIME_WIDTH = 8, BAR_WIDTH = 40 };

/* Past this, a few very slow points would flatten the bars of all the rest. */
static const double longest_bar = 10;

static guint32 row_at(const Listing *listing, size_t index)
{
    return g_array_index(listing->rows, guint32, index);
}

guint32 listing_current(const Listing *listing)
{
    size_t cursor = listing->grid.scroll.cursor;
    return listing->rows && cursor < listing->rows->len ? row_at(listing, cursor) : NO_ROW;
}

static void toggle(GHashTable *set, const void *member)
{
    if (!g_hash_table_remove(set, member))
        g_hash_table_add(set, (void *)member);
}

void listing_toggle_column(Listing *listing, const char *title)
{
    if (!listing->hidden)
        listing->hidden = g_hash_table_new(g_str_hash, g_str_equal);
    toggle(listing->hidden, title);
}

bool listing_hides(const Listing *listing, const char *title)
{
    return listing->hidden && g_hash_table_contains(listing->hidden, title);
}

void listing_toggle_mark(Listing *listing)
{
    if (!listing->marks)
        listing->marks = g_hash_table_new(NULL, NULL);
    toggle(listing->marks, GUINT_TO_POINTER(listing_current(listing)));
}

static bool is_marked(const Listing *listing, size_t row)
{
    return listing->marks && g_hash_table_contains(listing->marks, GUINT_TO_POINTER(row));
}

GPtrArray *listing_chosen_points(const Listing *listing)
{
    const Table *table = listing->ranking->table;
    GPtrArray *points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    for (size_t row = 0; listing->marks && row < listing->ranking->size; row++) {
        if (is_marked(listing, row))
            g_ptr_array_add(points, table_point(table, row));
    }
    if (!points->len)
        g_ptr_array_add(points, table_point(table, listing_current(listing)));
    return points;
}

static void add_unless_hidden(Listing *listing, Column column)
{
    if (!listing_hides(listing, column.title))
        grid_add(&listing->grid, column);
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

void listing_format_problem(GString *out, const Ranking *ranking, size_t row)
{
    const Table *table = ranking->table;
    for (int i = 0; i < (int)table->params->len; i++) {
        const ParamColumn *column = table_param(table, i);
        if (column->values->len > 2 && split_is_problem(ranking->split, column->param.name))
            format_binding(out, table, row, i);
    }
}

/* One row, or winners alone. */
static bool is_shortlist(const Listing *listing)
{
    for (guint i = 0; i < listing->rows->len; i++) {
        if (listing->ranking->rank[row_at(listing, i)] != 1)
            return listing->rows->len == 1;
    }
    return true;
}

static void add_params(Listing *listing, bool problem)
{
    const Table *table = listing->ranking->table;
    for (int i = 0; i < (int)table->params->len; i++) {
        const ParamColumn *column = table_param(table, i);
        if (split_is_problem(listing->ranking->split, column->param.name) != problem)
            continue;
        /* A winner is shown with all that was tuned, even what the winners have in common. */
        bool varies = listing->in_full || is_shortlist(listing)
                          ? column->values->len > 2
                          : select_varies(table, listing->rows, i);
        if (varies)
            add_unless_hidden(
                listing, (Column){column->param.name, FIT_SCROLLS, .kind = SORT_PARAM, .index = i});
        else if (listing->rows->len)
            format_binding(listing->constant, table, row_at(listing, 0), i);
    }
}

static void add_metrics(Listing *listing)
{
    const Table *table = listing->ranking->table;
    for (int i = 0; i < (int)table->metrics->len; i++) {
        Fit fit = i == listing->ranking->metric ? FIT_PINNED : FIT_SPARE;
        add_unless_hidden(
            listing, (Column){table_metric(table, i)->name, fit, .kind = SORT_METRIC, .index = i});
    }
}

static void set_columns(Listing *listing)
{
    Grid *grid = &listing->grid;
    const Table *table = listing->ranking->table;
    bool ranked = !listing->ranking->split->plain;
    grid_reset(grid, listing->rows->len);
    grid_add(grid, (Column){ranked ? "rank" : "#", FIT_PINNED, .kind = SORT_RANK});
    add_params(listing, true);
    add_params(listing, false);
    grid_add(grid, (Column){"time", FIT_PINNED, .kind = SORT_TIME, .width = TIME_WIDTH});
    if (table->samples->len > (guint64)table->run->ok)
        add_unless_hidden(listing, (Column){LISTING_SPREAD, FIT_SPARE, .kind = SORT_SPREAD});
    if (ranked)
        add_unless_hidden(listing, (Column){LISTING_SLOWDOWN, FIT_SPARE, .kind = SORT_SLOWDOWN});
    add_metrics(listing);
    if (ranked && listing->worst > 1 && !listing_hides(listing, LISTING_SLOWDOWN))
        grid_add(grid, (Column){"", FIT_FILL, .kind = LISTING_BAR, .width = BAR_WIDTH});
}

GArray *listing_select(const Ranking *ranking, GStrv terms, GError **error)
{
    return select_rows(ranking, ranking->size ? (const char *const *)terms : NULL, error);
}

void listing_set(Listing *listing, const Ranking *ranking, GArray *rows)
{
    Scroll *scroll = &listing->grid.scroll;
    int64_t run = ranking->table->run->id;
    guint32 current = scroll->moved && run == listing->run ? listing_current(listing) : NO_ROW;
    g_clear_pointer(&listing->rows, g_array_unref);
    if (run != listing->run)
        g_clear_pointer(&listing->marks, g_hash_table_unref);
    listing->ranking = ranking;
    listing->run = run;
    listing->rows = rows;
    listing->constant =
        listing->constant ? g_string_truncate(listing->constant, 0) : g_string_new(NULL);
    listing->worst = 1;
    scroll->cursor = 0;
    scroll->moved = false;
    for (size_t i = 0; i < rows->len; i++) {
        listing->worst = fmax(listing->worst, ranking_slowdown(ranking, row_at(listing, i)));
        if (row_at(listing, i) == current) {
            scroll->cursor = i;
            scroll->moved = true;
        }
    }
    listing->worst = fmin(listing->worst, longest_bar);
    set_columns(listing);
}

void listing_clear(Listing *listing)
{
    g_clear_pointer(&listing->rows, g_array_unref);
    if (listing->constant)
        g_string_free(listing->constant, true);
    g_clear_pointer(&listing->hidden, g_hash_table_unref);
    g_clear_pointer(&listing->marks, g_hash_table_unref);
    grid_clear(&listing->grid);
    *listing = (Listing){0};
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

bool listing_is_racing(const Row *row)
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
    if (listing_is_racing(row))
        return has_warning(row) ? "› ! " : "› ";
    return marks[has_warning(row)][row->stage];
}

void listing_format_notes(GString *out, const Row *row)
{
    bool ok = row->status == STATUS_OK;
    if (row->flags)
        format_part(out, "%s%s", ok && has_warning(row) ? "! " : "", row->flags);
    if (ok && row->stage != STAGE_MEASURED && !listing_is_racing(row))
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

static void fill_bar(const Listing *listing, size_t row, Cell *cell)
{
    double share = ranking_slowdown(listing->ranking, row) / listing->worst;
    if (!isnan(share))
        format_bar(cell->text, fmin(share, 1) * cell->width);
    bool leads = listing->ranking->rank[row] == 1 || is_tied(listing->ranking, row);
    cell->style = leads ? STYLE_GOOD : STYLE_DIM;
}

static void fill_cell(const void *owner, size_t index, const Column *column, Cell *cell)
{
    const Listing *listing = owner;
    const Table *table = listing->ranking->table;
    size_t row = row_at(listing, index);
    switch (column->kind) {
    case SORT_RANK:
        fill_rank(listing->ranking, row, cell);
        if (is_marked(listing, row))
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
        fill_slowdown(listing->ranking, row, cell);
        break;
    case SORT_METRIC:
        format_number(cell->text, table_metric_value(table, row, column->index));
        break;
    default:
        fill_bar(listing, row, cell);
    }
}

void listing_draw(Listing *listing, Rect area)
{
    grid_draw(&listing->grid, area, fill_cell, listing);
}
