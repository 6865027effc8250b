/* The History view lists every run, newest first. With a filter, it lists the runs that hold a
 * matching result. Its columns come from report/runs.c. */
#include "base/text.h"
#include "base/words.h"
#include "report/cells.h"
#include "report/runs.h"
#include "ui/app.h"
#include "ui/dialogs/spec_chooser.h"
#include "ui/input.h"
#include "ui/run_actions.h"
#include "ui/run_search.h"
#include "ui/widgets/table.h"

enum { LABEL_WIDTH = 10, FACT_LINES = 5 };

static struct {
    GPtrArray *runs;  /* of Run, oldest first */
    GPtrArray *shown; /* those that the filter lets through, in the order shown */
    TableWidget widget;
    int64_t marks[MAX_COMPARED]; /* the ids of the marked runs, in rising order */
    int marked;
    TableColumn order; /* the column that the runs are sorted by */
} self;

static const Run *run_at(size_t row)
{
    return self.shown->pdata[row];
}

static int64_t current_id(void)
{
    size_t cursor = self.widget.scroll.cursor;
    return self.shown && cursor < self.shown->len ? run_at(cursor)->id : 0;
}

static int by_order(const void *a, const void *b)
{
    return self.order.sorted * runs_compare(&self.order.model, *(Run *const *)a, *(Run *const *)b);
}

static void sort_newest_first(void)
{
    g_autoptr(GArray) columns = runs_columns(IN_TUI);
    g_assert(column_is(column_at(columns, 0), "id"));
    self.order = table_column_for(column_at(columns, 0));
    self.order.sorted = -1;
}

static bool any_run_has_value(const Column *column)
{
    for (guint i = 0; i < self.runs->len; i++) {
        if (column_value(&(CellRef){column, self.runs->pdata[i], 0}).type != VALUE_MISSING)
            return true;
    }
    return false;
}

/* The first column holds the marks, and is not one of the list's own. */
static void set_columns(void)
{
    g_autoptr(GArray) columns = runs_columns(IN_TUI);
    table_widget_reset(&self.widget, self.shown->len);
    table_widget_add(&self.widget, (TableColumn){"", .fit = FIT_PINNED});
    for (guint i = 0; i < columns->len; i++) {
        TableColumn column = table_column_for(column_at(columns, i));
        if (column_equal(&column.model, &self.order.model))
            column.sorted = self.order.sorted;
        if (column.sorted || !column.model.optional || any_run_has_value(&column.model))
            table_widget_add(&self.widget, column);
    }
}

/* Filters and sorts the runs, and puts the cursor on the run `current` if that is shown. */
static void choose_runs(int64_t current)
{
    g_clear_pointer(&self.shown, g_ptr_array_unref);
    self.shown = g_ptr_array_new();
    self.widget.scroll.cursor = 0;
    for (guint i = self.runs->len; i-- > 0;) {
        Run *run = self.runs->pdata[i];
        if (!run_search_rules_out(run))
            g_ptr_array_add(self.shown, run);
    }
    g_ptr_array_sort(self.shown, by_order);
    for (guint row = 0; row < self.shown->len && self.widget.scroll.moved; row++) {
        if (run_at(row)->id == current)
            self.widget.scroll.cursor = row;
    }
    set_columns();
}

static void read_runs(App *app)
{
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&self.runs, g_ptr_array_unref);
    self.runs = history_list_main_runs(app->history, &error);
    if (!self.runs) {
        app_show_error(app, error);
        self.runs = g_ptr_array_new();
    }
}

static bool is_marked(int64_t run)
{
    for (int i = 0; i < self.marked; i++)
        if (self.marks[i] == run)
            return true;
    return false;
}

