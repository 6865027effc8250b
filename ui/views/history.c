/* The columns of a list of runs. */
#include "base/text.h"
#include "report/cells.h"
#include "results/run.h"
#include "ui/app.h"
#include "ui/dialogs/spec_chooser.h"
#include "ui/input.h"
#include "ui/run_actions.h"
#include "ui/run_search.h"
#include "ui/widgets/table.h"

enum {
    COLUMN_MARK,
    COLUMN_ID,
    COLUMN_NAME,
    COLUMN_STATE,
    COLUMN_OK,
    COLUMN_FAILED,
    COLUMN_STARTED,
    COLUMN_TAGS,
    COLUMN_TOOK,
    COLUMN_FACT
};

static const TableColumn newest_first = {"run", .kind = COLUMN_ID, .sorted = -1};

/* A column that no run has anything in is left out. */
static bool is_filled(const GPtrArray *runs, const TableColumn *column)
{
    if (column->kind != COLUMN_TAGS && column->kind != COLUMN_FACT)
        return true;
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (column->kind == COLUMN_TAGS ? *run->tags : run_fact(run, column->title))
            return true;
    }
    return false;
}

/* The first holds the marks. `order` is the one that the runs are sorted by. */
static void run_list_add_columns(TableWidget *grid, const GPtrArray *runs, const TableColumn *order)
{
    static const TableColumn columns[] = {
        {"", FIT_PINNED, .kind = COLUMN_MARK},
        {"run", FIT_PINNED, .kind = COLUMN_ID},
        {"name", FIT_PINNED, .kind = COLUMN_NAME, .left = true},
        {"state", FIT_SCROLLS, .kind = COLUMN_STATE, .left = true},
        {"tags", FIT_SCROLLS, .kind = COLUMN_TAGS, .left = true},
        {"ok", FIT_SCROLLS, .kind = COLUMN_OK},
        {"failed", FIT_SCROLLS, .kind = COLUMN_FAILED},
        {"started", FIT_SCROLLS, .kind = COLUMN_STARTED, .left = true},
        {"took", FIT_SCROLLS, .kind = COLUMN_TOOK},
        {FACT_COMMIT, FIT_SCROLLS, .kind = COLUMN_FACT, .left = true},
        {FACT_DEVICE, FIT_SCROLLS, .kind = COLUMN_FACT, .left = true},
        {FACT_HOST, FIT_SCROLLS, .kind = COLUMN_FACT, .left = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        TableColumn column = columns[i];
        column.sorted = g_str_equal(column.title, order->title) ? order->sorted : 0;
        if (column.sorted || is_filled(runs, &column))
            table_widget_add(grid, column);
    }
}

static int compare_numbers(double a, double b)
{
    return (a > b) - (a < b);
}

/* As strcmp, by what the column shows. */
static int run_list_compare(const Run *a, const Run *b, const TableColumn *column)
{
    switch (column->kind) {
    case COLUMN_NAME:
        return g_strcmp0(a->name, b->name);
    case COLUMN_STATE:
        return g_strcmp0(run_state_name(a->state), run_state_name(b->state));
    case COLUMN_TAGS:
        return g_strcmp0(*a->tags, *b->tags);
    case COLUMN_OK:
        return compare_numbers((double)a->ok, (double)b->ok);
    case COLUMN_FAILED:
        return compare_numbers((double)a->failed, (double)b->failed);
    case COLUMN_STARTED:
        return compare_numbers(a->started, b->started);
    case COLUMN_TOOK:
        return compare_numbers(a->progress.elapsed, b->progress.elapsed);
    case COLUMN_FACT:
        return g_strcmp0(run_fact(a, column->title), run_fact(b, column->title));
    default:
        return compare_numbers((double)a->id, (double)b->id);
    }
}

static void fill_state(const Run *run, Cell *cell)
{
    g_string_assign(cell->text, run_state_name(run->state));
    if (run->state != RUN_DONE)
        cell->style = run_state_is_live(run->state) ? STYLE_GOOD : STYLE_BAD;
}

static void fill_tags(const Run *run, Cell *cell)
{
    g_autofree char *tags = g_strjoinv(" ", run->tags);
    g_string_assign(cell->text, tags);
    cell->style = STYLE_GOOD;
}

static void fill_started(const Run *run, Cell *cell)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)run->started);
    g_autofree char *text = time ? g_date_time_format(time, "%Y-%m-%d %H:%M") : NULL;
    g_string_assign(cell->text, text ? text : NO_VALUE);
}

static void run_list_fill(const Run *run, bool marked, const TableColumn *column, Cell *cell)
{
    switch (column->kind) {
    case COLUMN_MARK:
        g_string_assign(cell->text, marked ? "●" : "");
        cell->style = STYLE_BAD;
        break;
    case COLUMN_ID:
        g_string_printf(cell->text, "%" G_GINT64_FORMAT, run->id);
        break;
    case COLUMN_NAME:
        g_string_assign(cell->text, run->name);
        break;
    case COLUMN_STATE:
        fill_state(run, cell);
        break;
    case COLUMN_TAGS:
        fill_tags(run, cell);
        break;
    case COLUMN_OK:
        format_count(cell->text, (double)run->ok, NULL);
        break;
    case COLUMN_FAILED:
        format_count(cell->text, (double)run->failed, NULL);
        cell->style = run->failed ? STYLE_BAD : STYLE_DIM;
        break;
    case COLUMN_STARTED:
        fill_started(run, cell);
        break;
    case COLUMN_TOOK:
        format_clock(cell->text, run->progress.elapsed);
        break;
    default:
        g_string_assign(cell->text,
                        run_fact(run, column->title) ? run_fact(run, column->title) : NO_VALUE);
    }
}

