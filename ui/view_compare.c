/* Compare: runs side by side, point by point, each against the first. */
#include <math.h>

#include "base/number.h"
#include "ui/actions.h"
#include "ui/controls.h"
#include "ui/details.h"
#include "ui/format.h"
#include "ui/grid.h"
#include "ui/preamble.h"
#include "ui/starting.h"

/* A column's kind is the LineupKey that orders by it, or one of these. Its index is 0 for run B. */
enum { COLUMN_VERDICT = -1, COLUMN_BAR = -2 };
enum { TIME_WIDTH = 8, BAR_WIDTH = 41, ROOM_FOR_VERDICT = 60 };

/* Bars are to the scale of the largest change, within these bounds on its logarithm. */
static const double least_scale = 0.1, greatest_scale = 1.4;

typedef struct {
    bool winners;
    LineupOrder order;
} Choices;

typedef struct {
    Choices chosen;
    double threshold, scale;
    Lineup *lineup;
} Draft;

static struct {
    Choices chosen;
    Draft shown;
    int64_t base, other; /* the runs of its rows */
    Grid grid;
} self;

static const Pair *pair_at(size_t row)
{
    return lineup_pair(self.shown.lineup, row, 0);
}

static int other_count(void)
{
    return lineup_others(self.shown.lineup);
}

static const Comparison *comparison_at(int other)
{
    return lineup_comparison(self.shown.lineup, other);
}

static bool is_sorted_by(const Column *column)
{
    const LineupOrder *order = &self.chosen.order;
    return column->kind == (int)order->key && column->index == order->other &&
           (order->key != BY_PARAM || g_str_equal(column->title, order->param));
}

static void add_column(Column column)
{
    if (is_sorted_by(&column))
        column.sorted = self.chosen.order.descending ? -1 : 1;
    grid_add(&self.grid, column);
}

static void set_columns(const Lineup *lineup)
{
    grid_reset(&self.grid, lineup->pairs->len);
    for (guint i = 0; i < lineup->params->len; i++)
        add_column((Column){lineup->params->pdata[i], FIT_SCROLLS, .kind = BY_PARAM});
    add_column((Column){"A", FIT_PINNED, .kind = BY_BASE_TIME, .width = TIME_WIDTH});
    for (int i = 0; i < other_count(); i++) {
        /* Two runs against A fit in 80 cells. */
        Fit fit = i < 2 ? FIT_PINNED : FIT_SCROLLS;
        add_column((Column){lineup_letter(i), fit, BY_TIME, i, .width = TIME_WIDTH});
        add_column((Column){"change", fit, BY_CHANGE, .index = i});
    }
    if (other_count() > 1)
        return;
    add_column((Column){"verdict", FIT_PINNED, .kind = COLUMN_VERDICT, .left = true});
    add_column((Column){"slower ◄│► faster", FIT_FILL, .kind = COLUMN_BAR, .width = BAR_WIDTH});
}

/* Of two runs. */
static Column *verdict_column(void)
{
    return grid_column(&self.grid, self.grid.columns->len - 2);
}

static bool has_runs(const App *app)
{
    return app->compared->len > 0;
}

static bool has_pairs(const App *app)
{
    return has_runs(app) && self.shown.lineup && self.shown.lineup->pairs->len;
}

static bool has_many(const App *app)
{
    return app->compared->len > 2;
}

static void *begin(const App *app)
{
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){self.chosen, app->options->threshold, .scale = least_scale};
    if (draft->chosen.order.other + 1 >= (int)app->compared->len)
        draft->chosen.order = (LineupOrder){0};
    return draft;
}

static bool work_out(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    Draft *draft = data;
    CompareOptions options = {terms, draft->chosen.winners, draft->threshold};
    draft->lineup = lineup_new(rankings, &options, error);
    if (!draft->lineup)
        return false;
    if (draft->chosen.order.key != BY_MESH || draft->chosen.order.descending)
        lineup_sort(draft->lineup, draft->chosen.order);
    for (guint i = 0; i < draft->lineup->pairs->len; i++)
        draft->scale = fmax(draft->scale, fabs(log(lineup_pair(draft->lineup, i, 0)->ratio)));
    draft->scale = fmin(draft->scale, greatest_scale);
    return true;
}

/* The row of the same results as that pair, or the first. */
static size_t find_pair(const Lineup *lineup, const Pair *sought)
{
    for (guint i = 0; i < lineup->pairs->len; i++) {
        const Pair *pair = lineup_pair(lineup, i, 0);
        if (sought->base_row == NO_ROW ? pair->new_row == sought->new_row
                                       : pair->base_row == sought->base_row)
            return i;
    }
    return 0;
}

