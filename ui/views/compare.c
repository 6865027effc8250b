/* The Compare view shows runs side by side, point by point, each against the first. Its header says
 * which runs these are, how each did overall and how they differ. The columns of its table come
 * from report/diff_columns.c. */
#include <math.h>

#include "analysis/multi_compare.h"
#include "base/units.h"
#include "base/words.h"
#include "report/cells.h"
#include "report/diff_columns.h"
#include "ui/app.h"
#include "ui/draw.h"
#include "ui/input.h"
#include "ui/run_actions.h"
#include "ui/views/result_detail.h"
#include "ui/views/source_diff.h"
#include "ui/widgets/pager.h"
#include "ui/widgets/table.h"

enum { SIDE_MARGIN = 6, SIDE_GAP = 3, MAX_SUMMARY_ROWS = 5, ROOM_FOR_SUMMARY = 12 };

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
    if (run->state != RUN_DONE && !(run->state == RUN_RUNNING && run_is_for_comparing(run)))
        draw_format(line, STYLE_BAD, " %s", run_state_name(run->state));
    if (commit && draw_width(commit) < line->width)
        draw_format(line, STYLE_DIM, " %s", commit);
    rect_take_left(line, SIDE_GAP);
}

static void format_difference(GString *out, const Difference *difference)
{
    g_autofree char *change = difference_describe(difference, "→");
    format_part(out, "%s %s", difference->name, change);
}

static char *describe_outcome(const MultiCompare *multi, int other)
{
    g_autofree char *summary = comparison_summary(multi_compare_comparison(multi, other),
                                                  multi_compare_letter(other), SEPARATOR);
    GString *text = g_string_new(summary);
    g_string_replace(text, "x ", "× ", 1);
    g_string_replace(text, " removed", " only in A", 1);
    return g_string_free(text, false);
}

static void add_summary(Pager *pager, const MultiCompare *multi, int other)
{
    const Comparison *comparison = multi_compare_comparison(multi, other);
    g_autofree char *outcome = describe_outcome(multi, other);
    pager_add(pager, NULL, STYLE_PLAIN, outcome);

    g_autoptr(GString) differs = g_string_new(NULL);
    for (guint i = 0; i < comparison->differences->len; i++)
        format_difference(differs, comparison->differences->pdata[i]);
    if (differs->len)
        pager_add(pager, NULL, STYLE_BAD, g_string_prepend(differs, "differs: ")->str);
    g_auto(GStrv) warnings = comparison_warnings(comparison);
    for (GStrv warning = warnings; *warning; warning++)
        pager_add(pager, NULL, STYLE_BAD, *warning);
}

