/* Compare: runs side by side, point by point, each against the first. */
#include <math.h>

#include "analysis/select.h"
#include "base/number.h"
#include "ui/actions.h"
#include "ui/details.h"
#include "ui/format.h"
#include "ui/frame.h"
#include "ui/further.h"
#include "ui/grid.h"
#include "ui/upkeep.h"

enum { MOST_WHOLE_WORDS = 4 };
/* A column's index is 0 for run B, 1 for C, and so on. */
enum { COLUMN_PARAM, COLUMN_BASE, COLUMN_OTHER, COLUMN_CHANGE, COLUMN_VERDICT, COLUMN_BAR };
enum { TIME_WIDTH = 8, BAR_WIDTH = 41 };

/* Bars are to the scale of the largest change, within these bounds on its logarithm. */
static const double least_scale = 0.1, greatest_scale = 1.4;

static struct {
    Comparison *comparison;
    int64_t base, other; /* its runs */
    GArray *pairs;       /* its pairs, in the order shown */
    GPtrArray *further;  /* of Further */
    double scale;
    Grid grid;
    bool winners, by_change;
} self;

static const Pair *pair_at(size_t row)
{
    return &g_array_index(self.pairs, Pair, row);
}

/* Of the runs that are held against A. */
static const char *const letters[] = {"B", "C", "D", "E", "F", "G", "H"};

static int other_count(void)
{
    return (int)MIN(1 + self.further->len, G_N_ELEMENTS(letters));
}

static const Comparison *comparison_at(int index)
{
    return index ? ((Further *)self.further->pdata[index - 1])->comparison : self.comparison;
}

static Value value_in(const Ranking *side, guint32 row, const char *name)
{
    int param = row == NO_ROW ? -1 : table_find_param(side->table, name);
    return param < 0 ? value_missing() : table_value(side->table, row, param);
}

static GArray *rows_of(bool base)
{
    GArray *rows = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < self.pairs->len; i++) {
        guint32 row = base ? pair_at(i)->base_row : pair_at(i)->new_row;
        if (row != NO_ROW)
            g_array_append_val(rows, row);
    }
    return rows;
}

static bool has_column(const char *name)
{
    for (guint i = 0; i < self.grid.columns->len; i++) {
        const Column *column = grid_column(&self.grid, i);
        if (g_str_equal(column->title, name))
            return true;
    }
    return false;
}

static void add_params(const Ranking *side, const GArray *rows, bool problem)
{
    for (int i = 0; i < (int)side->table->params->len; i++) {
        const ParamColumn *param = table_param(side->table, i);
        const char *name = param->param.name;
        if (split_is_problem(side->split, name) != problem || has_column(name))
            continue;
        bool few = self.winners || rows->len < 2;
        if (few ? param->values->len > 2 : select_varies(side->table, rows, i))
            grid_add(&self.grid, (Column){name, FIT_SCROLLS, .kind = COLUMN_PARAM});
    }
}

/* Two runs against A fit in 80 cells; any more scroll. */
static void add_run_columns(int index)
{
    Fit fit = index < 2 ? FIT_PINNED : FIT_SCROLLS;
    grid_add(&self.grid, (Column){letters[index], fit, COLUMN_OTHER, index, .width = TIME_WIDTH});
    grid_add(&self.grid,
             (Column){"change", fit, COLUMN_CHANGE, index, .sorted = index ? 0 : -self.by_change});
}

static void set_columns(void)
{
    g_autoptr(GArray) base_rows = rows_of(true);
    g_autoptr(GArray) other_rows = rows_of(false);
    Grid *grid = &self.grid;
    grid_reset(grid, self.pairs->len);
    for (int problem = 1; problem >= 0; problem--) {
        add_params(self.comparison->other, other_rows, problem);
        add_params(self.comparison->base, base_rows, problem);
    }
    grid_add(grid, (Column){"A", FIT_PINNED, .kind = COLUMN_BASE, .width = TIME_WIDTH});
    for (int i = 0; i < other_count(); i++)
        add_run_columns(i);
    if (other_count() > 1)
        return;
    grid_add(grid, (Column){"verdict", FIT_PINNED, .kind = COLUMN_VERDICT, .left = true});
    grid_add(grid, (Column){"", FIT_FILL, .kind = COLUMN_BAR, .width = BAR_WIDTH});
}

static double badness(const Pair *pair)
{
    if (!isnan(pair->ratio))
        return pair->ratio;
    return pair->verdict == VERDICT_BROKE ? INFINITY : 0;
}

static int worse_first(const void *a, const void *b)
{
    return (badness(a) < badness(b)) - (badness(a) > badness(b));
}

