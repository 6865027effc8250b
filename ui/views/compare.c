/* The top of Compare: which runs these are, how each did overall, and how they differ. */
#include <math.h>

#include "analysis/multi_compare.h"
#include "base/number.h"
#include "report/cells.h"
#include "ui/app.h"
#include "ui/draw.h"
#include "ui/input.h"
#include "ui/run_actions.h"
#include "ui/views/result_detail.h"
#include "ui/widgets/pager.h"
#include "ui/widgets/table.h"

enum { SIDE_MARGIN = 6, MOST_FINDING_ROWS = 5 };

static int side_width(const Ranking *side)
{
    const char *commit = run_fact(side->table->run, FACT_COMMIT);
    g_autoptr(GString) text = g_string_new(commit);
    format_run(text, side->table->run);
    return draw_width(text->str) + SIDE_MARGIN;
}

static void draw_side(Rect *line, const char *name, const Ranking *side)
{
    const Run *run = side->table->run;
    const char *commit = run_fact(run, FACT_COMMIT);
    g_autoptr(GString) text = g_string_new(NULL);
    format_run(text, run);
    draw_format(line, STYLE_KEY, "%s ", name);
    draw_text(line, STYLE_BOLD, text->str);
    if (run->state != RUN_DONE)
        draw_format(line, STYLE_BAD, " %s", run_state_name(run->state));
    draw_format(line, STYLE_DIM, " %s   ", commit ? commit : "");
}

static void format_difference(GString *out, const Difference *difference)
{
    g_autofree char *change = difference_describe(difference, "→");
    format_part(out, "%s %s", difference->name, change);
}

static void add_findings(Pager *page, const MultiCompare *multi, int other)
{
    const Comparison *comparison = multi_compare_comparison(multi, other);
    g_autofree char *summary = comparison_summary(comparison, SEPARATOR);
    if (g_str_has_prefix(summary, "B "))
        *summary = *multi_compare_letter(other);
    g_autoptr(GString) text = g_string_new(summary);
    g_string_replace(text, "x ", "× ", 1);
    pager_add(page, NULL, STYLE_PLAIN, text->str);

    g_autoptr(GString) differs = g_string_new(NULL);
    for (guint i = 0; i < comparison->differences->len; i++)
        format_difference(differs, comparison->differences->pdata[i]);
    if (differs->len)
        pager_add(page, NULL, STYLE_BAD, g_string_prepend(differs, "differs: ")->str);
    g_auto(GStrv) warnings = comparison_warnings(comparison);
    for (GStrv warning = warnings; *warning; warning++)
        pager_add(page, NULL, STYLE_BAD, *warning);
}

/* Takes the rows that it needs off `area`. `note` goes in the corner. */
static void draw_header(const MultiCompare *multi, const char *note, Rect *area)
{
    int others = multi_compare_others(multi), most = area->height / (2 * others + 1);
    Rect line = rect_inset(rect_take_top(area, 1));
    draw_right(&line, STYLE_DIM, note);
    draw_side(&line, "A", multi_compare_comparison(multi, 0)->base);
    for (int i = 0; i < others; i++) {
        if (others > 1 ||
            (most > 2 && side_width(multi_compare_comparison(multi, i)->other) > line.width))
            line = rect_inset(rect_take_top(area, 1));
        draw_side(&line, multi_compare_letter(i), multi_compare_comparison(multi, i)->other);
        g_autoptr(Pager) page = pager_new(NULL, 0);
        add_findings(page, multi, i);
        pager_squeeze(page, area->width, MIN(most, MOST_FINDING_ROWS));
        pager_draw(page, rect_take_top(area, MIN(pager_height(page, area->width), most)));
    }
}

/* Compare: runs side by side, point by point, each against the first. */

/* A column's kind is the MultiCompareKey that orders by it, or one of these. Its index is 0 for run
 * B. */
enum { COLUMN_VERDICT = -1, COLUMN_BAR = -2 };
enum { TIME_WIDTH = 8, BAR_WIDTH = 41, ROOM_FOR_VERDICT = 60 };

