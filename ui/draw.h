/* Draws text in the terminal's cells. All text is clipped, made printable, and converted to ASCII
 * if the terminal needs that, so callers write plain UTF-8 and never check a size. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_BOLD,
    STYLE_GOOD, /* blue */
    STYLE_BAD,  /* orange */
    STYLE_KEY,
    STYLE_HEADING,
    STYLE_BAR,
    STYLE_CURSOR,
    /* These and the styles between them are the backgrounds of a heat map. */
    STYLE_HEAT_BEST,
    STYLE_HEAT_WORST = STYLE_HEAT_BEST + 7,
    STYLE_COUNT,
} Style;

typedef struct {
    int x, y, width, height;
} Rect;

/* Each of these cuts a part off `area`, no larger than `area` is, and returns that part. */
Rect rect_take_top(Rect *area, int height);
Rect rect_take_bottom(Rect *area, int height);
Rect rect_take_left(Rect *area, int width);
Rect rect_take_right(Rect *area, int width);
/* Returns `area` without one cell of margin at its left and right. */
Rect rect_inset(Rect area);

/* Sets up the colours. Call it after terminal_open. */
void draw_init(void);
bool draw_has_colours(void);
/* Starts a blank frame, and returns the whole screen. */
Rect draw_begin(void);
void draw_end(void);
/* Shows the terminal's cursor at the start of `line` in this frame. */
void draw_caret(Rect line);

/* Each of these writes in the first row of `line`, and removes the cells that it used from `line`.
 * Text that does not fit ends in an ellipsis. */
void draw_text(Rect *line, Style style, const char *text);
void draw_format(Rect *line, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void draw_right(Rect *line, Style style, const char *text);

/* Draws a view's first line: `name` and `summary` in bold, and a dim `note` at the right. If they
 * do not fit, the name is shortened first. */
void draw_headline(Rect line, const char *name, const char *summary, const char *note);

/* Covers `area` with a character that is one cell wide. */
void draw_fill(Rect area, Style style, const char *character);
/* Draws a horizontal rule, with a title in it unless `title` is NULL. */
void draw_rule(Rect line, const char *title);
/* Draws the rule above one of several panes. Its title stands out if it has the keyboard. */
void draw_pane_rule(Rect line, const char *title, bool active);
/* Draws the reason why `area` is empty, and advice on what to press. */
void draw_empty(Rect area, const char *reason, const char *advice);

/* Returns the number of cells that draw_text needs for `text`. */
int draw_width(const char *text);
/* Returns how many bytes of printable `text` fit in `width` cells. */
size_t draw_fit(const char *text, int width);