/* The cursor goes to the pair of the same results as `current`, if that is given and is there. */
static void order_pairs(const Pair *current)
{
    g_clear_pointer(&self.pairs, g_array_unref);
    self.pairs = g_array_copy(self.comparison->pairs);
    if (self.by_change)
        g_array_sort(self.pairs, worse_first);
    self.scale = least_scale;
    self.grid.scroll.cursor = 0;
    for (guint i = 0; i < self.pairs->len; i++) {
        const Pair *pair = pair_at(i);
        self.scale = fmax(self.scale, fabs(log(pair->ratio)));
        if (current && (current->base_row == NO_ROW ? pair->new_row == current->new_row
                                                    : pair->base_row == current->base_row))
            self.grid.scroll.cursor = i;
    }
    self.scale = fmin(self.scale, greatest_scale);
}

static bool has_runs(const App *app)
{
    return app->base && app->other;
}

static bool has_pairs(const App *app)
{
    return has_runs(app) && self.comparison && self.pairs && self.pairs->len;
}

static bool load_further(App *app, const CompareOptions *options, GError **error)
{
    g_clear_pointer(&self.further, g_ptr_array_unref);
    self.further = g_ptr_array_new_with_free_func(further_free);
    for (guint i = 0; i < app->further->len; i++) {
        const Ranking *other = app_rank(app, app->further->pdata[i]);
        Further *further = further_new(self.comparison->base, other, options, error);
        if (!further)
            return false;
        g_ptr_array_add(self.further, further);
    }
    return true;
}

static bool load(App *app, GStrv terms, GError **error)
{
    if (!has_runs(app))
        return true;
    CompareOptions options = {terms, self.winners, app->options->threshold};
    Comparison *comparison =
        comparison_new(app_rank(app, app->base), app_rank(app, app->other), &options, error);
    g_clear_pointer(&self.comparison, comparison_free);
    self.comparison = comparison;
    if (!comparison || !load_further(app, &options, error))
        return false;

    int64_t base = watch_run(app->base)->id, other = watch_run(app->other)->id;
    bool stays =
        has_pairs(app) && self.grid.scroll.moved && base == self.base && other == self.other;
    Pair current = stays ? *pair_at(self.grid.scroll.cursor) : (Pair){0};
    self.base = base;
    self.other = other;
    order_pairs(stays ? &current : NULL);
    set_columns();
    return true;
}

static void fill_param(const Pair *pair, const char *name, Cell *cell)
{
    Value before = value_in(self.comparison->base, pair->base_row, name);
    Value after = value_in(self.comparison->other, pair->new_row, name);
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
    g_string_append(cell->text, " ±");
    gssize start = (gssize)cell->text->len;
    number_append_fixed(cell->text, ceil((pair->high - pair->low) * 50), 0);
    if ((gssize)cell->text->len == start + 1)
        g_string_append_c(cell->text, ' ');
}

/* Slower grows to the left of the axis, and faster to the right. */
static void fill_bar(const Pair *pair, Cell *cell)
{
    int half = (cell->width - 1) / 2;
    double length = isnan(pair->ratio) ? 0 : fmin(fabs(log(pair->ratio)) / self.scale, 1) * half;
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
    const Pair *pair = pair_at(row);
    if (column->index)
        pair = further_pair(self.further->pdata[column->index - 1], pair->base_row);
    if (!pair)
        return;
    cell->style = column->kind == COLUMN_PARAM ? STYLE_PLAIN : verdict_style(pair->verdict);
    if (column->kind == COLUMN_PARAM)
        fill_param(pair, column->title, cell);
    else if (column->kind == COLUMN_BASE)
        fill_time(self.comparison->base, pair->base_row, cell);
    else if (column->kind == COLUMN_OTHER)
        fill_time(comparison_at(column->index)->other, pair->new_row, cell);
    else if (column->kind == COLUMN_CHANGE)
        fill_change(pair, cell);
    else if (column->kind == COLUMN_BAR)
        fill_bar(pair, cell);
    if (column->kind == (other_count() > 1 ? COLUMN_CHANGE : COLUMN_VERDICT))
        fill_verdict(pair, cell);
}

static void draw_side(Rect *line, const char *name, const Watch *watch)
{
    const char *commit = run_fact(watch_run(watch), FACT_COMMIT);
    g_autoptr(GString) text = g_string_new(NULL);
    format_run(text, watch_run(watch));
    draw_format(line, STYLE_KEY, "%s ", name);
    draw_text(line, STYLE_BOLD, text->str);
    if (watch_run(watch)->state != RUN_DONE)
        draw_format(line, STYLE_BAD, " %s", run_state_name(watch_run(watch)->state));
    draw_format(line, STYLE_DIM, " %s   ", commit ? commit : "");
}

static void append_words(GString *out, GStrv words, guint start, guint end)
{
    if (start == end)
        g_string_append(out, " (none)");
    for (guint i = start; i < end; i++)
        g_string_append_printf(out, " %s", words[i]);
}

