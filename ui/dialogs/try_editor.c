/* Each cell has a letter that goes straight to it, so one change takes few keys however many
 * parameters there are. Arrows step through the values that the run has, and those of its spec once
 * a task has read that. Past either end, a whole number doubles or halves. */
#include "ui/dialogs/try_editor.h"

#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "core/steer.h"
#include "mesh/vary.h"
#include "spec/values.h"
#include "ui/mouse.h"
#include "ui/try_actions.h"

enum { CELL_GAP = 1, OTHER_LINES = 2 };
/* The letter y copies the command. */
#define CELL_KEYS "a b c d e f g h i j k l m n o p q r s t u v w x z"

typedef struct {
    const char *name; /* interned */
    Value first;
    GString *text;
    GArray *values; /* of Value, in rising order */
} ValueCell;

static struct {
    int64_t run;
    const View *view;
    char *title;
    GStrv filters;
    GArray *cells; /* of ValueCell */
    guint current;
    bool typing; /* The next digit adds to the current cell, and does not replace it. */
    BackgroundTask *task;
} self;

static const Key *editor_keys(void);

static ValueCell *cell_at(guint index)
{
    return &g_array_index(self.cells, ValueCell, index);
}

static void cell_clear(void *data)
{
    ValueCell *cell = data;
    g_string_free(cell->text, true);
    g_array_unref(cell->values);
}

static void cell_set(ValueCell *cell, Value value)
{
    value_append(g_string_truncate(cell->text, 0), value);
}

static bool cell_is_changed(const ValueCell *cell)
{
    g_autofree char *first = value_to_string(cell->first);
    return cell->text->len && !g_str_equal(first, cell->text->str);
}

static void cell_add_values(ValueCell *cell, const Value *values, guint count)
{
    g_array_append_vals(cell->values, values, count);
    values_drop_repeats(cell->values);
    g_array_sort(cell->values, value_compare_at);
}

/* A text of the spec may look like a number. */
static Value cell_value(const ValueCell *cell)
{
    for (guint i = 0; i < cell->values->len; i++) {
        g_autofree char *text = value_to_string(g_array_index(cell->values, Value, i));
        if (g_str_equal(text, cell->text->str))
            return g_array_index(cell->values, Value, i);
    }
    return cell->text->len ? value_from_cell(cell->text->str) : cell->first;
}

static GStrv list_changes(void)
{
    GPtrArray *changes = words_new();
    for (guint i = 0; i < self.cells->len; i++) {
        if (cell_is_changed(cell_at(i)))
            words_add_printf(changes, "%s=%s", cell_at(i)->name, cell_at(i)->text->str);
    }
    return words_finish(changes);
}

static bool is_open(const App *app)
{
    return app->choices == editor_keys();
}

/* Any key closes a question, so each of the editor's keys opens it again. */
static void stay_open(App *app)
{
    app->choices = editor_keys();
}

static void go_to_cell(App *app, guint index)
{
    if (!cell_at(self.current)->text->len)
        cell_set(cell_at(self.current), cell_at(self.current)->first);
    self.current = index < self.cells->len ? index : self.current;
    self.typing = false;
    stay_open(app);
}

static void move(App *app, const char *key)
{
    guint count = self.cells->len;
    go_to_cell(app, (self.current + (key_is(key, "right tab") ? 1 : count - 1)) % count);
}

static void jump(App *app, const char *key)
{
    go_to_cell(app, (guint)(strchr(CELL_KEYS, *key) - CELL_KEYS) / 2);
}

static Value step_value(const GArray *known, Value value, int direction)
{
    const Value *values = (const void *)known->data;
    for (guint i = 0; i < known->len; i++) {
        Value next = values[direction > 0 ? i : known->len - 1 - i];
        if (value_compare(next, value) * direction > 0)
            return next;
    }
    if (value.type != VALUE_INT)
        return values[direction > 0 ? 0 : known->len - 1];
    if (value.i < 2 || value.i > G_MAXINT64 / 2)
        return value;
    return value_int(direction > 0 ? value.i * 2 : value.i / 2);
}

static void step(App *app, const char *key)
{
    ValueCell *cell = cell_at(self.current);
    cell_set(cell, step_value(cell->values, cell_value(cell), key_is(key, "up") ? 1 : -1));
    go_to_cell(app, self.current);
}

static void type(App *app, const char *key)
{
    GString *text = cell_at(self.current)->text;
    if (!self.typing)
        g_string_truncate(text, 0);
    if (!key_is(key, "backspace"))
        g_string_append(text, key);
    else if (text->len)
        g_string_truncate(text, text->len - 1);
    self.typing = true;
    stay_open(app);
}

