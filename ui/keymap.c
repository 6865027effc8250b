#include "ui/keymap.h"

#include "ui/mouse.h"

bool key_is(const char *key, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    return g_strv_contains((const char *const *)each, key);
}

Motion key_motion(const char *key)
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
    return motion;
}

static bool applies(const Key *entry, const App *app)
{
    return !entry->applies || entry->applies(app);
}

bool keymap_press(const Key *keys, App *app, const char *key)
{
    for (; keys->names; keys++) {
        if (key_is(key, keys->names) && applies(keys, app)) {
            keys->act(app, key);
            return true;
        }
    }
    return false;
}

/* Returns 0 for an entry that the footer does not show. */
static int footer_width(const Key *entry, const App *app)
{
    if (!entry->label || !applies(entry, app))
        return 0;
    return draw_width(entry->names) + draw_width(entry->label) + 3;
}

/* A click on a key's name presses that key, and a click on the label presses the last of them. */
static void draw_entry(const Key *entry, Rect part)
{
    g_auto(GStrv) names = g_strsplit(entry->names, " ", -1);
    for (GStrv name = names; *name; name++) {
        mouse_add_target((MouseTarget){.area = part, .key = *name});
        draw_format(&part, STYLE_KEY, " %s", *name);
    }
    draw_format(&part, STYLE_PLAIN, " %s", entry->label);
}

static int total_width(const Key *keys, const App *app)
{
    int width = 0;
    for (; keys->names; keys++)
        width += footer_width(keys, app);
    return width;
}

static void draw_entries(const Key *keys, const App *app, Rect *line, int reserved, Rect *overflow)
{
    for (; keys->names; keys++) {
        int width = footer_width(keys, app);
        if (width == 0)
            continue;
        if (width <= line->width - reserved)
            draw_entry(keys, rect_take_left(line, width));
        else if (overflow->height && width <= overflow->width)
            draw_entry(keys, rect_take_left(overflow, width));
    }
}

bool keymap_fit(const Key *keys, const Key *last, const App *app, int width)
{
    return total_width(keys, app) + total_width(last, app) <= width;
}

void keymap_draw_footer(const Key *keys, const Key *last, const App *app, Rect area)
{
    Rect line = rect_take_bottom(&area, 1);
    draw_entries(keys, app, &line, total_width(last, app), &area);
    draw_entries(last, app, &line, 0, &area);
}

void keymap_add_help(const Key *keys, Pager *pager)
{
    for (; keys->names; keys++)
        pager_add(pager, keys->names, STYLE_PLAIN, keys->help);
}
