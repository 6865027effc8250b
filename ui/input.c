#include "ui/input.h"

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "ui/app.h"
#include "ui/dialogs/palette.h"
#include "ui/editor.h"
#include "ui/filter_input.h"
#include "ui/mouse.h"
#include "ui/task.h"
#include "ui/views/code.h"
#include "ui/views/watch.h"
#include "ui/widgets/bars.h"
#include "ui/widgets/menu.h"

enum { HELP_KEY_WIDTH = 20, WHEEL_ROWS = 3 };

static void show_help(App *app, const char *key);
static void show_palette(App *app, const char *key);

static void move_cursor(App *app, const char *key)
{
    Motion motion = key_motion(key);
    if (app->pager)
        pager_move(app->pager, motion);
    else if (view_refresh_is_ready(app))
        app->view->move(motion);
}

static void accept_filter(App *app, const char *text G_GNUC_UNUSED)
{
    if (!app->filter_error)
        return;
    g_autoptr(GError) error = NULL;
    fail_input(&error, "%s", app->filter_error);
    app_show_error(app, error);
    app_set_filter(app, app->filter_before);
}

void input_ask_filter(App *app, const char *key G_GNUC_UNUSED)
{
    filter_input_remember(app->filter);
    app->filter_before = g_strdup(app->filter);
    app_ask_text(app, "/", app->filter, accept_filter);
}

static void go_back(App *app, const char *key G_GNUC_UNUSED)
{
    if (app->pager) {
        app_show_pager(app, NULL);
    } else if (view_refresh_is_awaited(app)) {
        view_refresh_cancel(app);
        app_show_message(app, "Cancelled");
    } else if (named_task_label()) {
        named_task_cancel();
    } else {
        filter_input_remember(app->filter);
        app_set_filter(app, "");
    }
}

static char *view_command(const App *app)
{
    g_autoptr(GPtrArray) builder = words_new();
    words_add(builder, "kbench");
    if (!view_refresh_is_ready(app) || !app->view->command(app, builder))
        return NULL;
    if (app->view != &mesh_view) {
        words_add_all(builder, (const char **)app->terms);
        if (app->options->db)
            words_add(builder, "--db", app->options->db);
    }
    g_auto(GStrv) words = words_finish(g_steal_pointer(&builder));
    return text_join_words((const char *const *)words);
}

void input_copy(App *app, const char *key G_GNUC_UNUSED)
{
    g_autofree char *command = app->pager ? g_strdup(pager_command(app->pager)) : view_command(app);
    if (!command) {
        app_show_message(app, "There is no command to copy here");
        return;
    }
    app_copy_command(app, command);
}

bool input_run_has_sources(const App *app)
{
    return app_run_is_recorded(app) && open_run_record(app->run)->config;
}

static bool shows_view(const App *app)
{
    return !app->pager;
}

static bool pager_has_command(const App *app)
{
    return pager_command(app->pager) != NULL;
}

static void search_pager(App *app, const char *text)
{
    if (app->pager && !pager_search(app->pager, text) && *text)
        app_show_message(app, "Not found: %s", text);
}

static void ask_search(App *app, const char *key G_GNUC_UNUSED)
{
    app_ask_text(app, "Search:", "", search_pager);
}

static void search_again(App *app, const char *key)
{
    if (!pager_search_again(app->pager, key_is(key, "N")))
        app_show_message(app, "Not found");
}

static bool has_search(const App *app)
{
    return pager_is_searched(app->pager);
}

static bool is_typing_filter(const App *app)
{
    return app->filter_before != NULL;
}

static void close_prompt(App *app, const char *key)
{
    g_autoptr(Prompt) prompt = g_steal_pointer(&app->prompt);
    g_clear_pointer(&app->question, g_free);
    if (key_is(key, "enter"))
        app->on_answer(app, g_strstrip(prompt->text->str));
    else if (app->filter_before)
        app_set_filter(app, app->filter_before);
    g_clear_pointer(&app->filter_before, g_free);
}

static const Key common_keys[] = {
    {"1 2 3 4 5 6 7", NULL, "go to that view", tabs_choose, NULL},
    {"tab backtab", NULL, "go to the next view, or the one before", tabs_cycle, NULL},
    {"up down k j", NULL, "move by a row", move_cursor, NULL},
    {"left right h l", NULL, "move sideways", move_cursor, NULL},
    {"pgup pgdn", NULL, "move by a screen", move_cursor, NULL},
    {"home end g G", NULL, "go to the first row, or the last", move_cursor, NULL},
    {"esc", "back", "go back, cancel slow work, or clear the filter", go_back, NULL},
    {"y", "copy command", "show and copy the kbench command that prints this view", input_copy,
     NULL},
    {"E", "edit", "edit the kernel in $EDITOR, at the line of an error", editor_edit_kernel, NULL},
    {"W", "watch", "watch the sources, and judge the best configs on every save", watch_view_enter,
     NULL},
    {0},
};