static void take_text(App *app, const char *text)
{
    g_string_assign(cell_at(self.current)->text, text);
    go_to_cell(app, self.current);
}

static void ask_text(App *app, const char *key G_GNUC_UNUSED)
{
    const ValueCell *cell = cell_at(self.current);
    g_autofree char *label = g_strconcat(cell->name, " =", NULL);
    app_ask_text(app, text_intern(label), cell->text->str, take_text);
}

/* A refused config stays in the editor, to be corrected. */
static void show_refusal(App *app, const GError *error)
{
    app_show_error(app, error);
    if (self.cells && app->view == self.view && !app->pager && !app_is_asking(app) && app->run &&
        open_run_record(app->run)->id == self.run)
        go_to_cell(app, self.current);
}

static void accept(App *app, const char *key)
{
    g_auto(GStrv) changes = list_changes();
    if (*changes && key_is(key, "enter")) {
        try_action_start(app, self.filters, changes, show_refusal);
        return;
    }
    stay_open(app);
    if (!*changes) {
        app_show_message(app, "Change a value first, with up, down or a digit");
        return;
    }
    g_autofree char *command = try_action_command(app, self.filters, changes);
    app_copy_command(app, command);
}

static void leave(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
}

static const Key *editor_keys(void)
{
    static const Key keys[] = {
        {"enter", "try", NULL, accept, NULL},
        {"up down", "step", NULL, step, NULL},
        {"left right", "cell", NULL, move, NULL},
        {"tab backtab", NULL, NULL, move, NULL},
        {CELL_KEYS, NULL, NULL, jump, NULL},
        {"0 1 2 3 4 5 6 7 8 9 . - , backspace", NULL, NULL, type, NULL},
        {"=", "text", NULL, ask_text, NULL},
        {"y", "copy command", NULL, accept, NULL},
        {"esc", "cancel", NULL, leave, NULL},
        {0},
    };
    return keys;
}

typedef struct {
    const char *path;
    int64_t run;
    RunSpace *space; /* NULL if it cannot be read, which a try will report */
} SpecReading;

static void read_spec(void *data)
{
    SpecReading *reading = data;
    g_autoptr(History) history = history_open(reading->path, HISTORY_READ, NULL);
    g_autoptr(Run) run = history ? history_get_run(history, reading->run, NULL) : NULL;
    g_autoptr(GError) error = NULL;
    reading->space = run ? run_space_load(history, run, &error) : NULL;
}

static void take_spec(App *app G_GNUC_UNUSED, void *data, bool cancelled)
{
    g_autofree SpecReading *reading = data;
    g_autoptr(RunSpace) space = reading->space;
    for (guint i = 0; space && !cancelled && self.cells && i < self.cells->len; i++) {
        g_autoptr(GArray) values = mesh_sorted_values(space->mesh, cell_at(i)->name);
        cell_add_values(cell_at(i), (const void *)values->data, values->len);
    }
}

static void add_cells(const Table *table, guint32 row)
{
    self.cells = g_array_new(false, false, sizeof(ValueCell));
    g_array_set_clear_func(self.cells, cell_clear);
    for (int i = 0; i < (int)table->params->len; i++) {
        const ParamColumn *column = table_param(table, i);
        if (!table_cell(table, row, i) || column->param.flags & PARAM_DERIVED ||
            split_is_problem(table->run->split, column->param.name))
            continue;
        ValueCell cell = {column->param.name, table_value(table, row, i), g_string_new(NULL),
                          values_new()};
        cell_set(&cell, cell.first);
        cell_add_values(&cell, &g_array_index(column->values, Value, 1), column->values->len - 1);
        g_array_append_val(self.cells, cell);
    }
}

static char *make_title(const Ranking *ranking, guint32 row)
{
    GString *title = g_string_new(NULL);
    if (ranking->rank[row] > 1)
        g_string_printf(title, "Try a change to rank %u", ranking->rank[row]);
    else
        g_string_printf(title, "Try a change to %s",
                        ranking->rank[row] ? "the winner" : "this one");
    g_autoptr(GString) problem = g_string_new(NULL);
    results_table_format_problem(problem, ranking, row);
    if (problem->len)
        g_string_append_printf(title, " of %s", problem->str);
    return g_string_free(title, false);
}