static void add_once(GPtrArray *words, const char *word)
{
    if (!g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
        words_add(words, word);
}

/* Draws one line with the warnings about any of the runs, and the names of what differs. */
static void draw_all_differences(const MultiCompare *multi, Rect *area)
{
    g_autoptr(GPtrArray) parts = words_new();
    g_autoptr(GPtrArray) names = words_new();
    for (int other = 0; other < multi_compare_others(multi); other++) {
        const Comparison *comparison = multi_compare_comparison(multi, other);
        g_auto(GStrv) warnings = comparison_warnings(comparison);
        for (GStrv warning = warnings; *warning; warning++)
            add_once(parts, *warning);
        for (guint i = 0; i < comparison->differences->len; i++)
            add_once(names, ((const Difference *)comparison->differences->pdata[i])->name);
    }
    g_autofree char *list = g_strjoinv(", ", (GStrv)words_lend(names));
    if (names->len)
        words_add_printf(parts, "differs: %s (enter says how)", list);
    g_autofree char *text = g_strjoinv(SEPARATOR, (GStrv)words_lend(parts));
    Rect line = rect_inset(rect_take_top(area, parts->len > 0));
    draw_text(&line, STYLE_BAD, text);
}

/* Gives each run after A one line. */
static void draw_brief_summaries(const MultiCompare *multi, Rect *area)
{
    int width = 0;
    for (int i = 0; i < multi_compare_others(multi); i++) {
        g_autoptr(GString) name = g_string_new("B  ");
        format_run(name, multi_compare_comparison(multi, i)->other->table->run);
        width = MAX(width, draw_width(name->str));
    }
    for (int i = 0; i < multi_compare_others(multi); i++) {
        Rect line = rect_inset(rect_take_top(area, 1));
        Rect side = rect_take_left(&line, MIN(width, line.width / 3) - 1);
        draw_side(&side, multi_compare_letter(i), multi_compare_comparison(multi, i)->other);
        g_autofree char *outcome = describe_outcome(multi, i);
        draw_format(&line, STYLE_PLAIN, "  %s", outcome);
    }
    draw_all_differences(multi, area);
}

/* Takes the rows that it needs from the top of `area`. `note` goes in the right corner. */
static void draw_header(const MultiCompare *multi, const char *note, Rect *area)
{
    int others = multi_compare_others(multi), most = area->height / (2 * others + 1);
    Rect line = rect_inset(rect_take_top(area, 1));
    draw_right(&line, STYLE_DIM, note);
    draw_side(&line, "A", multi_compare_comparison(multi, 0)->base);
    if (others > 1 && area->height < others * ROOM_FOR_SUMMARY) {
        draw_brief_summaries(multi, area);
        return;
    }
    for (int i = 0; i < others; i++) {
        if (others > 1 ||
            (most > 2 && side_width(multi_compare_comparison(multi, i)->other) > line.width))
            line = rect_inset(rect_take_top(area, 1));
        draw_side(&line, multi_compare_letter(i), multi_compare_comparison(multi, i)->other);
        g_autoptr(Pager) pager = pager_new(NULL, 0);
        add_summary(pager, multi, i);
        pager_squeeze(pager, area->width, MIN(most, MAX_SUMMARY_ROWS));
        pager_draw(pager, rect_take_top(area, MIN(pager_height(pager, area->width), most)));
    }
}

enum { BAR_WIDTH = 101, ROOM_FOR_VERDICT = 60 };

/* The largest change sets the scale of the bars, within these bounds on its logarithm. */
static const double least_scale = 0.1, greatest_scale = 1.4;

typedef struct {
    bool winners;
    Column sort; /* zeroed for the mesh's order. Its index is the run, with 0 for B */
    bool descending;
} ViewSettings;

typedef struct {
    ViewSettings settings;
    double threshold, scale;
    MultiCompare *multi;
} CompareModel;

static struct {
    ViewSettings settings;
    CompareModel shown;
    int64_t base, other; /* the ids of runs A and B, as shown */
    TableWidget widget;
} self;

static const Pair *pair_at(size_t row)
{
    return multi_compare_pair(self.shown.multi, row, 0);
}

static int other_count(void)
{
    return multi_compare_others(self.shown.multi);
}

static bool is_sorted_by(const TableColumn *column)
{
    return column->model.name && column_equal(&column->model, &self.settings.sort);
}

static void add_column(const Column *model)
{
    TableColumn column = table_column_for(model);
    if (is_sorted_by(&column))
        column.sorted = self.settings.descending ? -1 : 1;
    table_widget_add(&self.widget, column);
}

/* Adds the time and the change of each run after A. Two of those runs fit in 80 cells. */
static void add_run_columns(Column time, Column change)
{
    for (int i = 0; i < other_count(); i++) {
        time.title = multi_compare_letter(i);
        time.index = change.index = i;
        time.fit = change.fit = i < 2 ? FIT_PINNED : FIT_SCROLLS;
        add_column(&time);
        add_column(&change);
    }
}

static bool shows_column(const MultiCompare *multi, const Column *column)
{
    if (column_is(column, "pairs"))
        return other_count() == 1 && multi_compare_comparison(multi, 0)->in_pairs;
    return !column_is(column, "new_value") && !(column_is(column, "verdict") && other_count() > 1);
}

static void set_columns(const MultiCompare *multi)
{
    g_autoptr(GArray) columns = diff_columns(multi->params, IN_TUI);
    table_widget_reset(&self.widget, multi->pairs->len);
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = column_at(columns, i);
        if (column_is(column, "change"))
            add_run_columns(*column_at(columns, i - 1), *column);
        else if (shows_column(multi, column))
            add_column(column);
    }
    if (other_count() == 1)
        table_widget_add(&self.widget,
                         (TableColumn){"slower ◄│► faster", FIT_FILL, .width = BAR_WIDTH});
}

/* Returns the first built-in column of that name, which must be shown. */
static TableColumn *find_column(const char *name)
{
    guint i = 0;
    while (!column_is(&table_widget_column(&self.widget, i)->model, name))
        i++;
    return table_widget_column(&self.widget, i);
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
    CompareModel *model = g_new(CompareModel, 1);
    *model = (CompareModel){self.settings, app->options->threshold, .scale = least_scale};
    if (model->settings.sort.index + 1 >= (int)app->compared->len)
        model->settings = (ViewSettings){.winners = self.settings.winners};
    return model;
}

