/* The Results view shows a run's ranking, which the user filters, sorts and steps through. It lists
 * all results, one problem's results, each problem's winner, or a cover: a few configs that
 * together serve every problem. */
#include <math.h>

#include "analysis/cover.h"
#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/error.h"
#include "base/words.h"
#include "core/best.h"
#include "core/options.h"
#include "report/cells.h"
#include "ui/app.h"
#include "ui/checked_picks.h"
#include "ui/dialogs/columns.h"
#include "ui/dialogs/export.h"
#include "ui/dialogs/try_editor.h"
#include "ui/input.h"
#include "ui/run_actions.h"
#include "ui/try_actions.h"
#include "ui/views/code.h"
#include "ui/views/result_detail.h"
#include "ui/views/results.h"
#include "ui/widgets/menu.h"
#include "ui/widgets/results_table.h"
#include "ui/widgets/trust_lines.h"

typedef struct {
    CoverGoal goal;
    /* cover_mode_apply sets the fields below. */
    guint configs, missed;
    double worst;
    bool exact;
} CoverMode;

/* Parses a goal: "3" is a number of configs, and "3%" is a tolerance. An error leaves the goal
 * unchanged. */
static bool cover_mode_parse(CoverMode *cover_mode, const char *text, GError **error)
{
    const char *args[] = {g_str_has_suffix(text, "%") ? "--within" : "--cover", text, NULL};
    g_autoptr(Options) options = options_parse(args, FOR_BEST, NULL);
    if (!options || !(options->cover || options->within > 0))
        return fail_input(error, "'%s' is neither a number of configs nor a share such as 3%%",
                          text);
    cover_mode->goal = best_goal(options->cover, options->within);
    return true;
}

/* Narrows a selection to the row that the cover gives each problem. */
static void cover_mode_apply(CoverMode *cover_mode, const Ranking *ranking, GArray *rows)
{
    g_autoptr(Cover) cover = cover_new(ranking, rows, cover_mode->goal);
    g_autoptr(GArray) chosen = best_rows(cover);
    guint missed = cover->problems->len - chosen->len;
    *cover_mode =
        (CoverMode){cover_mode->goal, cover->configs->len, missed, cover->worst, cover->exact};
    g_array_set_size(rows, 0);
    g_array_append_vals(rows, chosen->data, chosen->len);
}

/* Appends " · cover of 2 configs, worst 1.04×". */
static void cover_mode_format(GString *out, const CoverMode *cover_mode)
{
    format_part(out, "cover of ");
    format_count(out, cover_mode->configs, "config");
    if (cover_mode->missed)
        g_string_append_printf(out, ", %u left out", cover_mode->missed);
    if (cover_mode->configs && isfinite(cover_mode->worst)) {
        g_string_append(out, ", worst ");
        format_number(out, cover_mode->worst);
        g_string_append(out, "×");
    }
    if (!cover_mode->exact)
        g_string_append(out, ", maybe not the best");
}