/* Toggles the mark of the run `toggled`, unless that is 0. A deleted run loses its mark. */
static void update_marks(int64_t toggled)
{
    int64_t kept[MAX_COMPARED] = {0};
    int count = 0;
    for (guint i = 0; i < self.runs->len && count < MAX_COMPARED; i++) {
        int64_t id = ((Run *)self.runs->pdata[i])->id;
        if (is_marked(id) != (id == toggled))
            kept[count++] = id;
    }
    for (self.marked = 0; self.marked < count; self.marked++)
        self.marks[self.marked] = kept[self.marked];
}

static bool load(App *app, GStrv terms, GError **error G_GNUC_UNUSED)
{
    run_search_set_terms(terms);
    if (!self.order.sorted)
        sort_newest_first();
    int64_t current = current_id();
    read_runs(app);
    update_marks(0);
    if (!self.runs->len && !app->open_spec)
        spec_chooser_load(app->filter);
    choose_runs(current);
    return true;
}

static void choose_again(void)
{
    choose_runs(current_id());
}

static bool work(App *app)
{
    return self.runs->len ? run_search_step(app, self.runs, choose_again) : spec_chooser_work(app);
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const TableColumn *column,
                      Cell *cell)
{
    if (column->model.name) {
        table_widget_fill(cell, column, run_at(row), 0);
        return;
    }
    g_string_assign(cell->text, is_marked(run_at(row)->id) ? "●" : "");
    cell->style = STYLE_BAD;
}

static void draw_title(const App *app, Rect line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (self.shown->len != self.runs->len)
        g_string_printf(text, "%u of ", self.shown->len);
    format_count(text, self.runs->len, "run");
    if (self.marked)
        format_part(text, "%d marked", self.marked);
    if (!run_search_is_done(self.runs))
        format_part(text, "searching…");
    else if (run_search_fits_none())
        format_part(text, "the filter fits none, so all are shown");
    draw_text(&line, STYLE_BOLD, text->str);
    rect_take_left(&line, 2);
    if (draw_width(history_path(app->history)) <= line.width)
        draw_right(&line, STYLE_DIM, history_path(app->history));
}

static void draw_current(Rect area)
{
    const Run *run = run_at(self.widget.scroll.cursor);
    g_autofree char *args = text_join_words((const char *const *)run->args);
    g_autofree char *typed = g_strconcat("kbench run ", args, NULL);
    g_autoptr(Pager) pager = pager_new(NULL, LABEL_WIDTH);
    pager_add(pager, "command", STYLE_PLAIN, *args ? typed : NULL);
    pager_add(pager, "folder", STYLE_PLAIN, run->dir);
    pager_add(pager, FACT_DEVICE, STYLE_PLAIN, run_fact(run, FACT_DEVICE));
    pager_add(pager, FACT_COMPILER, STYLE_PLAIN, run_fact(run, FACT_COMPILER));
    draw_rule(rect_take_top(&area, 1), NULL);
    pager_squeeze(pager, area.width, area.height);
    pager_draw(pager, area);
}

static void draw(App *app, Rect area)
{
    if (!self.runs->len) {
        if (app->open_spec)
            app_draw_no_run(app, area);
        else
            spec_chooser_draw(area, "No runs yet");
        return;
    }
    draw_title(app, rect_inset(rect_take_top(&area, 1)));
    if (!self.shown->len) {
        draw_empty(area, "No run holds a result that matches the filter", "Press esc to clear it.");
        return;
    }
    draw_current(rect_take_bottom(&area, area.height >= 3 * FACT_LINES ? FACT_LINES : 0));
    table_widget_draw(&self.widget, area, fill_cell, NULL);
}

static void move(Motion motion)
{
    if (self.runs->len)
        table_widget_move(&self.widget, motion);
    else
        spec_chooser_move(motion);
}

static bool command(const App *app G_GNUC_UNUSED, GPtrArray *words)
{
    words_add(words, "runs");
    return true;
}

static void close_view(void)
{
    run_search_close();
    g_clear_pointer(&self.shown, g_ptr_array_unref);
    g_clear_pointer(&self.runs, g_ptr_array_unref);
    table_widget_clear(&self.widget);
}