static int by_presence(const void *a, const void *b)
{
    return (((const Pair *)a)->new_row == NO_ROW) - (((const Pair *)b)->new_row == NO_ROW);
}

static bool compute(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    CompareModel *model = data;
    CompareOptions options = {terms, model->settings.winners, .threshold = model->threshold};
    model->multi = multi_compare_new(rankings, &options, error);
    if (!model->multi)
        return false;
    const Column *sort = model->settings.sort.name ? &model->settings.sort : NULL;
    if (sort || model->settings.descending)
        diff_sort(model->multi, sort, model->settings.descending);
    if (multi_compare_comparison(model->multi, 0)->counts[VERDICT_REMOVED])
        g_array_sort(model->multi->pairs, by_presence);
    for (guint i = 0; i < model->multi->pairs->len; i++)
        model->scale = fmax(model->scale, fabs(log(multi_compare_pair(model->multi, i, 0)->ratio)));
    model->scale = fmin(model->scale, greatest_scale);
    return true;
}

/* Returns the row that has the same results as that pair, or else the first row. */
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
    CompareModel *model = data;
    Scroll *scroll = &self.widget.scroll;
    int64_t base = open_run_record(app->compared->pdata[0])->id;
    int64_t other = open_run_record(app->compared->pdata[1])->id;
    bool stays = has_pairs(app) && scroll->moved && base == self.base && other == self.other;
    scroll->cursor = stays && model->multi ? find_pair(model->multi, pair_at(scroll->cursor)) : 0;
    self.base = base;
    self.other = other;
    g_clear_pointer(&self.shown.multi, multi_compare_free);
    self.shown = *model;
    self.settings = model->settings;
    model->multi = NULL;
    if (self.shown.multi)
        set_columns(self.shown.multi);
}

static void model_free(void *model)
{
    g_clear_pointer(&((CompareModel *)model)->multi, multi_compare_free);
    g_free(model);
}

static void undo(void)
{
    self.settings = self.shown.settings;
}

/* Slower grows to the left of the axis, and faster to the right. A bar that is cut short ends in an
 * arrow. */
static void fill_bar(const Pair *pair, Cell *cell)
{
    int half = (cell->width - 1) / 2;
    double share = isnan(pair->ratio) ? 0 : fabs(log(pair->ratio)) / self.shown.scale;
    bool is_cut = share > 1;
    double length = is_cut ? half - 1 : share * half;
    int left_halves = pair->ratio > 1 ? (int)lround(length * 2) : 0;
    if (is_cut && pair->ratio > 1)
        g_string_assign(cell->text, "◄");
    else
        g_string_printf(cell->text, "%*s%s", half - (left_halves + 1) / 2, "",
                        left_halves % 2 ? "▐" : "");
    int left_cells = left_halves / 2;
    format_bar(cell->text, left_cells);
    g_string_append(cell->text, "│");
    format_bar(cell->text, pair->ratio < 1 ? length : 0);
    g_string_append(cell->text, is_cut && pair->ratio < 1 ? "►" : "");
    cell->style = style_for_emphasis(diff_verdict_emphasis(pair->verdict));
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const TableColumn *column,
                      Cell *cell)
{
    DiffRow open_spec = diff_row(self.shown.multi, &column->model, row);
    if (!open_spec.pair)
        return;
    if (column->fit == FIT_FILL)
        fill_bar(open_spec.pair, cell);
    else
        table_widget_fill(cell, column, &open_spec, 0);
}

/* Says what is being done about the verdicts that are open, or what could be. */
static void draw_doubt(Rect *line)
{
    const Comparison *comparison = multi_compare_comparison(self.shown.multi, 0);
    const Pair *pair = pair_at(self.widget.scroll.cursor);
    if (comparison_is_settling(comparison)) {
        g_autofree char *elapsed =
            units_format_clock(comparison->other->table->run->progress.elapsed);
        draw_format(line, STYLE_BOLD, "Measuring in pairs until all is decided, %s", elapsed);
    } else if (diff_is_untested(pair)) {
        draw_text(line, STYLE_DIM, "? untested: too few samples to tell it from noise");
    } else if (pair->verdict == VERDICT_UNSURE && !comparison->in_pairs) {
        draw_text(line, STYLE_DIM, "unsure: noise could explain it; m settles that");
    }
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
    const char *note = self.shown.settings.winners ? "winners" : "";
    draw_header(self.shown.multi, view_refresh_is_partial(app) ? "loading…" : note, &area);
    if (!has_pairs(app)) {
        draw_empty(area, "There are no points to compare",
                   *app->filter ? "Press esc to clear the filter." : "");
        return;
    }
    Rect legend = rect_inset(rect_take_bottom(&area, area.height > 6));
    draw_right(&legend, STYLE_DIM, other_count() > 1 ? "  each against A" : "");
    draw_doubt(&legend);
    if (other_count() == 1)
        find_column("verdict")->fit = area.width < ROOM_FOR_VERDICT ? FIT_SPARE : FIT_PINNED;
    table_widget_draw(&self.widget, area, fill_cell, NULL);
}

