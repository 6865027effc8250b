#include "ui/widgets/bars.h"

#include <string.h>

#include "base/text.h"
#include "ui/changed_sources.h"
#include "ui/mouse.h"
#include "ui/task.h"
#include "ui/watch_task.h"

static const View *const views[] = {&mesh_view,    &live_view,    &results_view, &history_view,
                                    &compare_view, &insight_view, &trend_view};

enum { VIEW_COUNT = G_N_ELEMENTS(views), WIDE_TABS_WIDTH = 80, TITLED_TABS_WIDTH = 100 };

const View *tabs_view(int index)
{
    return index < VIEW_COUNT ? views[index] : NULL;
}

void tabs_choose(App *app, const char *key)
{
    app_show(app, views[*key - '1']);
}

void tabs_cycle(App *app, const char *key)
{
    int at = 0;
    while (at < VIEW_COUNT - 1 && views[at] != app->view)
        at++;
    app_show(app, views[(at + (key_is(key, "tab") ? 1 : VIEW_COUNT - 1)) % VIEW_COUNT]);
}

/* Returns false if no spec is open, or if the view shows a run of something else. */
static bool view_is_of_spec(const App *app)
{
    const OpenRun *shown = app->run;
    if (app->view == &compare_view)
        shown = app->compared->len ? app->compared->pdata[1] : NULL;
    if (!app->open_spec || !shown || app->view == &mesh_view || app->view == &history_view)
        return app->open_spec != NULL;
    const Spec *spec = app->open_spec->spec;
    const Run *run = open_run_record(shown);
    return spec && run->config && g_str_equal(spec->name, run->name);
}

void tabs_draw(const App *app, Rect line)
{
    bool wide = line.width >= WIDE_TABS_WIDTH;
    draw_fill(line, STYLE_BAR, " ");
    draw_text(&line, STYLE_BAR, line.width >= TITLED_TABS_WIDTH ? " kbench " : "");
    for (int i = 0; i < VIEW_COUNT; i++) {
        Rect tab = line;
        if (views[i] == app->view)
            draw_format(&line, STYLE_CURSOR, "[%d %s]", i + 1, views[i]->name);
        else
            draw_format(&line, STYLE_BAR, " %d %s%s", i + 1, wide ? views[i]->name : "",
                        wide ? " " : "");
        tab.width -= line.width;
        mouse_add_target((MouseTarget){.area = tab, .key = (char[]){(char)('1' + i), 0}});
    }
    line = rect_inset(line);
    if (watch_task_is_running()) {
        draw_right(&line, STYLE_BAR, line.width >= 10 ? "● watching" : "● watch");
    } else if (open_run_is_live(app->run) && app->view != &live_view) {
        const Run *run = open_run_record(app->run);
        g_autofree char *state =
            g_strdup_printf(" ● run %" G_GINT64_FORMAT " %s", run->id, run_state_name(run->state));
        g_autofree char *brief = g_strdup_printf("● %s", run_state_name(run->state));
        draw_right(&line, STYLE_BAR, text_width(state) <= line.width ? state : brief);
    } else if (view_is_of_spec(app)) {
        g_autofree char *name = g_path_get_basename(app->open_spec->paths[0]);
        char *suffix = strrchr(name, '.');
        if (suffix && draw_width(name) > line.width)
            *suffix = '\0';
        draw_right(&line, STYLE_BAR, name);
    }
}

void tabs_close(void)
{
    for (int i = 0; i < VIEW_COUNT; i++)
        views[i]->close();
}

static void draw_message(Rect *area, Style style, const char *text)
{
    if (!text)
        return;
    g_autoptr(Pager) pager = pager_new(NULL, 0);
    pager_add(pager, NULL, style, text);
    int height = MIN(pager_height(pager, area->width), area->height / 2 + 1);
    pager_squeeze(pager, area->width, height);
    pager_draw(pager, rect_take_bottom(area, height));
}

/* Draws the label of the work in progress at the right of the line. Returns false if there is
 * none. */
static bool draw_task_label(const App *app, Rect *line)
{
    const char *label =
        view_refresh_is_awaited(app) || app->pager_task ? "Working" : named_task_label();
    if (!label)
        return false;
    g_autofree char *text =
        g_strconcat("  ", label, app->pager || app_is_asking(app) ? "…" : "… esc cancels", NULL);
    draw_right(line, STYLE_KEY, text);
    return true;
}

static void draw_changed_sources(const App *app, Rect *line)
{
    bool shows_run =
        app->view == &live_view || app->view == &results_view || app->view == &insight_view;
    if (!shows_run || !changed_sources_name())
        return;
    g_autofree char *text =
        g_strdup_printf("%s has changed since this run; W retunes", changed_sources_name());
    draw_right(line, STYLE_BAD, text);
}

void status_draw(const App *app, Rect *area)
{
    Rect line = rect_inset(rect_take_bottom(area, app->prompt || !(app->message || app->question)));
    draw_message(area, app->prompt ? STYLE_DIM : STYLE_BOLD, app->question);
    g_autofree char *message = app->message && app->message_command
                                   ? g_strconcat(app->message, "  (y copies the command)", NULL)
                                   : g_strdup(app->message);
    draw_message(area, app->message_style, message);
    bool working = draw_task_label(app, &line);
    if (app->prompt) {
        prompt_draw(app->prompt, &line);
    } else if (*app->filter && !app->pager) {
        draw_text(&line, STYLE_KEY, "/ ");
        draw_text(&line, STYLE_BOLD, app->filter);
        if (!app->filter_error && !working)
            draw_text(&line, STYLE_DIM, "   esc clears");
    }
    if (!app->prompt && !app->pager && !app->filter_error)
        draw_changed_sources(app, &line);
    if (app->filter_error && app->filter_before)
        draw_format(&line, STYLE_DIM, "   %s", app->filter_error);
    else if (app->filter_error && !app->pager && !app->prompt)
        draw_format(&line, STYLE_BAD, "   not applied here: %s", app->filter_error);
}