/* Adds the option of `kbench best` that asks for this goal. */
static void cover_mode_add_words(const CoverMode *cover_mode, GPtrArray *words)
{
    char share[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(share, sizeof share, "%g", (cover_mode->goal.within - 1) * 100);
    g_autofree char *word = cover_mode->goal.most
                                ? g_strdup_printf("--cover=%zu", cover_mode->goal.most)
                                : g_strdup_printf("--within=%s%%", share);
    words_add(words, word);
}

typedef enum { SHOW_AUTO, SHOW_ALL, SHOW_WINNERS, SHOW_COVER } RowMode;

typedef struct {
    RowMode show;
    bool one_problem; /* only the problem of `problem_row` is shown */
    guint32 problem_row;
    Column sort; /* zeroed at first, which means the rank */
    bool descending;
    CoverMode cover_mode;
} ViewSettings;

static const Column *sort_column(const ViewSettings *settings)
{
    return settings->sort.name ? &settings->sort : result_column("rank");
}

typedef struct {
    ViewSettings settings;
    const Ranking *ranking;
    GArray *rows;     /* owned here until the table takes them */
    bool winners;     /* there is one row for each problem, as in a cover too */
    GArray *problems; /* one row of each problem that passes the filter */
    int problem;      /* the index in `problems` of the one that is shown, or -1 */
    GArray *trust;    /* of TrustLine */
} ResultsModel;

/* A run that has several problems and more results than this opens on its winners. */
enum { MANY_RESULTS = 20 };

static void find_problems(ResultsModel *model)
{
    const Ranking *ranking = model->ranking;
    model->problems = g_array_new(false, false, sizeof(guint32));
    model->problem = -1;
    g_autofree bool *seen = g_new0(bool, ranking->problem_count + 1);
    for (guint i = 0; i < model->rows->len; i++) {
        guint32 row = select_at(model->rows, i), problem = ranking->problem[row];
        if (seen[problem])
            continue;
        seen[problem] = true;
        if (model->settings.one_problem && problem == ranking->problem[model->settings.problem_row])
            model->problem = (int)model->problems->len;
        g_array_append_val(model->problems, row);
    }
}

static void keep_problem(const Ranking *ranking, GArray *rows, guint32 problem)
{
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = g_array_index(rows, guint32, i);
        if (ranking->problem[row] == problem)
            g_array_index(rows, guint32, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

static bool shows_cover(const ResultsModel *model)
{
    return model->winners && model->settings.show == SHOW_COVER;
}

static void narrow_rows(ResultsModel *model, bool filtered)
{
    const Ranking *ranking = model->ranking;
    ViewSettings *settings = &model->settings;
    find_problems(model);
    bool many = !filtered && model->problems->len > 1 && model->rows->len > MANY_RESULTS &&
                ranking->table->run->ok > 0;
    model->winners = model->problem < 0 && !ranking->split->plain &&
                     (settings->show == SHOW_AUTO ? many : settings->show != SHOW_ALL);
    if (shows_cover(model))
        cover_mode_apply(&settings->cover_mode, ranking, model->rows);
    else if (model->winners)
        select_top(ranking, model->rows, 1);
    if (model->problem >= 0)
        keep_problem(ranking, model->rows, ranking->problem[settings->problem_row]);
}

static bool compute(void *data, const Ranking *const *rankings, GStrv terms, GError **error)
{
    ResultsModel *model = data;
    const ViewSettings *settings = &model->settings;
    model->ranking = *rankings;
    model->settings.one_problem &= settings->problem_row < model->ranking->size;
    model->rows = results_table_select(model->ranking, terms, error);
    if (!model->rows)
        return false;
    model->trust = trust_lines_new(model->ranking);
    narrow_rows(model, terms && *terms);
    if (!column_is(sort_column(settings), "rank") || settings->descending)
        select_sort(model->ranking, model->rows, sort_column(settings), settings->descending);
    return true;
}

static void model_free(void *data)
{
    ResultsModel *model = data;
    g_clear_pointer(&model->rows, g_array_unref);
    g_clear_pointer(&model->problems, g_array_unref);
    g_clear_pointer(&model->trust, g_array_unref);
    g_free(model);
}

static struct {
    ResultsTable results;
    ViewSettings settings;
    ResultsModel shown;
} self;

/* Returns the index of the column that the rows are sorted by, or 0 if that column is no longer
 * shown. */
static guint sorted_column(void)
{
    const TableWidget *widget = &self.results.widget;
    for (guint i = 0; i < widget->columns->len; i++) {
        const TableColumn *column = table_widget_column(widget, i);
        if (column_equal(&column->model, sort_column(&self.settings)))
            return i;
    }
    return 0;
}

static void *begin(const App *app)
{
    bool same_run = self.results.run == open_run_record(app->run)->id;
    ResultsModel *model = g_new0(ResultsModel, 1);
    model->settings = same_run ? self.settings : (ViewSettings){0};
    return model;
}

static void apply(App *app G_GNUC_UNUSED, void *data)
{
    ResultsModel *model = data;
    results_table_set(&self.results, model->ranking, g_steal_pointer(&model->rows));
    g_clear_pointer(&self.shown.problems, g_array_unref);
    g_clear_pointer(&self.shown.trust, g_array_unref);
    self.shown = *model;
    self.settings = model->settings;
    model->problems = NULL;
    model->trust = NULL;

    TableColumn *column = table_widget_column(&self.results.widget, sorted_column());
    if (column_equal(&column->model, sort_column(&self.settings))) {
        column->sorted = self.settings.descending ? -1 : 1;
        column->fit = FIT_PINNED;
    }
}

static void undo(void)
{
    self.settings = self.shown.settings;
}

static void format_title(GString *out, const App *app)
{
    const Ranking *ranking = self.results.ranking;
    g_autoptr(GString) problem = g_string_new(NULL);
    if (self.shown.problem >= 0 || self.shown.problems->len == 1)
        results_table_format_problem(
            problem, ranking,
            g_array_index(self.shown.problems, guint32, MAX(self.shown.problem, 0)));
    if (self.shown.problem >= 0)
        g_string_append_printf(problem, " (%d of %u)", self.shown.problem + 1,
                               self.shown.problems->len);
    if (shows_cover(&self.shown))
        cover_mode_format(out, &self.shown.settings.cover_mode);
    else if (problem->len || self.shown.winners)
        format_part(out, "%s", self.shown.winners ? "winners" : problem->str);
    g_string_append(out, SEPARATOR);
    if (self.results.rows->len != ranking->size) {
        format_count(out, self.results.rows->len, NULL);
        g_string_append(out, " of ");
    }
    format_count(out, (double)ranking->size, "result");
    if (app->metric)
        format_part(out, "by %s", ranking_objective(ranking));
    if (view_refresh_is_partial(app))
        format_part(out, "loading…");
}

static void draw_title(const App *app, Rect line)
{
    const Split *split = self.results.ranking->split;
    g_autoptr(GString) name = g_string_new(NULL);
    format_run(name, open_run_record(app->run));
    g_autoptr(GString) text = g_string_new(name->str);
    format_title(text, app);
    g_autofree char *names = g_strjoinv(",", split->problem);
    g_autofree char *note = g_strdup_printf("problem%s: %s", split->guessed ? " (guessed)" : "",
                                            *names ? names : "all results");
    draw_headline(line, name->str, text->str + name->len, split->plain ? "nothing is tuned" : note);
}

static void draw_current(Rect area)
{
    const Table *table = self.results.ranking->table;
    guint32 index = results_table_current(&self.results);
    const Row *row = table_row(table, index);
    g_autoptr(GString) text = g_string_new(NULL);
    if (row->status == STATUS_OK)
        format_samples(text, table, index);
    else
        g_string_assign(text, row->error ? row->error : status_name(row->status));

    g_autoptr(GString) notes = g_string_new(NULL);
    results_table_format_notes(notes, row);
    Rect rule = rect_take_top(&area, 1);
    draw_rule(rule, NULL);
    rect_take_right(&rule, 1);
    area = rect_inset(area);
    g_autofree char *padded = g_strconcat(" ", notes->str, " ", NULL);
    int width = draw_width(padded);
    bool goes_below = width + draw_width(self.results.constant->str) + 3 > rule.width &&
                      width + draw_width(text->str) <= area.width;
    if (notes->len)
        draw_right(goes_below ? &area : &rule,
                   result_has_warning(row) || row_is_unchecked(row) ? STYLE_BAD : STYLE_PLAIN,
                   padded);
    draw_rule(rule, self.results.constant->len ? self.results.constant->str : NULL);
    draw_text(&area, status_is_failure(row->status) ? STYLE_BAD : STYLE_PLAIN, text->str);
}

/* A wide screen has room for the details of the cursor's result beside the table. */
static void draw_details(Rect *area)
{
    enum { MIN_VIEW_WIDTH = 160, PANE_WIDTH = 82 };
    if (area->width < MAX(MIN_VIEW_WIDTH, results_table_width(&self.results) + PANE_WIDTH))
        return;
    Rect pane = rect_take_right(area, PANE_WIDTH);
    draw_fill(rect_take_left(&pane, 1), STYLE_DIM, "│");
    result_detail_draw(self.results.ranking, results_table_current(&self.results), pane);
}

static void draw(App *app, Rect area)
{
    if (!app->run) {
        app_draw_no_run(app, area);
        return;
    }
    draw_title(app, rect_inset(rect_take_top(&area, 1)));
    if (menu_draw(app, area))
        return;
    trust_lines_draw(self.shown.trust, &area);
    if (self.results.rows->len) {
        if (!try_editor_draw(app, &area))
            draw_current(rect_take_bottom(&area, area.height > 6 ? 2 : 0));
        draw_details(&area);
        results_table_draw(&self.results, area);
    } else if (self.shown.problems->len) {
        draw_empty(area, "None of these results succeeded", "Press b to see them all.");
    } else if (self.results.ranking->size) {
        draw_empty(area, "No result matches the filter",
                   "Press / to change it, or esc to clear it.");
    } else {
        draw_empty(area, "This run has no results yet", "Press 2 to see how it is going.");
    }
}

static void move(Motion motion)
{
    table_widget_move(&self.results.widget, motion);
}

static bool command(const App *app, GPtrArray *words)
{
    if (!app->run)
        return false;
    words_add(words, shows_cover(&self.shown) ? "best" : "show");
    app_add_run_word(words, app->run);
    if (shows_cover(&self.shown))
        cover_mode_add_words(&self.shown.settings.cover_mode, words);
    else if (self.shown.winners)
        words_add(words, "--top", "1");
    app_add_ranking_words(words, app);
    if (self.shown.problem >= 0) {
        g_auto(GStrv) terms =
            results_table_problem_terms(self.results.ranking, self.shown.settings.problem_row);
        words_add_all(words, (const char **)terms);
    }
    return true;
}

static void close_view(void)
{
    results_table_clear(&self.results);
    menu_clear();
    try_editor_clear();
    g_clear_pointer(&self.shown.problems, g_array_unref);
    g_clear_pointer(&self.shown.trust, g_array_unref);
}

/* Refreshes the view and moves to its top, which is what the user wants to see after changing a
 * setting. */
static void show_from_top(App *app)
{
    self.results.widget.scroll.moved = false;
    app->stale = true;
}

guint32 results_view_current_row(void)
{
    return results_table_current(&self.results);
}

void results_view_go_to(App *app, guint32 known_row, guint32 row)
{
    self.settings.show = SHOW_ALL;
    self.settings.one_problem = self.shown.problems && self.shown.problems->len > 1;
    self.settings.problem_row = known_row;
    self.results.awaited = row + 1;
    app->stale = true;
}

static void step_problem(App *app, const char *key)
{
    /* The cycle has one more stop than there are problems, and that stop shows them all. */
    int stops = (int)self.shown.problems->len + 1;
    int next = (self.shown.problem + 1 + (key_is(key, "]") ? 1 : stops - 1)) % stops - 1;
    self.settings.one_problem = next >= 0;
    self.settings.problem_row = g_array_index(self.shown.problems, guint32, MAX(next, 0));
    show_from_top(app);
}

static void sort_by(App *app, const TableColumn *column)
{
    self.settings.sort = column->model;
    self.settings.descending = column->model.highest_first;
    show_from_top(app);
}

static void step_sort(App *app, const char *key)
{
    const TableWidget *widget = &self.results.widget;
    guint count = widget->columns->len, at = sorted_column();
    do
        at = (at + (key_is(key, ">") ? 1 : count - 1)) % count;
    while (table_widget_column(widget, at)->fit == FIT_FILL);
    sort_by(app, table_widget_column(widget, at));
}

static void invert_sort(App *app, const char *key G_GNUC_UNUSED)
{
    self.settings.descending = !self.settings.descending;
    show_from_top(app);
}

static void click_title(App *app, const char *key)
{
    const TableWidget *widget = &self.results.widget;
    if (widget->clicked == sorted_column())
        invert_sort(app, key);
    else
        sort_by(app, table_widget_column(widget, widget->clicked));
}

static void toggle_winners(App *app, const char *key G_GNUC_UNUSED)
{
    self.settings.show = self.shown.winners ? SHOW_ALL : SHOW_WINNERS;
    self.settings.one_problem = false;
    app->stale = true;
}

static void open_details(App *app, const char *key G_GNUC_UNUSED)
{
    result_detail_show_result(app, self.results.ranking, results_table_current(&self.results));
}

static void set_problem(App *app, const char *text)
{
    g_autoptr(GPtrArray) builder = words_new();
    g_auto(GStrv) words = g_strsplit_set(text, ", ", -1);
    for (GStrv word = words; *word; word++) {
        if (**word)
            words_add(builder, *word);
    }
    g_auto(GStrv) names = words_finish(g_steal_pointer(&builder));
    g_autoptr(GError) error = NULL;
    g_autoptr(Split) split =
        ranking_choose_split(app->run->table, &(RankOptions){.problem = names}, &error);
    if (split)
        app_set_problem(app, g_steal_pointer(&names));
    else
        app_show_error(app, error);
}

static void ask_problem(App *app, const char *key G_GNUC_UNUSED)
{
    g_autofree char *names = g_strjoinv(",", self.results.ranking->split->problem);
    app_ask_text(app, "The problem's parameters:", names, set_problem);
}

static void set_cover(App *app, const char *text)
{
    g_autoptr(GError) error = NULL;
    ViewSettings settings = {.show = SHOW_COVER};
    if (!cover_mode_parse(&settings.cover_mode, text, &error)) {
        app_show_error(app, error);
        return;
    }
    self.settings = settings;
    show_from_top(app);
    const Ranking *ranking = self.results.ranking;
    if (!open_run_is_live(app->run) && checked_picks_are_needed(ranking, NULL))
        checked_picks_start(app, settings.cover_mode.goal, NULL, NULL);
}

static void ask_cover(App *app, const char *key G_GNUC_UNUSED)
{
    app_ask_text(app, "Cover with this many configs, or within a share such as 3%:", "2",
                 set_cover);
}

static void choose(App *app, const char *key)
{
    if (key_is(key, "C"))
        columns_choose(app, &self.results);
    else if (key_is(key, "M"))
        columns_choose_metric(app, self.results.ranking);
    else if (shows_cover(&self.shown))
        export_ask(app, &self.results, &self.shown.settings.cover_mode.goal);
    else
        export_ask(app, &self.results, self.shown.winners ? &(CoverGoal){0} : NULL);
}

static void open_code(App *app, const char *key G_GNUC_UNUSED)
{
    g_autoptr(GArray) rows = results_table_chosen_rows(&self.results);
    guint32 ends[] = {select_at(rows, 0), select_at(rows, rows->len - 1)};
    const Table *table = self.results.ranking->table;
    bool swaps = table_row(table, ends[0])->position > table_row(table, ends[1])->position;
    if (rows->len > 2)
        app_show_message(app, "Code is shown for one or two results, and %u are marked", rows->len);
    else
        code_show(app, self.results.ranking, (guint32[]){ends[swaps], ends[!swaps]},
                  (int)rows->len);
}

static void mark(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    results_table_toggle_mark(&self.results);
    move(MOVE_DOWN);
}

static void measure_again(App *app, const char *key G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) points = results_table_chosen_points(&self.results);
    run_action_remeasure(app, points);
}

static void tag(App *app, const char *key G_GNUC_UNUSED)
{
    app_tag(app, self.results.run);
}

static void compare(App *app, const char *key G_GNUC_UNUSED)
{
    app_compare_with_previous(app, self.results.run);
}

static bool has_run(const App *app)
{
    return app->run != NULL;
}

static bool has_rows(const App *app)
{
    return has_run(app) && self.results.rows->len;
}

static bool has_recorded_rows(const App *app)
{
    return has_rows(app) && app_run_is_recorded(app);
}

static bool has_marks(const App *app)
{
    return has_recorded_rows(app) && self.results.marks && g_hash_table_size(self.results.marks);
}

static bool has_problems(const App *app)
{
    return has_run(app) && self.shown.problems->len > 1;
}

static bool shows_winners(const App *app)
{
    return has_run(app) && self.shown.winners;
}

static bool hides_winners(const App *app)
{
    return has_rows(app) && !self.shown.winners && !self.results.ranking->split->plain;
}

static bool can_cover(const App *app)
{
    return has_problems(app) && !self.results.ranking->split->plain;
}

static void edit_and_try(App *app, const char *key G_GNUC_UNUSED)
{
    try_editor_open(app, &self.results);
}

static void try_neighbours(App *app, const char *key G_GNUC_UNUSED)
{
    try_action_neighbours(app, &self.results);
}

static bool can_try(const App *app)
{
    return try_action_applies(app, &self.results);
}

static const Key keys[] = {
    {"m", "measure again", NULL, measure_again, has_marks},
    {"o", "code", NULL, open_code, has_marks},
    {"enter", "details", "show the result's samples, commands and logs", open_details, has_rows},
    FILTER_KEY,
    {"T", "try", "try a change to this config against the winner", edit_and_try, can_try},
    {"b", "winners", "show only the winner of each problem", toggle_winners, hides_winners},
    {"b", "all", "show all results again", toggle_winners, shows_winners},
    {"[ ]", "problem", "step through the problems", step_problem, has_problems},
    LOOP_KEYS,
    {"o", "code", "show the generated code of this result, or of two marked ones", open_code,
     has_recorded_rows},
    {"c", "compare", "compare this run with the one before", compare, app_run_is_recorded},
    {"x", "export", "write the rows that are shown to a file", choose, has_rows},
    {"< >", "sort", "sort by the column to the left, or to the right", step_sort, has_rows},
    {"N", "neighbours", "try this config's neighbours against the winner", try_neighbours, can_try},
    {"C", "columns", "choose the columns", choose, has_rows},
    {"M", "metric", "choose what to rank by", choose, has_rows},
    {"v", "cover", "find a few configs that serve every problem, for a selector", ask_cover,
     can_cover},
    {"space", "mark", "mark the result, or unmark it", mark, has_recorded_rows},
    {"m", "measure again", "measure the marked results, or this one, again", measure_again,
     has_recorded_rows},
    {"t", "tag", "tag this run", tag, app_run_is_recorded},
    {"i", "invert", "invert the sort", invert_sort, has_rows},
    {TABLE_TITLE_KEY, NULL, NULL, click_title, has_rows},
    {"P", "split", "choose which parameters are the problem", ask_problem, has_rows},
    COPY_KEY,
    {0},
};

static const ViewModelOps model_ops = {
    .begin = begin, .compute = compute, .apply = apply, .free = model_free, .undo = undo};

const View results_view = {.name = "Results",
                           .keys = keys,
                           .model_ops = &model_ops,
                           .draw = draw,
                           .move = move,
                           .command = command,
                           .close = close_view};
