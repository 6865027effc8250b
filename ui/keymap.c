#include "ui/keymap.h"

#include "ui/mouse.h"

/* A footer shows no more than this many keys of a table, however wide it is. */
enum { MAX_FOOTER_KEYS = 9 };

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

bool key_applies(const Key *entry, const App *app)
{
    return !entry->applies || entry->applies(app);
}

bool keymap_press(const Key *keys, App *app, const char *key)
{
    for (; keys->names; keys++) {
        if (key_is(key, keys->names) && key_applies(keys, app)) {
            keys->act(app, key);
            return true;
        }
    }
    return false;
}

/* Returns 0 for an entry of `keys` that the footer does not show. */
static int footer_width(const Key *keys, const Key *entry, const App *app)
{
    if (!entry->label || !key_applies(entry, app))
        return 0;
    for (; keys < entry; keys++) {
        if (g_str_equal(keys->names, entry->names) && key_applies(keys, app))
            return 0;
    }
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
    for (const Key *entry = keys; entry->names; entry++)
        width += footer_width(keys, entry, app);
    return width;
}

static void draw_entries(const Key *keys, const App *app, Rect *line)
{
    int drawn = 0;
    for (const Key *entry = keys; entry->names && drawn < MAX_FOOTER_KEYS; entry++) {
        int width = footer_width(keys, entry, app);
        if (width == 0 || width > line->width)
            continue;
        draw_entry(entry, rect_take_left(line, width));
        drawn++;
    }
}

void keymap_draw_footer(const Key *keys, const Key *last, const App *app, Rect line)
{
    Rect right = rect_take_right(&line, total_width(last, app));
    draw_entries(keys, app, &line);
    draw_entries(last, app, &right);
}

void keymap_add_help(const Key *keys, Pager *pager)
{
    for (; keys->names; keys++)
        pager_add(pager, keys->names, STYLE_PLAIN, keys->help);
}
