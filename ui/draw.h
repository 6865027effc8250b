/* Drawing text in cells. All that is drawn is clipped, made printable, and turned to ASCII where
 * the terminal needs that, so callers write plain UTF-8 and never check a size. */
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
    STYLE_COUNT,
} Style;

typedef struct {
    int x, y, width, height;
} Rect;

/* Each cuts a part off `area`, no more than it has, and returns that part. */
Rect rect_take_top(Rect *area, int height);
Rect rect_take_bottom(Rect *area, int height);
Rect rect_take_left(Rect *area, int width);
Rect rect_take_right(Rect *area, int width);
/* Without one cell of margin on either side. */
Rect rect_inset(Rect area);

/* Once the terminal is open. */
void draw_init(void);
/* Starts a blank frame, and returns the whole screen. */
Rect draw_begin(void);
void draw_end(void);
/* Shows the terminal's cursor at the start of `line` in this frame. */
void draw_caret(Rect line);

/* Each writes in the first row of `line`, and takes the cells that it used off `line`. Text that
 * does not fit ends in an ellipsis. */
void draw_text(Rect *line, Style style, const char *text);
void draw_format(Rect *line, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void draw_right(Rect *line, Style style, const char *text);

/* A view's first line: `name` and `facts` in bold, and a dim `note` at the right. Where they do not
 * fit, the name gives way first. */
void draw_headline(Rect line, const char *name, const char *facts, const char *note);

/* Covers `area` with a character that is one cell wide. */
void draw_fill(Rect area, Style style, const char *character);
/* A line across `line`, with a title in it unless that is NULL. */
void draw_rule(Rect line, const char *title);
/* Says why `area` is empty, and what to press. */
void draw_empty(Rect area, const char *reason, const char *advice);

/* The cells that draw_text needs for `text`. */
int draw_width(const char *text);
/* How many bytes of printable `text` fit in `width` cells. */
size_t draw_fit(const char *text, int width);
