#include "ui/draw.h"

#include <curses.h>
#include <langinfo.h>
#include <string.h>

#include "base/text.h"

enum { DEFAULT = -1 };
enum { PALETTE_256, PALETTE_8, PALETTE_NONE, PALETTE_COUNT };

typedef struct {
    short text, background;
    attr_t attributes;
} Colours;

/* Each style has an entry for 256 colours, for 8, and for none. The text colours are mid tones,
 * which are legible on both light and dark backgrounds. */
static const Colours palettes[STYLE_COUNT][PALETTE_COUNT] = {
    [STYLE_PLAIN] = {{DEFAULT, DEFAULT, 0}, {DEFAULT, DEFAULT, 0}, {0}},
    [STYLE_DIM] = {{244, DEFAULT, 0}, {DEFAULT, DEFAULT, A_DIM}, {0, 0, A_DIM}},
    [STYLE_BOLD] = {{DEFAULT, DEFAULT, A_BOLD}, {DEFAULT, DEFAULT, A_BOLD}, {0, 0, A_BOLD}},
    [STYLE_GOOD] = {{33, DEFAULT, 0}, {COLOR_CYAN, DEFAULT, 0}, {0}},
    [STYLE_BAD] = {{166, DEFAULT, 0}, {COLOR_YELLOW, DEFAULT, 0}, {0, 0, A_BOLD}},
    [STYLE_KEY] = {{33, DEFAULT, A_BOLD}, {COLOR_CYAN, DEFAULT, A_BOLD}, {0, 0, A_BOLD}},
    [STYLE_HEADING] = {{DEFAULT, DEFAULT, A_BOLD | A_UNDERLINE},
                       {DEFAULT, DEFAULT, A_BOLD | A_UNDERLINE},
                       {0, 0, A_BOLD | A_UNDERLINE}},
    [STYLE_BAR] = {{252, 238, 0}, {DEFAULT, DEFAULT, A_REVERSE}, {0, 0, A_REVERSE}},
    [STYLE_CURSOR] = {{231, 25, A_BOLD}, {COLOR_WHITE, COLOR_BLUE, A_BOLD}, {0, 0, A_REVERSE}},
    [STYLE_HEAT_BEST] = {{16, 68, 0}, {COLOR_WHITE, COLOR_BLUE, 0}, {0}},
    [STYLE_HEAT_BEST + 1] = {{16, 74, 0}, {COLOR_BLACK, COLOR_CYAN, 0}, {0}},
    [STYLE_HEAT_BEST + 2] = {{16, 110, 0}, {COLOR_BLACK, COLOR_CYAN, 0}, {0}},
    [STYLE_HEAT_BEST + 3] = {{16, 152, 0}, {COLOR_BLACK, COLOR_WHITE, 0}, {0}},
    [STYLE_HEAT_BEST + 4] = {{16, 187, 0}, {COLOR_BLACK, COLOR_WHITE, 0}, {0}},
    [STYLE_HEAT_BEST + 5] = {{16, 180, 0}, {COLOR_BLACK, COLOR_YELLOW, 0}, {0}},
    [STYLE_HEAT_BEST + 6] = {{16, 173, 0}, {COLOR_BLACK, COLOR_YELLOW, 0}, {0}},
    [STYLE_HEAT_BEST + 7] = {{16, 167, 0}, {COLOR_BLACK, COLOR_RED, 0}, {0}},
};

/* Without UTF-8, each character of `glyphs` is drawn as the one at the same index of
 * `ascii_glyphs`. */
static const char glyphs[] = "•○◆┤└╭╯─│▸·…×±▲▼◄►→‹›●░█▉▊▋▌▐▍▎▏▁▂▃▄▅▆▇╮╰";
static const char ascii_glyphs[] = ":o@++++-|>.~x~^v<>><>*.######   _.,-=+*++";

static attr_t attributes[STYLE_COUNT];
static bool is_utf8, coloured;
static Rect caret;

Rect rect_take_top(Rect *area, int height)
{
    Rect part = {area->x, area->y, area->width, CLAMP(height, 0, area->height)};
    area->y += part.height;
    area->height -= part.height;
    return part;
}

Rect rect_take_bottom(Rect *area, int height)
{
    Rect rest = rect_take_top(area, area->height - height), part = *area;
    *area = rest;
    return part;
}

Rect rect_take_left(Rect *area, int width)
{
    Rect part = {area->x, area->y, CLAMP(width, 0, area->width), area->height};
    area->x += part.width;
    area->width -= part.width;
    return part;
}

Rect rect_take_right(Rect *area, int width)
{
    Rect rest = rect_take_left(area, area->width - width), part = *area;
    *area = rest;
    return part;
}

