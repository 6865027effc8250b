/* Results: a run's ranking, to filter, sort and step through. */
#include "mesh/filter.h"
#include "ui/actions.h"
#include "ui/columns.h"
#include "ui/controls.h"
#include "ui/details.h"
#include "ui/export.h"
#include "ui/format.h"
#include "ui/listing.h"
#include "ui/menu.h"
#include "ui/sifting.h"
#include "ui/starting.h"

static struct {
    Listing listing;
    Choices chosen;
    Sifting shown;
} self;

/* The index of the column that the rows are sorted by; the first, if that one has left. */
static guint sorted_column(void)
{
    const Grid *grid = &self.listing.grid;
    for (guint i = 0; i < grid->columns->len; i++) {
        const Column *column = grid_column(grid, i);
        if (column->kind == (int)self.chosen.by && column->index == self.chosen.column)
            return i;
    }
    return 0;
}

static void *begin(const App *app)
{
    bool same_run = self.listing.run == watch_run(app->run)->id;
    Sifting *sifting = g_new0(Sifting, 1);
    sifting->chosen = same_run ? self.chosen : (Choices){0};
    return sifting;
}

static void take(App *app G_GNUC_UNUSED, void *data)
{
    Sifting *sifting = data;
    listing_set(&self.listing, sifting->ranking, g_steal_pointer(&sifting->rows));
    g_clear_pointer(&self.shown.problems, g_array_unref);
    self.shown = *sifting;
    self.chosen = sifting->chosen;
    sifting->problems = NULL;

    Column *column = grid_column(&self.listing.grid, sorted_column());
    if (column->kind == (int)self.chosen.by) {
        column->sorted = self.chosen.descending ? -1 : 1;
        column->fit = FIT_PINNED;
    }
}

static void undo(void)
{
    self.chosen = self.shown.chosen;
}

static void format_title(GString *out, const App *app)
{
    const Ranking *ranking = self.listing.ranking;
    g_autoptr(GString) problem = g_string_new(NULL);
    if (self.shown.problem >= 0 || self.shown.problems->len == 1)
        listing_format_problem(
            problem, ranking,
            g_array_index(self.shown.problems, guint32, MAX(self.shown.problem, 0)));
    if (self.shown.problem >= 0)
        g_string_append_printf(problem, " (%d of %u)", self.shown.problem + 1,
                               self.shown.problems->len);
    if (sifting_is_cover(&self.shown))
        covering_format(out, &self.shown.chosen.covering);
    else if (problem->len || self.shown.winners)
        format_part(out, "%s", self.shown.winners ? "winners" : problem->str);
    g_string_append(out, SEPARATOR);
    if (self.listing.rows->len != ranking->size) {
        format_count(out, self.listing.rows->len, NULL);
        g_string_append(out, " of ");
    }
    format_count(out, (double)ranking->size, "result");
    if (app->metric)
        format_part(out, "by %s", ranking_objective(ranking));
    if (loader_is_partial(app))
        format_part(out, "loading…");
}

static void draw_title(const App *app, Rect line)
{
    const Split *split = self.listing.ranking->split;
    g_autoptr(GString) name = g_string_new(NULL);
    format_run(name, watch_run(app->run));
    g_autoptr(GString) text = g_string_new(name->str);
    format_title(text, app);
    g_autofree char *names = g_strjoinv(",", split->problem);
    g_autofree char *note = g_strdup_printf("problem%s: %s", split->guessed ? " (guessed)" : "",
                                            *names ? names : "all results");
    draw_headline(line, name->str, text->str + name->len, split->plain ? "nothing is tuned" : note);
}

static void draw_current(Rect area)
{
    const Table *table = self.listing.ranking->table;
    guint32 index = listing_current(&self.listing);
    const Row *row = table_row(table, index);
    g_autoptr(GString) text = g_string_new(NULL);
    if (row->status == STATUS_OK)
        format_samples(text, table, index);
    else
        g_string_assign(text, row->error ? row->error : status_name(row->status));

    g_autoptr(GString) notes = g_string_new(NULL);
    listing_format_notes(notes, row);
    Rect rule = rect_take_top(&area, 1);
    draw_rule(rule, NULL);
    rect_take_right(&rule, 1);
    if (notes->len)
        draw_right(&rule, row->flags || row_is_unchecked(row) ? STYLE_BAD : STYLE_PLAIN,
                   g_string_append_c(g_string_prepend_c(notes, ' '), ' ')->str);
    draw_rule(rule, self.listing.constant->len ? self.listing.constant->str : NULL);
    area = rect_inset(area);
    draw_text(&area, status_is_failure(row->status) ? STYLE_BAD : STYLE_PLAIN, text->str);
}