/* Bars are to the scale of the largest change, within these bounds on its logarithm. */
static const double least_scale = 0.1, greatest_scale = 1.4;

typedef struct {
    bool winners;
    MultiCompareOrder order;
} Choices;

typedef struct {
    Choices chosen;
    double threshold, scale;
    MultiCompare *multi;
} Draft;

static struct {
    Choices chosen;
    Draft shown;
    int64_t base, other; /* the runs of its rows */
    TableWidget grid;
} self;

static const Pair *pair_at(size_t row)
{
    return multi_compare_pair(self.shown.multi, row, 0);
}

static int other_count(void)
{
    return multi_compare_others(self.shown.multi);
}

static const Comparison *comparison_at(int other)
{
    return multi_compare_comparison(self.shown.multi, other);
}

static bool is_sorted_by(const TableColumn *column)
{
    const MultiCompareOrder *order = &self.chosen.order;
    return column->kind == (int)order->key && column->index == order->other &&
           (order->key != BY_PARAM || g_str_equal(column->title, order->param));
}

static void add_column(TableColumn column)
{
    if (is_sorted_by(&column))
        column.sorted = self.chosen.order.descending ? -1 : 1;
    table_widget_add(&self.grid, column);
}

static void set_columns(const MultiCompare *multi)
{
    table_widget_reset(&self.grid, multi->pairs->len);
    for (guint i = 0; i < multi->params->len; i++)
        add_column((TableColumn){multi->params->pdata[i], FIT_SCROLLS, .kind = BY_PARAM});
    add_column((TableColumn){"A", FIT_PINNED, .kind = BY_BASE_TIME, .width = TIME_WIDTH});
    for (int i = 0; i < other_count(); i++) {
        /* Two runs against A fit in 80 cells. */
        Fit fit = i < 2 ? FIT_PINNED : FIT_SCROLLS;
        add_column((TableColumn){multi_compare_letter(i), fit, BY_TIME, i, .width = TIME_WIDTH});
        add_column((TableColumn){"change", fit, BY_CHANGE, .index = i});
    }
    if (other_count() > 1)
        return;
    add_column((TableColumn){"verdict", FIT_PINNED, .kind = COLUMN_VERDICT, .left = true});
    add_column(
        (TableColumn){"slower ◄│► faster", FIT_FILL, .kind = COLUMN_BAR, .width = BAR_WIDTH});
}

/* Of two runs. */
static TableColumn *verdict_column(void)
{
    return table_widget_column(&self.grid, self.grid.columns->len - 2);
}

static bool has_runs(const App *app)
{
    return app->compared->len > 0;
}

static bool has_pairs(const App *app)
{
    return has_runs(app) && self.shown.multi && self.shown.multi->pairs->len;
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
        draft->chosen.order = (MultiCompareOrder){0};
    return draft;
}

static bool compute(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    Draft *draft = data;
    CompareOptions options = {terms, draft->chosen.winners, draft->threshold};
    draft->multi = multi_compare_new(rankings, &options, error);
    if (!draft->multi)
        return false;
    if (draft->chosen.order.key != BY_MESH || draft->chosen.order.descending)
        multi_compare_sort(draft->multi, draft->chosen.order);
    for (guint i = 0; i < draft->multi->pairs->len; i++)
        draft->scale = fmax(draft->scale, fabs(log(multi_compare_pair(draft->multi, i, 0)->ratio)));
    draft->scale = fmin(draft->scale, greatest_scale);
    return true;
}

/* The row of the same results as that pair, or the first. */
static size_t find_pair(const MultiCompare *multi, const Pair *sought)
{
    for (guint i = 0; i < multi->pairs->len; i++) {
        const Pair *pair = multi_compare_pair(multi, i, 0);
        if (sought->base_row == NO_ROW ? pair->new_row == sought->new_row
                                       : pair->base_row == sought->base_row)
            return i;
    }
    return 0;
}

