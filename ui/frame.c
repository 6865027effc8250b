#include "ui/frame.h"

#include <signal.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "ui/chore.h"
#include "ui/menu.h"
#include "ui/suggest.h"
#include "ui/targets.h"
#include "ui/terminal.h"

static const View *const views[] = {&mesh_view,    &live_view,    &results_view,
                                    &history_view, &compare_view, &insight_view};

enum { VIEW_COUNT = G_N_ELEMENTS(views), HELP_KEY_WIDTH = 20, ROOMY_TABS = 70, ROOMY_HEIGHT = 20 };

/* In seconds: how often the history is looked at, and the least time between frames of slow work.
 */
static const double live_tick = 0.1, idle_tick = 0.5, frame_time = 0.05;

enum { WHEEL_ROWS = 3 };

static void show_help(App *app, const char *key);

static void choose_view(App *app, const char *key)
{
    app_show(app, views[*key - '1']);
}

static void cycle_view(App *app, const char *key)
{
    int at = 0;
    while (views[at] != app->view)
        at++;
    app_show(app, views[(at + (key_is(key, "tab") ? 1 : VIEW_COUNT - 1)) % VIEW_COUNT]);
}

static void move_cursor(App *app, const char *key)
{
    static const char *const names[] = {
        [MOVE_UP] = "up k",      [MOVE_DOWN] = "down j",
        [MOVE_PAGE_UP] = "pgup", [MOVE_PAGE_DOWN] = "pgdn space",
        [MOVE_FIRST] = "home g", [MOVE_LAST] = "end G",
        [MOVE_LEFT] = "left h",  [MOVE_RIGHT] = "right l",
    };
    Motion motion = MOVE_UP;
    while (!key_is(key, names[motion]))
        motion++;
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

void frame_ask_filter(App *app, const char *key G_GNUC_UNUSED)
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

static void copy_command(App *app, const char *key G_GNUC_UNUSED)
{
    g_autofree char *command = app->page ? g_strdup(page_command(app->page)) : view_command(app);
    if (!command) {
        app_say(app, "There is no command to copy here");
        return;
    }
    terminal_copy(command);
    app_say(app, "Copied: %s", command);
}

/* The run that leaving would leave going, or 0. */
static int64_t live_run(const App *app)
{
    g_autoptr(Run) started =
        app->started ? history_get_run(app->history, app->started, NULL) : NULL;
    if (started && run_state_is_live(started->state))
        return started->id;
    return watch_is_live(app->run) ? watch_run(app->run)->id : 0;
}

static void answer_quit(App *app, const char *key)
{
    int64_t run = key_is(key, "s") ? live_run(app) : 0;
    app->done = !key_is(key, "esc") && (!run || app_request(app, run, REQUEST_STOP));
}

static void quit(App *app, const char *key G_GNUC_UNUSED)
{
    if (chore_label()) {
        app_say(app, "%s is not done yet: wait, or press esc to cancel it", chore_label());
        return;
    }
    static const Key answers[] = {
        {"l", "leave it running", NULL, answer_quit, NULL},
        {"s", "stop it", NULL, answer_quit, NULL},
        {"esc", "stay", NULL, answer_quit, NULL},
        {0},
    };
    int64_t run = live_run(app);
    app->done = !run;
    if (run) {
        app_say(app, "Run %" G_GINT64_FORMAT " is still going. Leave it running, or stop it?", run);
        app->choices = answers;
    }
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
    if (key_is(key, "enter"))
        app->on_answer(app, g_strstrip(prompt->text->str));
    else if (app->filter_before)
        app_set_filter(app, app->filter_before);
    g_clear_pointer(&app->filter_before, g_free);
}

static const Key common_keys[] = {
    {"1 2 3 4 5 6", NULL, "go to that view", choose_view, NULL},
    {"tab backtab", NULL, "go to the next view, or the one before", cycle_view, NULL},
    {"up down k j", NULL, "move by a row", move_cursor, NULL},
    {"left right h l", NULL, "move sideways", move_cursor, NULL},
    {"pgup pgdn", NULL, "move by a screen", move_cursor, NULL},
    {"home end g G", NULL, "go to the first row, or the last", move_cursor, NULL},
    {"esc", NULL, "go back, cancel slow work, or clear the filter", go_back, NULL},
    {"y", NULL, "show and copy the kbench command that prints this view", copy_command, NULL},
    {"?", "help", "show this help", show_help, shows_view},
    {"q", "quit", "quit; during a run, it asks first", quit, shows_view},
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
    {"y", "copy command", NULL, copy_command, page_has_command},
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

/* Whether a prompt or a question has the keyboard to itself. */
static bool is_asking(const App *app)
{
    return app->prompt || app->choices;
}

static const Key *keys_in_force(const App *app)
{
    if (is_asking(app))
        return app->prompt ? prompt_keys : app->choices;
    if (app->page)
        return page_keys;
    return loader_is_ready(app) ? app->view->keys : waiting_keys;
}

static void press(App *app, const char *key)
{
    const Key *keys = keys_in_force(app);
    bool asking = is_asking(app);
    g_clear_pointer(&app->message, g_free);
    app->choices = NULL;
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

static void use_mouse(App *app, const Event *event)
{
    if (event->kind == EVENT_WHEEL) {
        for (int i = 0; i < WHEEL_ROWS && !app->prompt && (!app->choices || menu_is_open(app)); i++)
            press(app, event->key);
        return;
    }
    const char *key = targets_hit(event->x, event->y);
    if (key)
        press(app, key);
}

static void draw_tabs(const App *app, Rect line)
{
    bool roomy = line.width >= ROOMY_TABS;
    draw_fill(line, STYLE_BAR, " ");
    draw_text(&line, STYLE_BAR, roomy ? " kbench " : "");
    for (int i = 0; i < VIEW_COUNT; i++) {
        Rect tab = line;
        if (views[i] == app->view)
            draw_format(&line, STYLE_CURSOR, "[%d %s]", i + 1, views[i]->name);
        else
            draw_format(&line, STYLE_BAR, " %d %s%s", i + 1, roomy ? views[i]->name : "",
                        roomy ? " " : "");
        tab.width -= line.width;
        targets_add((Target){.area = tab, .key = (char[]){(char)('1' + i), 0}});
    }
    line = rect_inset(line);
    if (watch_is_live(app->run) && app->view != &live_view) {
        const Run *run = watch_run(app->run);
        g_autofree char *state =
            g_strdup_printf(" ● run %" G_GINT64_FORMAT " %s", run->id, run_state_name(run->state));
        g_autofree char *brief = g_strdup_printf("● %s", run_state_name(run->state));
        draw_right(&line, STYLE_BAR, text_width(state) <= line.width ? state : brief);
    } else if (app->source) {
        g_autofree char *name = g_path_get_basename(app->source->paths[0]);
        draw_right(&line, STYLE_BAR, name);
    }
}

static void draw_message(const App *app, Rect *area)
{
    g_autoptr(Page) page = page_new(NULL, 0);
    page_add(page, NULL, app->message_style, app->message);
    int height = MIN(page_height(page, area->width), area->height / 2 + 1);
    page_draw(page, rect_take_bottom(area, height));
}

/* At the right of the line. False if there is none to tell of. */
static bool draw_work(const App *app, Rect *line)
{
    const char *label = loader_is_awaited(app) || app->page_errand ? "Working" : chore_label();
    if (!label)
        return false;
    g_autofree char *text =
        g_strconcat("  ", label, app->page || is_asking(app) ? "…" : "… esc cancels", NULL);
    draw_right(line, STYLE_KEY, text);
    return true;
}

static void draw_status(const App *app, Rect *area)
{
    Rect line = rect_inset(rect_take_bottom(area, app->prompt || !app->message));
    if (app->message)
        draw_message(app, area);
    bool working = draw_work(app, &line);
    if (app->prompt) {
        prompt_draw(app->prompt, &line);
    } else if (*app->filter && !app->page) {
        draw_text(&line, STYLE_KEY, "/ ");
        draw_text(&line, STYLE_BOLD, app->filter);
        if (!app->filter_error && !working)
            draw_text(&line, STYLE_DIM, "   esc clears");
    }
    if (app->filter_error && app->filter_before)
        draw_format(&line, STYLE_DIM, "   %s", app->filter_error);
    else if (app->filter_error && !app->page && !app->prompt)
        draw_format(&line, STYLE_BAD, "   not applied here: %s", app->filter_error);
}

/* Two views have more keys than a narrow line holds. */
static int footer_height(const App *app, Rect area)
{
    bool has_many = app->view == &results_view || app->view == &compare_view;
    if (!has_many || app->page || !loader_is_ready(app) || area.height < ROOMY_HEIGHT)
        return 1;
    return keys_fit(app->view->keys, common_keys, app, area.width) ? 1 : 2;
}

static void draw(App *app)
{
    Rect area = draw_begin();
    targets_clear();
    draw_tabs(app, rect_take_top(&area, 1));
    Rect footer = rect_take_bottom(&area, footer_height(app, area));
    draw_status(app, &area);
    if (app->page)
        page_draw(app->page, area);
    else if (loader_is_ready(app))
        app->view->draw(app, area);
    else if (is_halted(app))
        draw_empty(area, "This view was cancelled",
                   "Press enter to try again, or / to filter first.");
    else
        draw_empty(area, "Working it out…", "A filter makes it quicker.");
    if (is_asking(app) && !menu_is_open(app))
        targets_clear();
    keys_draw_footer(keys_in_force(app), is_asking(app) ? &(Key){0} : common_keys, app, footer);
    draw_end();
}

/* Returns the signal that ended it, or 0. */
static int answer_events(App *app)
{
    bool dirty = true;
    double next_frame = 0;
    while (!app->done) {
        bool changed = errands_collect(app);
        bool reading = app_follow(app);
        changed |= loader_step(app);
        bool worked = app->view->work && app->view->work(app);
        bool busy = worked || reading;
        dirty |= worked;
        if (changed || (dirty && (!busy || clock_now() >= next_frame))) {
            draw(app);
            dirty = false;
            next_frame = clock_now() + frame_time;
        }

        double tick = watch_is_live(app->run) || app->outdated ? live_tick : idle_tick;
        Event event = terminal_wait(busy || (app->stale && !loader_is_awaited(app)) ? 0 : tick);
        if (event.kind == EVENT_END)
            return event.signal;
        if (event.kind == EVENT_KEY)
            press(app, event.key);
        if (event.kind == EVENT_CLICK || event.kind == EVENT_WHEEL)
            use_mouse(app, &event);
        /* What a key or a click does depends on the layout, so each gets a frame before the next.
         */
        if (event.kind != EVENT_NONE) {
            dirty = true;
            next_frame = 0;
        }
    }
    return 0;
}

int frame_run(App *app)
{
    int signal = answer_events(app);
    app->done = true;
    errands_close(app);
    loader_close();
    for (int i = 0; i < VIEW_COUNT; i++)
        views[i]->close();
    targets_clear();
    suggest_close();
    return signal ? EXIT_INTERRUPTED - SIGINT + signal : EXIT_DONE;
}