static void draw(App *app, Rect area)
{
    if (!app->run) {
        action_draw_no_run(app, area);
        return;
    }
    draw_title(app, rect_inset(rect_take_top(&area, 1)));
    if (menu_draw(app, area))
        return;
    if (self.listing.rows->len) {
        draw_current(rect_take_bottom(&area, area.height > 6 ? 2 : 0));
        listing_draw(&self.listing, area);
    } else if (self.shown.problems->len) {
        draw_empty(area, "None of these results succeeded", "Press b to see them all.");
    } else if (self.listing.ranking->size) {
        draw_empty(area, "No result matches the filter",
                   "Press / to change it, or esc to clear it.");
    } else {
        draw_empty(area, "This run has no results yet", "Press 2 to see how it is going.");
    }
}

static void move(Motion motion)
{
    grid_move(&self.listing.grid, motion);
}

static bool command(const App *app, GStrvBuilder *words)
{
    if (!app->run)
        return false;
    g_strv_builder_add(words, sifting_is_cover(&self.shown) ? "best" : "show");
    action_add_run_word(words, app->run);
    if (sifting_is_cover(&self.shown))
        covering_add_words(&self.shown.chosen.covering, words);
    else if (self.shown.winners)
        g_strv_builder_add_many(words, "--top", "1", NULL);
    action_add_ranking_words(words, app);
    g_autoptr(GString) problem = g_string_new(NULL);
    if (self.shown.problem >= 0)
        listing_format_problem(problem, self.listing.ranking, self.shown.chosen.problem_row);
    g_auto(GStrv) terms = filter_split_line(problem->str, NULL);
    if (terms)
        g_strv_builder_addv(words, (const char **)terms);
    return true;
}

static void close_view(void)
{
    listing_clear(&self.listing);
    menu_clear();
    g_clear_pointer(&self.shown.problems, g_array_unref);
}

/* After a new choice, the top of the list is what the user wants to see. */
static void show_from_top(App *app)
{
    self.listing.grid.scroll.moved = false;
    app->stale = true;
}

static void step_problem(App *app, const char *key)
{
    /* All problems together are one more stop on the way round. */
    int stops = (int)self.shown.problems->len + 1;
    int next = (self.shown.problem + 1 + (key_is(key, "]") ? 1 : stops - 1)) % stops - 1;
    self.chosen.one_problem = next >= 0;
    self.chosen.problem_row = g_array_index(self.shown.problems, guint32, MAX(next, 0));
    show_from_top(app);
}

static void sort_by(App *app, const Column *column)
{
    self.chosen.by = (SortBy)column->kind;
    self.chosen.column = column->index;
    self.chosen.descending = self.chosen.by == SORT_METRIC;
    show_from_top(app);
}

static void step_sort(App *app, const char *key)
{
    const Grid *grid = &self.listing.grid;
    guint count = grid->columns->len, at = sorted_column();
    do
        at = (at + (key_is(key, ">") ? 1 : count - 1)) % count;
    while (grid_column(grid, at)->kind == LISTING_BAR);
    sort_by(app, grid_column(grid, at));
}

static void invert_sort(App *app, const char *key G_GNUC_UNUSED)
{
    self.chosen.descending = !self.chosen.descending;
    show_from_top(app);
}

static void click_title(App *app, const char *key)
{
    const Grid *grid = &self.listing.grid;
    if (grid->clicked == sorted_column())
        invert_sort(app, key);
    else
        sort_by(app, grid_column(grid, grid->clicked));
}

static void toggle_winners(App *app, const char *key G_GNUC_UNUSED)
{
    self.chosen.show = self.shown.winners ? SHOW_ALL : SHOW_WINNERS;
    self.chosen.one_problem = false;
    app->stale = true;
}

