#include "ui/status.h"

#include "ui/chore.h"

static void draw_message(Rect *area, Style style, const char *text)
{
    if (!text)
        return;
    g_autoptr(Page) page = page_new(NULL, 0);
    page_add(page, NULL, style, text);
    int height = MIN(page_height(page, area->width), area->height / 2 + 1);
    page_squeeze(page, area->width, height);
    page_draw(page, rect_take_bottom(area, height));
}

/* At the right of the line. False if there is none to tell of. */
static bool draw_work(const App *app, Rect *line)
{
    const char *label = loader_is_awaited(app) || app->page_errand ? "Working" : chore_label();
    if (!label)
        return false;
    g_autofree char *text =
        g_strconcat("  ", label, app->page || app_is_asking(app) ? "…" : "… esc cancels", NULL);
    draw_right(line, STYLE_KEY, text);
    return true;
}

void status_draw(const App *app, Rect *area)
{
    Rect line = rect_inset(rect_take_bottom(area, app->prompt || !(app->message || app->question)));
    draw_message(area, app->prompt ? STYLE_DIM : STYLE_BOLD, app->question);
    draw_message(area, app->message_style, app->message);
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