static void take(App *app, void *data)
{
    Draft *draft = data;
    Scroll *scroll = &self.grid.scroll;
    int64_t base = watch_run(app->compared->pdata[0])->id;
    int64_t other = watch_run(app->compared->pdata[1])->id;
    bool stays = has_pairs(app) && scroll->moved && base == self.base && other == self.other;
    scroll->cursor = stays && draft->lineup ? find_pair(draft->lineup, pair_at(scroll->cursor)) : 0;
    self.base = base;
    self.other = other;
    g_clear_pointer(&self.shown.lineup, lineup_free);
    self.shown = *draft;
    self.chosen = draft->chosen;
    draft->lineup = NULL;
    if (self.shown.lineup)
        set_columns(self.shown.lineup);
}

static void draft_free(void *draft)
{
    g_clear_pointer(&((Draft *)draft)->lineup, lineup_free);
    g_free(draft);
}

static void undo(void)
{
    self.chosen = self.shown.chosen;
}

static void fill_param(const Pair *pair, const char *name, Cell *cell)
{
    Value before = lineup_value(comparison_at(0)->base, pair->base_row, name);
    Value after = lineup_value(comparison_at(0)->other, pair->new_row, name);
    if (before.type != VALUE_MISSING && after.type != VALUE_MISSING &&
        !value_equal(before, after)) {
        format_value(cell->text, before);
        g_string_append(cell->text, "→");
        cell->style = STYLE_BOLD;
    }
    format_value(cell->text, after.type == VALUE_MISSING ? before : after);
}

static void fill_time(const Ranking *side, guint32 index, Cell *cell)
{
    const Row *row = index == NO_ROW ? NULL : table_row(side->table, index);
    if (row && row->status != STATUS_OK)
        g_string_assign(cell->text,
                        status_is_failure(row->status) ? "failed" : status_name(row->status));
    else
        format_time(cell->text, row ? row->time_ms : NAN);
    cell->style = row && row->status == STATUS_OK ? STYLE_PLAIN : STYLE_DIM;
}

static void fill_change(const Pair *pair, Cell *cell)
{
    if (isnan(pair->ratio))
        return;
    g_string_printf(cell->text, "%+.0f%%", round((pair->ratio - 1) * 100) + 0.0);
    if (isnan(pair->low) || other_count() > 1)
        return;
    /* The interval is lopsided, and the verdict rests on its side that faces no change. */
    double margin = pair->ratio > 1 ? pair->ratio - pair->low : pair->high - pair->ratio;
    g_string_append(cell->text, " ±");
    gssize start = (gssize)cell->text->len;
    number_append_fixed(cell->text, ceil(margin * 100), 0);
    if ((gssize)cell->text->len == start + 1)
        g_string_append_c(cell->text, ' ');
}

/* Slower grows to the left of the axis, and faster to the right. */
static void fill_bar(const Pair *pair, Cell *cell)
{
    int half = (cell->width - 1) / 2;
    double length =
        isnan(pair->ratio) ? 0 : fmin(fabs(log(pair->ratio)) / self.shown.scale, 1) * half;
    int left_halves = pair->ratio > 1 ? (int)lround(length * 2) : 0;
    g_string_printf(cell->text, "%*s%s", half - (left_halves + 1) / 2, "",
                    left_halves % 2 ? "▐" : "");
    int left_cells = left_halves / 2;
    format_bar(cell->text, left_cells);
    g_string_append(cell->text, "│");
    format_bar(cell->text, pair->ratio < 1 ? length : 0);
}

static bool is_untested(const Pair *pair)
{
    return !isnan(pair->ratio) && isnan(pair->low);
}

static Style verdict_style(Verdict verdict)
{
    if (verdict == VERDICT_FASTER || verdict == VERDICT_FIXED)
        return STYLE_GOOD;
    return verdict == VERDICT_SLOWER || verdict == VERDICT_BROKE ? STYLE_BAD : STYLE_DIM;
}

static void fill_verdict(const Pair *pair, Cell *cell)
{
    g_autofree char *word =
        g_strconcat(verdict_name(pair->verdict), is_untested(pair) ? "?" : "", NULL);
    g_string_append_printf(cell->text, other_count() > 1 ? " %-7s" : "%s", word);
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const Column *column, Cell *cell)
{
    const Pair *pair = lineup_pair(self.shown.lineup, row, column->index);
    if (!pair)
        return;
    cell->style = column->kind == BY_PARAM ? STYLE_PLAIN : verdict_style(pair->verdict);
    if (column->kind == BY_PARAM)
        fill_param(pair, column->title, cell);
    else if (column->kind == BY_BASE_TIME)
        fill_time(comparison_at(0)->base, pair->base_row, cell);
    else if (column->kind == BY_TIME)
        fill_time(comparison_at(column->index)->other, pair->new_row, cell);
    else if (column->kind == BY_CHANGE)
        fill_change(pair, cell);
    else if (column->kind == COLUMN_BAR)
        fill_bar(pair, cell);
    if (column->kind == (other_count() > 1 ? (int)BY_CHANGE : COLUMN_VERDICT))
        fill_verdict(pair, cell);
}