static void apply(App *app, void *data)
{
    Draft *draft = data;
    Scroll *scroll = &self.grid.scroll;
    int64_t base = open_run_run(app->compared->pdata[0])->id;
    int64_t other = open_run_run(app->compared->pdata[1])->id;
    bool stays = has_pairs(app) && scroll->moved && base == self.base && other == self.other;
    scroll->cursor = stays && draft->multi ? find_pair(draft->multi, pair_at(scroll->cursor)) : 0;
    self.base = base;
    self.other = other;
    g_clear_pointer(&self.shown.multi, multi_compare_free);
    self.shown = *draft;
    self.chosen = draft->chosen;
    draft->multi = NULL;
    if (self.shown.multi)
        set_columns(self.shown.multi);
}

static void draft_free(void *draft)
{
    g_clear_pointer(&((Draft *)draft)->multi, multi_compare_free);
    g_free(draft);
}

static void undo(void)
{
    self.chosen = self.shown.chosen;
}

static void fill_param(const Pair *pair, const char *name, Cell *cell)
{
    Value before = multi_compare_value(comparison_at(0)->base, pair->base_row, name);
    Value after = multi_compare_value(comparison_at(0)->other, pair->new_row, name);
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

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const TableColumn *column,
                      Cell *cell)
{
    const Pair *pair = multi_compare_pair(self.shown.multi, row, column->index);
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
    if (!self.shown.multi) {
        draw_empty(area, "These runs cannot be compared in this way",
                   "Press b to compare all points.");
        return;
    }
    const char *note = self.shown.chosen.winners ? "winners" : "";
    draw_header(self.shown.multi, view_refresh_is_partial(app) ? "loading…" : note, &area);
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
    table_widget_draw(&self.grid, area, fill_cell, NULL);
}

static void move(Motion motion)
{
    table_widget_move(&self.grid, motion);
}

static bool command(const App *app, GStrvBuilder *words)
{
    if (!has_runs(app))
        return false;
    g_strv_builder_add(words, "diff");
    app_add_run_word(words, app->compared->pdata[0]);
    app_add_run_word(words, app->compared->pdata[1]);
    if (self.shown.chosen.winners)
        g_strv_builder_add(words, "--best");
    app_add_ranking_words(words, app);
    return true;
}

static void close_view(void)
{
    g_clear_pointer(&self.shown.multi, multi_compare_free);
    table_widget_clear(&self.grid);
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

static void sort_by(App *app, const TableColumn *column)
{
    MultiCompareKey key =
        column->kind == COLUMN_VERDICT ? BY_CHANGE : (MultiCompareKey)column->kind;
    self.chosen.order = (MultiCompareOrder){key, column->title, column->index, key == BY_CHANGE};
    show_from_top(app);
}

/* The mesh's order is one more stop on the way round. */
static void step_sort(App *app, const char *key)
{
    guint stops = 1, at = 0;
    for (; stops <= self.grid.columns->len && table_widget_column(&self.grid, stops - 1)->kind > 0;
         stops++)
        at = is_sorted_by(table_widget_column(&self.grid, stops - 1)) ? stops : at;
    at = (at + (key_is(key, ">") ? 1 : stops - 1)) % stops;
    sort_by(app, at ? table_widget_column(&self.grid, at - 1) : &(TableColumn){.kind = BY_MESH});
}

static void invert_sort(App *app, const char *key G_GNUC_UNUSED)
{
    self.chosen.order.descending = !self.chosen.order.descending;
    show_from_top(app);
}

static void click_title(App *app, const char *key)
{
    const TableColumn *column = table_widget_column(&self.grid, self.grid.clicked);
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
    result_detail_show_pairs(app, self.shown.multi, self.grid.scroll.cursor);
}

static void measure_again(App *app, const char *key G_GNUC_UNUSED)
{
    run_action_rerun(app, self.shown.chosen.winners);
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
    {TABLE_TITLE_KEY, NULL, NULL, click_title, has_pairs},
    {0},
};

static const ViewModelOps model_ops = {true, begin, compute, apply, draft_free, undo};

const View compare_view = {"Compare",          keys,         .model_ops = &model_ops,
                           .draw = draw,       .move = move, .command = command,
                           .close = close_view};