void try_editor_open(App *app, const ResultsTable *results)
{
    guint32 row = results_table_current(results);
    guint current = self.run == results->run ? self.current : 0;
    try_editor_clear();
    add_cells(results->ranking->table, row);
    if (!self.cells->len) {
        app_show_message(app, "This result has no parameter that is tuned");
        return;
    }
    self.run = results->run;
    self.view = app->view;
    self.title = make_title(results->ranking, row);
    self.filters = try_action_filters(results->ranking, row);
    self.current = 0;
    go_to_cell(app, current);
    SpecReading *reading = g_new(SpecReading, 1);
    *reading = (SpecReading){history_path(app->history), self.run, NULL};
    task_start(&self.task, read_spec, take_spec, reading);
    task_await(app, self.task);
}

void try_editor_clear(void)
{
    task_cancel(g_steal_pointer(&self.task));
    g_clear_pointer(&self.cells, g_array_unref);
    g_clear_pointer(&self.filters, g_strfreev);
    g_clear_pointer(&self.title, g_free);
}

/* Drawing. */

/* A cell reads BM=32, or BM=32→64 once it is changed. */
static char *cell_text(const ValueCell *cell)
{
    g_autofree char *first = value_to_string(cell->first);
    return cell_is_changed(cell) || !cell->text->len
               ? g_strdup_printf(" %s=%s→%s ", cell->name, first, cell->text->str)
               : g_strdup_printf(" %s=%s ", cell->name, first);
}

static int cell_width(guint index)
{
    g_autofree char *text = cell_text(cell_at(index));
    return 1 + draw_width(text) + CELL_GAP;
}

/* Gives each cell its line, and returns the number of lines. */
static int wrap_cells(int width, int *lines)
{
    int line = 0, used = 0;
    for (guint i = 0; i < self.cells->len; i++) {
        if (used && used + cell_width(i) > width) {
            line++;
            used = 0;
        }
        used += cell_width(i);
        lines[i] = line;
    }
    return line + 1;
}

static void draw_cell(guint index, Rect *line)
{
    const ValueCell *cell = cell_at(index);
    Rect part = rect_take_left(line, cell_width(index));
    bool has_key = index <= strlen(CELL_KEYS) / 2;
    char key[] = {has_key ? CELL_KEYS[(size_t)2 * index] : ' ', '\0'};
    mouse_add_target((MouseTarget){.area = part, .key = has_key ? key : NULL});
    draw_text(&part, STYLE_KEY, key);
    g_autofree char *text = cell_text(cell);
    Style style = cell_is_changed(cell) ? STYLE_BOLD : STYLE_PLAIN;
    draw_text(&part, index == self.current ? STYLE_CURSOR : style, text);
}

/* Draws the values near the current one: BM: 16 32 [64] 128. */
static void draw_values(Rect line)
{
    enum { BEFORE = 8 };
    const ValueCell *cell = cell_at(self.current);
    g_autoptr(GArray) values = g_array_copy(cell->values);
    Value now = cell_value(cell);
    guint at = 0;
    while (at < values->len && value_compare(g_array_index(values, Value, at), now) < 0)
        at++;
    if (at == values->len || !value_equal(g_array_index(values, Value, at), now))
        g_array_insert_val(values, at, now);
    draw_format(&line, STYLE_DIM, "%s:%s", cell->name, at > BEFORE ? " …" : "");
    for (guint i = at > BEFORE ? at - BEFORE : 0; i < values->len && line.width > 0; i++) {
        g_autofree char *text = value_to_string(g_array_index(values, Value, i));
        draw_format(&line, i == at ? STYLE_BOLD : STYLE_DIM, i == at ? " [%s]" : " %s", text);
    }
}

bool try_editor_draw(const App *app, Rect *area)
{
    if (!is_open(app) && !(app->prompt && app->on_answer == take_text))
        return false;
    g_autofree int *lines = g_new0(int, self.cells->len);
    int count = wrap_cells(rect_inset(*area).width, lines);
    int shown = CLAMP(area->height / 2 - OTHER_LINES, 1, count);
    int top = MAX(lines[self.current] - shown + 1, 0);
    Rect pane = rect_take_bottom(area, shown + OTHER_LINES);
    draw_rule(rect_take_top(&pane, 1), self.title);
    for (int number = top; number < top + shown; number++) {
        Rect line = rect_inset(rect_take_top(&pane, 1));
        for (guint i = 0; i < self.cells->len; i++) {
            if (lines[i] == number)
                draw_cell(i, &line);
        }
    }
    draw_values(rect_inset(pane));
    return true;
}