/* History: every run, newest first. With a filter, the runs that hold a matching result. */

enum { LABEL_WIDTH = 10, FACT_LINES = 5 };

static struct {
    GPtrArray *runs;  /* of Run, oldest first */
    GPtrArray *shown; /* those of them that are in the grid */
    TableWidget grid;
    int64_t marks[MAX_COMPARED]; /* rising */
    int marked;
    TableColumn order; /* the one that they are sorted by */
} self;

static const Run *run_at(size_t row)
{
    return self.shown->pdata[row];
}

static int64_t current_id(void)
{
    size_t cursor = self.grid.scroll.cursor;
    return self.shown && cursor < self.shown->len ? run_at(cursor)->id : 0;
}

static int by_order(const void *a, const void *b)
{
    return self.order.sorted * run_list_compare(*(Run *const *)a, *(Run *const *)b, &self.order);
}

/* Puts the cursor on the run `current`, if that is shown. */
static void choose_runs(int64_t current)
{
    g_clear_pointer(&self.shown, g_ptr_array_unref);
    self.shown = g_ptr_array_new();
    self.grid.scroll.cursor = 0;
    for (guint i = self.runs->len; i-- > 0;) {
        Run *run = self.runs->pdata[i];
        if (!run_search_rules_out(run))
            g_ptr_array_add(self.shown, run);
    }
    g_ptr_array_sort(self.shown, by_order);
    for (guint row = 0; row < self.shown->len && self.grid.scroll.moved; row++) {
        if (run_at(row)->id == current)
            self.grid.scroll.cursor = row;
    }
    table_widget_reset(&self.grid, self.shown->len);
    run_list_add_columns(&self.grid, self.runs, &self.order);
}

static void read_runs(App *app)
{
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&self.runs, g_ptr_array_unref);
    self.runs = history_list_runs(app->history, &error);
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
        self.order = newest_first;
    int64_t current = current_id();
    read_runs(app);
    update_marks(0);
    if (!self.runs->len && !app->source)
        spec_chooser_load();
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
    run_list_fill(run_at(row), is_marked(run_at(row)->id), column, cell);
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
    const Run *run = run_at(self.grid.scroll.cursor);
    g_autofree char *args = text_join_words((const char *const *)run->args);
    g_autofree char *typed = g_strconcat("kbench run ", args, NULL);
    g_autoptr(Pager) page = pager_new(NULL, LABEL_WIDTH);
    pager_add(page, "command", STYLE_PLAIN, *args ? typed : NULL);
    pager_add(page, "folder", STYLE_PLAIN, run->dir);
    pager_add(page, FACT_DEVICE, STYLE_PLAIN, run_fact(run, FACT_DEVICE));
    pager_add(page, FACT_COMPILER, STYLE_PLAIN, run_fact(run, FACT_COMPILER));
    draw_rule(rect_take_top(&area, 1), NULL);
    pager_squeeze(page, area.width, area.height);
    pager_draw(page, area);
}

static void draw(App *app, Rect area)
{
    if (!self.runs->len) {
        if (app->source)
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
    table_widget_draw(&self.grid, area, fill_cell, NULL);
}

static void move(Motion motion)
{
    if (self.runs->len)
        table_widget_move(&self.grid, motion);
    else
        spec_chooser_move(motion);
}

static bool command(const App *app G_GNUC_UNUSED, GStrvBuilder *words)
{
    g_strv_builder_add(words, "runs");
    return true;
}

static void close_view(void)
{
    run_search_close();
    g_clear_pointer(&self.shown, g_ptr_array_unref);
    g_clear_pointer(&self.runs, g_ptr_array_unref);
    table_widget_clear(&self.grid);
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
    if (self.marked == MAX_COMPARED && !is_marked(current_id()))
        app_show_message(app, "At most %d runs can be compared; u clears the marks", MAX_COMPARED);
    else
        update_marks(current_id());
    self.grid.scroll.moved = true;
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
    run_action_ask_delete(app, run_at(self.grid.scroll.cursor));
}

/* The first column holds the marks. */
static void sort(App *app G_GNUC_UNUSED, const char *key)
{
    guint count = self.grid.columns->len - 1, at = 1;
    while (!table_widget_column(&self.grid, at)->sorted)
        at++;
    guint next = key_is(key, TABLE_TITLE_KEY) ? self.grid.clicked : at;
    if (key_is(key, "< >"))
        next = (at + count - 1 + (key_is(key, ">") ? 1 : -1)) % count + 1;
    if (next == 0)
        return;
    self.order = *table_widget_column(&self.grid, next);
    self.order.sorted = next == at ? -self.order.sorted : self.order.left ? 1 : -1;
    self.grid.scroll.moved = false;
    choose_runs(0);
}

static bool on_ended_run(const App *app)
{
    return on_run(app) && !run_state_is_live(run_at(self.grid.scroll.cursor)->state);
}

static bool on_unfinished_run(const App *app)
{
    return on_ended_run(app) && run_at(self.grid.scroll.cursor)->state != RUN_DONE;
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
    {"i", NULL, "invert the sort", sort, on_run},
    {TABLE_TITLE_KEY, NULL, NULL, sort, on_run},
    {0},
};

const View history_view = {"History", keys, load, NULL, work, draw, move, command, close_view};
