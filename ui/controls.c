#include "ui/controls.h"

#include "base/error.h"
#include "base/text.h"
#include "ui/chore.h"
#include "ui/menu.h"
#include "ui/quitting.h"
#include "ui/suggest.h"
#include "ui/tabs.h"
#include "ui/targets.h"

enum { HELP_KEY_WIDTH = 20, ROOMY_HEIGHT = 20, WHEEL_ROWS = 3 };

static void show_help(App *app, const char *key);

static void move_cursor(App *app, const char *key)
{
    Motion motion = key_motion(key);
    if (app->page)
        page_move(app->page, motion);
    else if (loader_is_ready(app))
        app->view->move(motion);
}

static void keep_filter(App *app, const char *text G_GNUC_UNUSED)
{
    if (!app->filter_error)
        return;
    g_autoptr(GError) error = NULL;
    fail_input(&error, "%s", app->filter_error);
    app_complain(app, error);
    app_set_filter(app, app->filter_before);
}

void controls_ask_filter(App *app, const char *key G_GNUC_UNUSED)
{
    suggest_remember(app->filter);
    app->filter_before = g_strdup(app->filter);
    app_ask(app, "/", app->filter, keep_filter);
}

static void go_back(App *app, const char *key G_GNUC_UNUSED)
{
    if (app->page) {
        app_show_page(app, NULL);
    } else if (loader_is_awaited(app)) {
        loader_cancel(app);
        app_say(app, "Cancelled");
    } else if (chore_label()) {
        chore_cancel();
    } else {
        suggest_remember(app->filter);
        app_set_filter(app, "");
    }
}

static char *view_command(const App *app)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "kbench");
    if (!loader_is_ready(app) || !app->view->command(app, builder))
        return NULL;
    if (app->view != &mesh_view) {
        g_strv_builder_addv(builder, (const char **)app->terms);
        if (app->options->db)
            g_strv_builder_add_many(builder, "--db", app->options->db, NULL);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return text_join_words((const char *const *)words);
}

void controls_copy(App *app, const char *key G_GNUC_UNUSED)
{
    g_autofree char *command = app->page ? g_strdup(page_command(app->page)) : view_command(app);
    if (!command) {
        app_say(app, "There is no command to copy here");
        return;
    }
    terminal_copy(command);
    app_say(app, "Copied: %s", command);
}

static bool shows_view(const App *app)
{
    return !app->page;
}

static bool page_has_command(const App *app)
{
    return page_command(app->page) != NULL;
}

static void search_page(App *app, const char *text)
{
    if (app->page && !page_search(app->page, text) && *text)
        app_say(app, "Not found: %s", text);
}

static void ask_search(App *app, const char *key G_GNUC_UNUSED)
{
    app_ask(app, "Search:", "", search_page);
}

static void search_again(App *app, const char *key)
{
    if (!page_search_again(app->page, key_is(key, "N")))
        app_say(app, "Not found");
}

static bool has_search(const App *app)
{
    return page_is_searched(app->page);
}

static bool types_filter(const App *app)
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
    {"1 2 3 4 5 6", NULL, "go to that view", tabs_choose, NULL},
    {"tab backtab", NULL, "go to the next view, or the one before", tabs_cycle, NULL},
    {"up down k j", NULL, "move by a row", move_cursor, NULL},
    {"left right h l", NULL, "move sideways", move_cursor, NULL},
    {"pgup pgdn", NULL, "move by a screen", move_cursor, NULL},
    {"home end g G", NULL, "go to the first row, or the last", move_cursor, NULL},
    {"esc", NULL, "go back, cancel slow work, or clear the filter", go_back, NULL},
    {"y", NULL, "show and copy the kbench command that prints this view", controls_copy, NULL},
    {"?", "help", "show this help", show_help, shows_view},
    {"q", "quit", "quit; during a run, it asks first", quitting_ask, shows_view},
    {0},
};

static const Key page_keys[] = {
    {"esc", "back", NULL, go_back, NULL},
    {"q enter ?", NULL, NULL, go_back, NULL},
    {"/", "search", NULL, ask_search, NULL},
    {"N n", "match", NULL, search_again, has_search},
    {"up down", "scroll", NULL, move_cursor, NULL},
    {"space", "page", NULL, move_cursor, NULL},
    {"g G", "top, end", NULL, move_cursor, NULL},
    {"y", "copy command", NULL, controls_copy, page_has_command},
    {0},
};

static void try_again(App *app, const char *key G_GNUC_UNUSED)
{
    app->stale = true;
}

static bool is_halted(const App *app)
{
    return !loader_is_awaited(app);
}

/* While the view has nothing to show. */
static const Key waiting_keys[] = {
    {"enter", "try again", NULL, try_again, is_halted},
    {"esc", "cancel", NULL, go_back, loader_is_awaited},
    FILTER_KEY,
    {0},
};

static const Key prompt_keys[] = {
    {"enter", "accept", NULL, close_prompt, NULL},
    {"esc", "cancel", NULL, close_prompt, NULL},
    {"tab", "complete", NULL, suggest_complete, types_filter},
    {"up down", "recall", NULL, suggest_recall, types_filter},
    {0},
};

static void show_help(App *app, const char *key G_GNUC_UNUSED)
{
    Page *page = page_new("Help", HELP_KEY_WIDTH);
    page_add_heading(page, app->view->name);
    keys_add_help(app->view->keys, page);
    page_add_heading(page, "Everywhere");
    keys_add_help(common_keys, page);
    app_show_page(app, page);
}

static const Key *keys_in_force(const App *app)
{
    if (app_is_asking(app))
        return app->prompt ? prompt_keys : app->choices;
    if (app->page)
        return page_keys;
    return loader_is_ready(app) ? app->view->keys : waiting_keys;
}

void controls_press(App *app, const char *key)
{
    const Key *keys = keys_in_force(app);
    bool asking = app_is_asking(app);
    g_clear_pointer(&app->message, g_free);
    if (app->choices)
        app_drop_question(app);
    if (keys_press(keys, app, key))
        return;
    if (app->prompt) {
        prompt_edit(app->prompt, key);
        if (app->filter_before)
            app_set_filter(app, app->prompt->text->str);
    } else if (!asking) {
        keys_press(common_keys, app, key);
    }
}

void controls_use_mouse(App *app, const Event *event)
{
    if (event->kind == EVENT_WHEEL) {
        for (int i = 0; i < WHEEL_ROWS && !app->prompt && (!app->choices || menu_is_open(app)); i++)
            controls_press(app, event->key);
        return;
    }
    const char *key = targets_hit(event->x, event->y);
    if (key)
        controls_press(app, key);
}

/* Some views have more keys than a narrow line holds. */
int controls_footer_height(const App *app, Rect area)
{
    bool has_many =
        app->view == &mesh_view || app->view == &results_view || app->view == &compare_view;
    if (!has_many || app->page || !loader_is_ready(app) || area.height < ROOMY_HEIGHT)
        return 1;
    return keys_fit(app->view->keys, common_keys, app, area.width) ? 1 : 2;
}

void controls_draw_footer(const App *app, Rect area)
{
    keys_draw_footer(keys_in_force(app), app_is_asking(app) ? &(Key){0} : common_keys, app, area);
}