static void draw(App *app, Rect area)
{
    if (!has_runs(app)) {
        draw_empty(area, "No runs are being compared",
                   "Press 4, mark two runs with space, then press c.");
        return;
    }
    if (!self.shown.lineup) {
        draw_empty(area, "These runs cannot be compared in this way",
                   "Press b to compare all points.");
        return;
    }
    const char *note = self.shown.chosen.winners ? "winners" : "";
    preamble_draw(self.shown.lineup, loader_is_partial(app) ? "loading…" : note, &area);
    if (!has_pairs(app)) {
        draw_empty(area, "There are no points to compare",
                   *app->filter ? "Press esc to clear the filter." : "");
        return;
    }
    Rect legend = rect_inset(rect_take_bottom(&area, area.height > 6));
    draw_right(&legend, STYLE_DIM, other_count() > 1 ? "  each against A" : "");
    if (is_untested(pair_at(self.grid.scroll.cursor)))
        draw_text(&legend, STYLE_DIM, "? untested: too few samples to tell it from noise");
    if (other_count() == 1)
        verdict_column()->fit = area.width < ROOM_FOR_VERDICT ? FIT_SPARE : FIT_PINNED;
    grid_draw(&self.grid, area, fill_cell, NULL);
}

static void move(Motion motion)
{
    grid_move(&self.grid, motion);
}

static bool command(const App *app, GStrvBuilder *words)
{
    if (!has_runs(app))
        return false;
    g_strv_builder_add(words, "diff");
    action_add_run_word(words, app->compared->pdata[0]);
    action_add_run_word(words, app->compared->pdata[1]);
    if (self.shown.chosen.winners)
        g_strv_builder_add(words, "--best");
    action_add_ranking_words(words, app);
    return true;
}

static void close_view(void)
{
    g_clear_pointer(&self.shown.lineup, lineup_free);
    grid_clear(&self.grid);
}

static void show_from_top(App *app)
{
    self.grid.scroll.moved = false;
    app->stale = true;
}

static void toggle_winners(App *app, const char *key G_GNUC_UNUSED)
{
    self.chosen.winners = !self.chosen.winners;
    show_from_top(app);
}

static void sort_by(App *app, const Column *column)
{
    LineupKey key = column->kind == COLUMN_VERDICT ? BY_CHANGE : (LineupKey)column->kind;
    self.chosen.order = (LineupOrder){key, column->title, column->index, key == BY_CHANGE};
    show_from_top(app);
}

/* The mesh's order is one more stop on the way round. */
static void step_sort(App *app, const char *key)
{
    guint stops = 1, at = 0;
    for (; stops <= self.grid.columns->len && grid_column(&self.grid, stops - 1)->kind > 0; stops++)
        at = is_sorted_by(grid_column(&self.grid, stops - 1)) ? stops : at;
    at = (at + (key_is(key, ">") ? 1 : stops - 1)) % stops;
    sort_by(app, at ? grid_column(&self.grid, at - 1) : &(Column){.kind = BY_MESH});
}

static void invert_sort(App *app, const char *key G_GNUC_UNUSED)
{
    self.chosen.order.descending = !self.chosen.order.descending;
    show_from_top(app);
}

static void click_title(App *app, const char *key)
{
    const Column *column = grid_column(&self.grid, self.grid.clicked);
    if (is_sorted_by(column))
        invert_sort(app, key);
    else
        sort_by(app, column);
}

/* The run at A, or at B, goes to the end, and those after it move up. */
static void rotate(App *app, const char *key)
{
    g_ptr_array_add(app->compared, g_ptr_array_steal_index(app->compared, key_is(key, "n")));
    app->stale = true;
}

static void open_pair(App *app, const char *key G_GNUC_UNUSED)
{
    details_show_pairs(app, self.shown.lineup, self.grid.scroll.cursor);
}

static void measure_again(App *app, const char *key G_GNUC_UNUSED)
{
    starting_rerun(app, self.shown.chosen.winners);
}

static const Key keys[] = {
    FILTER_KEY,
    {"b", "winners", "compare each problem's winners, or all points again", toggle_winners,
     has_runs},
    {"s", "swap", "swap A and B; of more runs, make the next one A", rotate, has_runs},
    {"n", "next B", "of more than two runs, make the next one B", rotate, has_many},
    {"< >", "sort", "sort by another column; < starts with the worst change", step_sort, has_pairs},
    {"enter", "samples", "show the samples of every run, on one scale", open_pair, has_pairs},
    {"m", "measure again", "measure the rows shown again, A and B interleaved", measure_again,
     has_pairs},
    {"i", "invert", "invert the sort", invert_sort, has_pairs},
    COPY_KEY,
    {GRID_TITLE_KEY, NULL, NULL, click_title, has_pairs},
    {0},
};

static const Drafting drafting = {true, begin, work_out, take, draft_free, undo};

const View compare_view = {"Compare",          keys,         .drafting = &drafting,
                           .draw = draw,       .move = move, .command = command,
                           .close = close_view};