/* These also work everywhere, and the footer always ends with them. */
static const Key corner_keys[] = {
    {":", "more", "find any action by name", show_palette, shows_view},
    {"?", "help", "show this help", show_help, shows_view},
    {"q", "quit", "quit; during a run, it asks first", app_ask_quit, shows_view},
    {0},
};

static const Key pager_keys[] = {
    {"esc", "back", NULL, go_back, NULL},
    {"q enter ?", NULL, NULL, go_back, NULL},
    {"/", "search", NULL, ask_search, NULL},
    {"N n", "match", NULL, search_again, has_search},
    {"L", "level", NULL, code_show_next_level, code_has_levels},
    {"up down", "scroll", NULL, move_cursor, NULL},
    {"space", "page", NULL, move_cursor, NULL},
    {"g G", "top, end", NULL, move_cursor, NULL},
    {"y", "copy command", NULL, input_copy, pager_has_command},
    {0},
};

static void try_again(App *app, const char *key G_GNUC_UNUSED)
{
    app->stale = true;
}

static bool is_cancelled(const App *app)
{
    return !view_refresh_is_awaited(app);
}

/* These keys are active while the view has nothing to show. */
static const Key waiting_keys[] = {
    {"enter", "try again", NULL, try_again, is_cancelled},
    {"esc", "cancel", NULL, go_back, view_refresh_is_awaited},
    FILTER_KEY,
    {0},
};

static const Key prompt_keys[] = {
    {"enter", "accept", NULL, close_prompt, NULL},
    {"esc", "cancel", NULL, close_prompt, NULL},
    {"tab", "complete", NULL, filter_input_complete, is_typing_filter},
    {"up down", "recall", NULL, filter_input_recall, is_typing_filter},
    {0},
};

static void show_help(App *app, const char *key G_GNUC_UNUSED)
{
    Pager *pager = pager_new("Help", HELP_KEY_WIDTH);
    pager_add_heading(pager, app->view->name);
    keymap_add_help(app->view->keys, pager);
    pager_add_heading(pager, "Everywhere");
    keymap_add_help(common_keys, pager);
    keymap_add_help(corner_keys, pager);
    app_show_pager(app, pager);
}

static void show_palette(App *app, const char *key G_GNUC_UNUSED)
{
    static const Key *const tables[] = {common_keys, corner_keys, NULL};
    palette_open(app, tables);
}

static const Key *active_keys(const App *app)
{
    if (palette_keys(app))
        return palette_keys(app);
    if (app_is_asking(app))
        return app->prompt ? prompt_keys : app->choices;
    if (app->pager)
        return pager_keys;
    return view_refresh_is_ready(app) ? app->view->keys : waiting_keys;
}

void input_press(App *app, const char *key)
{
    const Key *keys = active_keys(app);
    bool asking = app_is_asking(app);
    g_autofree char *command = g_steal_pointer(&app->message_command);
    g_clear_pointer(&app->message, g_free);
    palette_cancel_action();
    if (command && !asking && key_is(key, "y")) {
        app_copy_command(app, command);
        return;
    }
    if (app->choices)
        app_drop_question(app);
    if (keymap_press(keys, app, key))
        return;
    if (app->prompt) {
        prompt_edit(app->prompt, key);
        if (app->filter_before)
            app_set_filter(app, app->prompt->text->str);
    } else if (!asking && !keymap_press(common_keys, app, key)) {
        keymap_press(corner_keys, app, key);
    }
}

void input_use_mouse(App *app, const InputEvent *event)
{
    if (event->kind == EVENT_WHEEL) {
        for (int i = 0; i < WHEEL_ROWS && !app->prompt && (!app->choices || menu_is_open(app)); i++)
            input_press(app, event->key);
        return;
    }
    const char *key = mouse_hit(event->x, event->y);
    if (key)
        input_press(app, key);
}

void input_draw_footer(const App *app, Rect area)
{
    keymap_draw_footer(active_keys(app), app_is_asking(app) ? &(Key){0} : corner_keys, app, area);
}
