#include "ui/tabs.h"

#include <string.h>

#include "base/text.h"
#include "ui/targets.h"

static const View *const views[] = {&mesh_view,    &live_view,    &results_view,
                                    &history_view, &compare_view, &insight_view};

enum { VIEW_COUNT = G_N_ELEMENTS(views), ROOMY_TABS = 70 };

void tabs_choose(App *app, const char *key)
{
    app_show(app, views[*key - '1']);
}

void tabs_cycle(App *app, const char *key)
{
    int at = 0;
    while (views[at] != app->view)
        at++;
    app_show(app, views[(at + (key_is(key, "tab") ? 1 : VIEW_COUNT - 1)) % VIEW_COUNT]);
}

void tabs_draw(const App *app, Rect line)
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