Rect rect_inset(Rect area)
{
    rect_take_left(&area, 1);
    rect_take_right(&area, 1);
    return area;
}

void draw_init(void)
{
    const char *no_color = g_getenv("NO_COLOR");
    coloured = !(no_color && *no_color) && has_colors() && start_color() == OK &&
               use_default_colors() == OK;
    int palette = PALETTE_NONE;
    if (coloured)
        palette = COLORS < 256 ? PALETTE_8 : PALETTE_256;
    for (int style = 0; style < STYLE_COUNT; style++) {
        const Colours *colours = &palettes[style][palette];
        attributes[style] = colours->attributes;
        if (coloured && init_pair((short)(style + 1), colours->text, colours->background) == OK)
            attributes[style] |= COLOR_PAIR(style + 1);
    }
    is_utf8 = g_str_equal(nl_langinfo(CODESET), "UTF-8");
}

bool draw_has_colours(void)
{
    return coloured;
}

Rect draw_begin(void)
{
    erase();
    caret = (Rect){0};
    return (Rect){0, 0, COLS, LINES};
}

void draw_end(void)
{
    move(caret.y, caret.x);
    curs_set(caret.height > 0);
    refresh();
}

void draw_caret(Rect line)
{
    caret = line;
}

static int character_width(const char *at)
{
    char character[8] = "";
    return text_width(g_utf8_strncpy(character, at, 1));
}

size_t draw_fit(const char *text, int width)
{
    const char *at = text;
    while (*at && (width -= character_width(at)) >= 0)
        at = g_utf8_next_char(at);
    return at - text;
}

int draw_width(const char *text)
{
    g_autofree char *printable = text_printable(text, false);
    return text_width(printable);
}

static void put_as_ascii(const char *text)
{
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        const char *glyph = g_utf8_strchr(glyphs, -1, c);
        char plain = c < 0x80 ? *text : '?';
        if (glyph)
            plain = ascii_glyphs[g_utf8_pointer_to_offset(glyphs, glyph)];
        for (int cells = character_width(text); cells > 0; cells--)
            addch(plain);
    }
}

void draw_text(Rect *line, Style style, const char *text)
{
    if (line->width <= 0 || line->height <= 0)
        return;
    g_autoptr(GString) shown = g_string_new(NULL);
    text_append_printable(shown, text, false);
    if (draw_fit(shown->str, line->width) < shown->len)
        g_string_append(g_string_truncate(shown, draw_fit(shown->str, line->width - 1)), "…");

    attrset(attributes[style]);
    move(line->y, line->x);
    if (is_utf8)
        addstr(shown->str);
    else
        put_as_ascii(shown->str);
    rect_take_left(line, text_width(shown->str));
}

void draw_format(Rect *line, Style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    draw_text(line, style, text);
}

void draw_right(Rect *line, Style style, const char *text)
{
    Rect part = rect_take_right(line, draw_width(text));
    draw_text(&part, style, text);
}

void draw_headline(Rect line, const char *name, const char *summary, const char *note)
{
    enum { MIN_NAME_WIDTH = 12, GAP = 2 };
    int spare = line.width - draw_width(summary) - (*note ? draw_width(note) + GAP : 0);
    Rect part = rect_take_left(&line, MIN(draw_width(name), MAX(spare, MIN_NAME_WIDTH)));
    draw_text(&part, STYLE_BOLD, name);
    draw_text(&line, STYLE_BOLD, summary);
    rect_take_left(&line, GAP);
    draw_right(&line, STYLE_DIM, note);
}

void draw_fill(Rect area, Style style, const char *character)
{
    g_autoptr(GString) row = g_string_new(NULL);
    for (int x = 0; x < area.width; x++)
        g_string_append(row, character);
    while (area.height > 0) {
        Rect line = rect_take_top(&area, 1);
        draw_text(&line, style, row->str);
    }
}

void draw_pane_rule(Rect line, const char *title, bool active)
{
    draw_fill(line, STYLE_DIM, "─");
    rect_take_left(&line, 1);
    if (title)
        draw_format(&line, active ? STYLE_KEY : STYLE_BOLD, " %s ", title);
}

void draw_rule(Rect line, const char *title)
{
    draw_pane_rule(line, title, false);
}

static void draw_centred(Rect line, Style style, const char *text)
{
    rect_take_left(&line, (line.width - draw_width(text)) / 2);
    draw_text(&line, style, text);
}

void draw_empty(Rect area, const char *reason, const char *advice)
{
    rect_take_top(&area, (area.height - 2) / 3);
    draw_centred(rect_take_top(&area, 1), STYLE_BOLD, reason);
    draw_centred(area, STYLE_PLAIN, advice);
}