static void open_details(App *app, const char *key G_GNUC_UNUSED)
{
    details_show_result(app, self.listing.ranking, listing_current(&self.listing));
}

static void set_problem(App *app, const char *text)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit_set(text, ", ", -1);
    for (GStrv word = words; *word; word++) {
        if (**word)
            g_strv_builder_add(builder, *word);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autoptr(GError) error = NULL;
    g_autoptr(Split) trial =
        ranking_choose_split(app->run->table, &(RankOptions){.problem = names}, &error);
    if (trial)
        app_set_problem(app, g_steal_pointer(&names));
    else
        app_complain(app, error);
}

static void ask_problem(App *app, const char *key G_GNUC_UNUSED)
{
    g_autofree char *names = g_strjoinv(",", self.listing.ranking->split->problem);
    app_ask(app, "The problem's parameters:", names, set_problem);
}

static void set_cover(App *app, const char *text)
{
    g_autoptr(GError) error = NULL;
    Choices chosen = {.show = SHOW_COVER};
    if (!covering_parse(&chosen.covering, text, &error)) {
        app_complain(app, error);
        return;
    }
    self.chosen = chosen;
    show_from_top(app);
}

static void ask_cover(App *app, const char *key G_GNUC_UNUSED)
{
    app_ask(app, "Cover with this many configs, or within a share such as 3%:", "2", set_cover);
}

static void choose(App *app, const char *key)
{
    if (key_is(key, "C"))
        columns_choose(app, &self.listing);
    else if (key_is(key, "M"))
        columns_choose_metric(app, self.listing.ranking);
    else
        export_ask(app, &self.listing, self.shown.winners);
}

static void mark(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    listing_toggle_mark(&self.listing);
    move(MOVE_DOWN);
}

static void measure_again(App *app, const char *key G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) points = listing_chosen_points(&self.listing);
    starting_again(app, points);
}

static void tag(App *app, const char *key G_GNUC_UNUSED)
{
    action_tag(app, self.listing.run);
}

static void compare(App *app, const char *key G_GNUC_UNUSED)
{
    action_compare_with_previous(app, self.listing.run);
}

static bool has_run(const App *app)
{
    return app->run != NULL;
}

static bool has_rows(const App *app)
{
    return has_run(app) && self.listing.rows->len;
}

static bool has_recorded_rows(const App *app)
{
    return has_rows(app) && action_run_is_recorded(app);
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
    return has_rows(app) && !self.shown.winners && !self.listing.ranking->split->plain;
}

static bool can_cover(const App *app)
{
    return has_problems(app) && !self.listing.ranking->split->plain;
}

static const Key keys[] = {
    FILTER_KEY,
    {"[ ]", "problem", "step through the problems", step_problem, has_problems},
    {"< >", "sort", "sort by the column to the left, or to the right", step_sort, has_rows},
    {"b", "winners", "show only the winner of each problem", toggle_winners, hides_winners},
    {"b", "all", "show all results again", toggle_winners, shows_winners},
    {"enter", "details", "show the result's samples, commands and logs", open_details, has_rows},
    {"x", "export", "write the rows that are shown to a file", choose, has_rows},
    {"C", "columns", "choose the columns", choose, has_rows},
    {"M", "metric", "choose what to rank by", choose, has_rows},
    {"v", "cover", "find a few configs that serve every problem", ask_cover, can_cover},
    {"space", "mark", "mark the result, or unmark it", mark, has_recorded_rows},
    {"m", "measure again", "measure the marked results, or this one, again", measure_again,
     has_recorded_rows},
    {"c", "compare", "compare this run with the one before", compare, action_run_is_recorded},
    {"t", "tag", "tag this run", tag, action_run_is_recorded},
    {"i", "invert", "invert the sort", invert_sort, has_rows},
    {GRID_TITLE_KEY, NULL, NULL, click_title, has_rows},
    {"P", "split", "choose which parameters are the problem", ask_problem, has_rows},
    COPY_KEY,
    {0},
};

static const Drafting drafting = {false, begin, sifting_work_out, take, sifting_free, undo};

const View results_view = {"Results",          keys,         .drafting = &drafting,
                           .draw = draw,       .move = move, .command = command,
                           .close = close_view};