static void open_run(App *app, const char *key G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    if (app_open_run(app, current_id(), &error))
        app_show(app, open_run_is_live(app->run) ? &live_view : &results_view);
    else
        app_show_error(app, error);
}

static void mark(App *app, const char *key G_GNUC_UNUSED)
{
    if (self.marked == MAX_COMPARED && !is_marked(current_id())) {
        app_show_message(app, "At most %d runs can be compared; u clears the marks", MAX_COMPARED);
        return;
    }
    update_marks(current_id());
    table_widget_move(&self.widget, MOVE_DOWN);
    self.widget.scroll.moved = true;
}

static void unmark_all(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    self.marked = 0;
}

static bool has_marks(const App *app G_GNUC_UNUSED)
{
    return self.marked > 0;
}

/* With one mark, the run under the cursor is the other. The oldest run is the base. */
static void compare(App *app, const char *key G_GNUC_UNUSED)
{
    int64_t a = self.marks[0], b = current_id();
    if (self.marked > 1)
        app_show_comparison(app, self.marks, self.marked);
    else if (self.marked && a != b)
        app_show_comparison(app, (int64_t[]){MIN(a, b), MAX(a, b)}, 2);
    else
        app_compare_with_previous(app, b);
}

static void tag(App *app, const char *key G_GNUC_UNUSED)
{
    app_tag(app, current_id());
}

static bool on_run(const App *app G_GNUC_UNUSED)
{
    return current_id() != 0;
}

static void resume(App *app, const char *key G_GNUC_UNUSED)
{
    run_action_resume(app, current_id());
}

static void delete_run(App *app, const char *key G_GNUC_UNUSED)
{
    run_action_ask_delete(app, run_at(self.widget.scroll.cursor));
}

/* Handles every key that sorts. It skips the first column, which holds the marks. */
static void sort(App *app G_GNUC_UNUSED, const char *key)
{
    guint count = self.widget.columns->len - 1, at = 1;
    while (!table_widget_column(&self.widget, at)->sorted)
        at++;
    guint next = key_is(key, TABLE_TITLE_KEY) ? self.widget.clicked : at;
    if (key_is(key, "< >"))
        next = (at + count - 1 + (key_is(key, ">") ? 1 : -1)) % count + 1;
    if (next == 0)
        return;
    self.order = *table_widget_column(&self.widget, next);
    if (next == at)
        self.order.sorted = -self.order.sorted;
    else
        self.order.sorted = self.order.model.highest_first ? -1 : 1;
    self.widget.scroll.moved = false;
    choose_runs(0);
}

static bool on_ended_run(const App *app)
{
    return on_run(app) && !run_state_is_live(run_at(self.widget.scroll.cursor)->state);
}

static bool on_unfinished_run(const App *app)
{
    return on_ended_run(app) && run_at(self.widget.scroll.cursor)->state != RUN_DONE;
}

static bool on_spec(const App *app)
{
    return !self.runs->len && spec_chooser_has_choice(app);
}

static const Key keys[] = {
    {"enter", "open spec", "with no runs yet, open the spec", spec_chooser_open_choice, on_spec},
    {"enter", "open", "open the run", open_run, on_run},
    {"r", "resume", "measure what a stopped run lacks", resume, on_unfinished_run},
    {"space", "mark", "mark the run, or unmark it", mark, on_run},
    {"c", "compare", "compare the marked runs, or this one with the one before", compare, on_run},
    {"u", "unmark all", "clear the marks", unmark_all, has_marks},
    {"t", "tag", "tag the run", tag, on_run},
    FILTER_KEY,
    {"d", "delete", "delete a run that has ended, after asking", delete_run, on_ended_run},
    {"< >", "sort", "sort by the column to the left, or to the right", sort, on_run},
    {"i", "invert", "invert the sort", sort, on_run},
    {TABLE_TITLE_KEY, NULL, NULL, sort, on_run},
    {0},
};

const View history_view = {"History", keys, load, NULL, work, draw, move, command, close_view};
