/* Writes shapes and text in SVG, on a page that grows to hold them. Lengths are in pixels. */
#pragma once

#include <glib.h>

typedef struct {
    GString *body;
    double width, height;
} Svg;

typedef enum { TEXT_START, TEXT_MIDDLE, TEXT_END, TEXT_UPWARD, TEXT_HEADING, TEXT_WHITE } TextStyle;

/* A colour is 0xRRGGBB. `tip` is shown under the pointer, and may be NULL. */
void svg_rect(Svg *svg, double x, double y, double width, double height, unsigned colour,
              const char *tip);
void svg_line(Svg *svg, double x1, double y1, double x2, double y2, unsigned colour, int width);
/* Each `shape` from 0 to 7 looks different, so that series can be told apart without colour. */
void svg_marker(Svg *svg, double x, double y, unsigned shape, unsigned colour, const char *tip);
/* Any bytes may be in `text`. `y` is its middle. Upward and white text is centred. */
void svg_text(Svg *svg, double x, double y, TextStyle style, const char *text);
/* Returns a width that is enough in the usual sans-serif fonts. */
double svg_text_width(const char *text);

/* Returns the whole document, and frees the body. */
char *svg_finish(Svg *svg, const char *title);