static void move(Motion motion)
{
    table_widget_move(&self.widget, motion);
}

static bool command(const App *app, GPtrArray *words)
{
    if (!has_runs(app))
        return false;
    words_add(words, "diff");
    app_add_run_word(words, app->compared->pdata[0]);
    app_add_run_word(words, app->compared->pdata[1]);
    if (self.shown.settings.winners)
        words_add(words, "--best");
    app_add_ranking_words(words, app);
    return true;
}

static void close_view(void)
{
    g_clear_pointer(&self.shown.multi, multi_compare_free);
    table_widget_clear(&self.widget);
}

static void show_from_top(App *app)
{
    self.widget.scroll.moved = false;
    app->stale = true;
}

static void toggle_winners(App *app, const char *key G_GNUC_UNUSED)
{
    self.settings.winners = !self.settings.winners;
    show_from_top(app);
}

static void sort_by(App *app, const Column *column)
{
    self.settings.sort = column_is(column, "verdict") ? find_column("change")->model : *column;
    self.settings.descending = self.settings.sort.highest_first;
    show_from_top(app);
}

/* Steps through the mesh's order, and then through the columns before the verdict. */
static void step_sort(App *app, const char *key)
{
    guint stops = 1;
    guint at = 0;
    for (guint i = 0; i < self.widget.columns->len; i++) {
        const TableColumn *column = table_widget_column(&self.widget, i);
        if (column_is(&column->model, "verdict"))
            break;
        if (is_sorted_by(column))
            at = stops;
        stops++;
    }
    at = (at + (key_is(key, ">") ? 1 : stops - 1)) % stops;
    sort_by(app, at ? &table_widget_column(&self.widget, at - 1)->model : &(Column){0});
}

static void invert_sort(App *app, const char *key G_GNUC_UNUSED)
{
    self.settings.descending = !self.settings.descending;
    show_from_top(app);
}

static void click_title(App *app, const char *key)
{
    const TableColumn *column = table_widget_column(&self.widget, self.widget.clicked);
    if (is_sorted_by(column))
        invert_sort(app, key);
    else
        sort_by(app, &column->model);
}

/* The run at A, or at B, goes to the end, and those after it move up. */
static void rotate(App *app, const char *key)
{
    g_ptr_array_add(app->compared, g_ptr_array_steal_index(app->compared, key_is(key, "n")));
    app->stale = true;
}

static void open_pair(App *app, const char *key G_GNUC_UNUSED)
{
    result_detail_show_pairs(app, self.shown.multi, self.widget.scroll.cursor);
}

static void measure_again(App *app, const char *key G_GNUC_UNUSED)
{
    run_action_rerun(app, self.shown.settings.winners);
}

static void show_sources(App *app, const char *key G_GNUC_UNUSED)
{
    OpenRun *const *runs = (OpenRun **)app->compared->pdata;
    source_diff_show(app, open_run_record(runs[0]), open_run_record(runs[1]));
}

static const Key keys[] = {
    {"enter", "samples", "show the samples of every run, on one scale", open_pair, has_pairs},
    {"m", "measure again", "measure A and B in pairs, until the rows shown are decided",
     measure_again, has_pairs},
    {"b", "winners", "compare each problem's winners, or all points again", toggle_winners,
     has_runs},
    {"s", "swap", "swap A and B; of more runs, make the next one A", rotate, has_runs},
    {"n", "next B", "of more than two runs, make the next one B", rotate, has_many},
    {"d", "sources", "show how the sources of A and B differ", show_sources, has_runs},
    FILTER_KEY,
    {"< >", "sort", "sort by another column; < starts with the worst change", step_sort, has_pairs},
    {"i", "invert", "invert the sort", invert_sort, has_pairs},
    COPY_KEY,
    {TABLE_TITLE_KEY, NULL, NULL, click_title, has_pairs},
    {0},
};

static const ViewModelOps model_ops = {true, begin, compute, apply, model_free, undo};

const View compare_view = {"Compare",          keys,         .model_ops = &model_ops,
                           .draw = draw,       .move = move, .command = command,
                           .close = close_view};
