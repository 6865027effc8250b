#include "ui/dialogs/palette.h"

#include <string.h>

#include "ui/views/watch.h"
#include "ui/watch_task.h"
#include "ui/widgets/bars.h"
#include "ui/widgets/table.h"

enum { COLUMN_VIEW, COLUMN_KEY, COLUMN_NAME, COLUMN_HELP };
enum { MIN_HEIGHT = 12 };

/* The best matches come first. */
typedef enum { MATCH_NAME, MATCH_START_OF_NAME, MATCH_IN_NAME, MATCH_IN_HELP, MATCH_NONE } Match;

typedef struct {
    const View *view; /* NULL if the key works everywhere */
    const Key *key;   /* NULL for the action that only shows the view */
    char digit;       /* the key that shows the view */
    bool is_idle;     /* it is known not to apply now */
    Match match;
} Action;

static struct {
    const Key *const *common_keys;
    char *query;
    GArray *actions; /* those that match the query */
    TableWidget table;
    Action waiting; /* zeroed if there is none */
} self;

static const char *action_name(const Action *action)
{
    return action->key ? action->key->label : action->view->name;
}

static Match find_match(const Action *action)
{
    const char *name = action_name(action);
    g_autofree char *all = g_strjoin(" ", action->view ? action->view->name : "", name ? name : "",
                                     action->key ? action->key->help : "view", NULL);
    if (!*self.query)
        return MATCH_NAME;
    if (!g_str_match_string(self.query, all, true))
        return MATCH_NONE;
    if (!name || !g_str_match_string(self.query, name, true))
        return MATCH_IN_HELP;
    if (g_ascii_strncasecmp(name, self.query, strlen(self.query)) != 0)
        return MATCH_IN_NAME;
    return name[strlen(self.query)] ? MATCH_START_OF_NAME : MATCH_NAME;
}

static void add_action(Action action)
{
    action.match = find_match(&action);
    if (action.match != MATCH_NONE)
        g_array_append_val(self.actions, action);
}

/* Only the view that is shown has the state to tell whether its keys apply. A common entry with
 * several keys only moves, and is left out. */
static void add_keys(const App *app, const View *view, const Key *keys)
{
    bool is_known = !view || (view == app->view && view_refresh_is_ready(app));
    for (; keys->names; keys++) {
        bool is_foreign_filter = view != app->view && g_str_equal(keys->names, "/");
        if (keys->help && !is_foreign_filter && (view || !strchr(keys->names, ' ')))
            add_action((Action){view, keys, .is_idle = is_known && !key_applies(keys, app)});
    }
}

static int by_match(const void *a, const void *b)
{
    const Action *left = a, *right = b;
    return left->match != right->match ? (int)left->match - (int)right->match
                                       : left->is_idle - right->is_idle;
}

static void list_actions(const App *app)
{
    g_autofree char *query = g_strstrip(g_strdup(app->prompt->text->str));
    if (g_strcmp0(query, self.query) == 0)
        return;
    palette_close();
    self.query = g_steal_pointer(&query);
    self.actions = g_array_new(false, false, sizeof(Action));
    add_keys(app, app->view, app->view->keys);
    for (const Key *const *keys = self.common_keys; *keys; keys++)
        add_keys(app, NULL, *keys);
    for (int i = 0; tabs_view(i); i++) {
        if (tabs_view(i) == app->view)
            continue;
        add_action((Action){tabs_view(i), .digit = (char)('1' + i)});
        add_keys(app, tabs_view(i), tabs_view(i)->keys);
    }
    if (app->view != &watch_view && watch_task_is_running())
        add_keys(app, &watch_view, watch_view.keys);
    g_array_sort(self.actions, by_match);

    static const char *const titles[] = {"view", "key", "action", "what it does"};
    table_widget_reset(&self.table, self.actions->len);
    for (int kind = COLUMN_VIEW; kind <= COLUMN_HELP; kind++)
        table_widget_add(&self.table,
                         (TableColumn){titles[kind], FIT_PINNED, .kind = kind, .left = true});
}

/* Of an entry's several keys, the last is the one that goes forward. */
static void act(App *app, const Key *key)
{
    const char *space = strrchr(key->names, ' ');
    if (key_applies(key, app))
        key->act(app, space ? space + 1 : key->names);
    else
        app_show_message(app, "Not possible here just now: %s", key->help);
}

static void choose(App *app, const char *key G_GNUC_UNUSED)
{
    list_actions(app);
    app_drop_question(app);
    if (!self.actions->len) {
        app_show_message(app, "No action matches '%s'", self.query);
        return;
    }
    Action action = g_array_index(self.actions, Action, self.table.scroll.cursor);
    if (!action.view) {
        act(app, action.key);
        return;
    }
    if (action.view == &watch_view)
        watch_view_enter(app, NULL);
    else if (action.view != app->view)
        app_show(app, action.view);
    self.waiting = action;
}

bool palette_act_if_due(App *app)
{
    if (!self.waiting.key || app->stale || !view_refresh_is_ready(app) ||
        view_refresh_is_awaited(app))
        return false;
    Action action = self.waiting;
    palette_cancel_action();
    if (action.view == app->view)
        act(app, action.key);
    return true;
}

void palette_cancel_action(void)
{
    self.waiting = (Action){0};
}

static void move(App *app, const char *key)
{
    list_actions(app);
    table_widget_move(&self.table, key_motion(key));
}

static void leave(App *app, const char *key G_GNUC_UNUSED)
{
    app_drop_question(app);
}

const Key *palette_keys(const App *app)
{
    static const Key keys[] = {
        {"enter", "do it", NULL, choose, NULL},
        {"up down", "choose", NULL, move, NULL},
        {"pgup pgdn", NULL, NULL, move, NULL},
        {"esc", "cancel", NULL, leave, NULL},
        {0},
    };
    return app->prompt && app->on_answer == choose ? keys : NULL;
}

void palette_open(App *app, const Key *const *common_keys)
{
    palette_close();
    self.common_keys = common_keys;
    app_ask_text(app, ":", "", choose);
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const TableColumn *column,
                      Cell *cell)
{
    const Action *action = &g_array_index(self.actions, Action, row);
    const char *name = action_name(action), *help = action->key ? action->key->help : "go there";
    const char *texts[] = {
        [COLUMN_VIEW] = action->view ? action->view->name : "any",
        [COLUMN_KEY] = action->key ? action->key->names : (char[]){action->digit, 0},
        [COLUMN_NAME] = name ? name : "",
        [COLUMN_HELP] = help,
    };
    static const Style styles[] = {STYLE_DIM, STYLE_KEY, STYLE_BOLD, STYLE_PLAIN};
    g_string_assign(cell->text, texts[column->kind]);
    cell->style = action->is_idle ? STYLE_DIM : styles[column->kind];
    cell->spans = column->kind == COLUMN_HELP;
}

void palette_draw(const App *app, Rect area)
{
    if (!palette_keys(app))
        return;
    list_actions(app);
    area = rect_take_bottom(&area, MAX(area.height / 2, MIN_HEIGHT));
    draw_fill(area, STYLE_PLAIN, " ");
    draw_rule(rect_take_top(&area, area.height > 2), "Actions");
    if (self.actions->len)
        table_widget_draw(&self.table, area, fill_cell, NULL);
    else
        draw_empty(area, "No action matches", "Try fewer words, or the start of one.");
}

void palette_close(void)
{
    g_clear_pointer(&self.query, g_free);
    g_clear_pointer(&self.actions, g_array_unref);
    table_widget_clear(&self.table);
}