/* Long values, such as commands, lose the words that both start or end with. */
static void format_difference(GString *out, const Difference *difference)
{
    g_auto(GStrv) base = g_strsplit(difference->base, " ", -1);
    g_auto(GStrv) other = g_strsplit(difference->other, " ", -1);
    guint start = 0, base_end = g_strv_length(base), other_end = g_strv_length(other);
    if (MAX(base_end, other_end) > MOST_WHOLE_WORDS) {
        while (base[start] && other[start] && g_str_equal(base[start], other[start]))
            start++;
        while (MIN(base_end, other_end) > start &&
               g_str_equal(base[base_end - 1], other[other_end - 1])) {
            base_end--;
            other_end--;
        }
    }
    format_part(out, "%s", difference->name);
    append_words(out, base, start, base_end);
    g_string_append(out, " →");
    append_words(out, other, start, other_end);
}

static void add_findings(Page *page, int index)
{
    const Comparison *comparison = comparison_at(index);
    g_autofree char *summary = comparison_summary(comparison, SEPARATOR);
    if (g_str_has_prefix(summary, "B "))
        *summary = *letters[index];
    page_add(page, NULL, STYLE_PLAIN, summary);

    g_autoptr(GString) differs = g_string_new(NULL);
    for (guint i = 0; i < comparison->differences->len; i++)
        format_difference(differs, comparison->differences->pdata[i]);
    if (differs->len)
        page_add(page, NULL, STYLE_BAD, g_string_prepend(differs, "differs: ")->str);
    g_auto(GStrv) warnings = comparison_warnings(comparison);
    for (GStrv warning = warnings; *warning; warning++)
        page_add(page, NULL, STYLE_BAD, *warning);
}

static void draw_findings(int index, Rect *area, int most)
{
    g_autoptr(Page) page = page_new(NULL, 0);
    add_findings(page, index);
    page_draw(page, rect_take_top(area, MIN(page_height(page, area->width), most)));
}

static void draw_heading(const App *app, Rect *area)
{
    int most = area->height / (2 * other_count() + 1);
    Rect line = rect_inset(rect_take_top(area, 1));
    draw_right(&line, STYLE_DIM, self.winners ? "winners" : "");
    draw_side(&line, "A", app->base);
    for (int i = 0; i < other_count(); i++) {
        if (other_count() > 1)
            line = rect_inset(rect_take_top(area, 1));
        draw_side(&line, letters[i], i ? app->further->pdata[i - 1] : app->other);
        draw_findings(i, area, most);
    }
}

static void draw(App *app, Rect area)
{
    if (!has_runs(app) || !self.comparison) {
        draw_empty(area, "No runs are being compared",
                   "Press 4, mark two runs with space, then press c.");
        return;
    }
    draw_heading(app, &area);
    if (!self.pairs->len) {
        draw_empty(area, "There are no points to compare",
                   *app->filter ? "Press esc to clear the filter." : "");
        return;
    }
    Rect legend = rect_inset(rect_take_bottom(&area, area.height > 6));
    draw_right(&legend, STYLE_DIM, other_count() > 1 ? "  each against A" : "  slower ◄ ► faster");
    if (is_untested(pair_at(self.grid.scroll.cursor)))
        draw_text(&legend, STYLE_DIM, "? untested: too few samples to tell it from noise");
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
    action_add_run_word(words, app->base);
    action_add_run_word(words, app->other);
    if (self.winners)
        g_strv_builder_add(words, "--best");
    return true;
}

static void close_view(void)
{
    g_clear_pointer(&self.comparison, comparison_free);
    g_clear_pointer(&self.pairs, g_array_unref);
    g_clear_pointer(&self.further, g_ptr_array_unref);
    grid_clear(&self.grid);
}

static void rearrange(App *app, const char *key)
{
    self.winners ^= key_is(key, "b");
    self.by_change ^= key_is(key, "< >");
    self.grid.scroll.moved = false;
    app->stale = true;
}

static void swap(App *app, const char *key G_GNUC_UNUSED)
{
    Watch *base = app->base;
    app->base = app->other;
    g_ptr_array_add(app->further, base);
    app->other = g_ptr_array_steal_index(app->further, 0);
    app->stale = true;
}

static void open_pair(App *app, const char *key G_GNUC_UNUSED)
{
    details_show_pair(app, self.comparison, pair_at(self.grid.scroll.cursor));
}

static void measure_again(App *app, const char *key G_GNUC_UNUSED)
{
    upkeep_rerun(app, self.winners);
}

static const Key keys[] = {
    FILTER_KEY,
    {"b", "winners", "compare each problem's winners, or all points again", rearrange, has_runs},
    {"s", "swap", "swap A and B; of more runs, make the next one A", swap, has_runs},
    {"< >", "sort", "sort by change, worst first, or in mesh order again", rearrange, has_pairs},
    {"enter", "both samples", "show the samples of both runs", open_pair, has_pairs},
    {"m", "measure again", "measure the rows shown again, A and B interleaved", measure_again,
     has_pairs},
    {0},
};

const View compare_view = {"Compare", keys, load, NULL, draw, move, command, close_view};
