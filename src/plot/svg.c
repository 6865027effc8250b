#include "plot/svg.h"

#include "base/number.h"
#include "base/text.h"

enum { MARGIN = 20 };

static void put_number(GString *out, const char *before, double number)
{
    g_string_append(out, before);
    number_append_fixed(out, number, 1);
}

static void put_text(GString *out, const char *text)
{
    g_autofree char *printable = text_printable(text, false);
    g_autoptr(GString) valid = g_string_new(printable);
    /* XML has no way to write these two. */
    g_string_replace(valid, "\xef\xbf\xbe", "\\ufffe", 0);
    g_string_replace(valid, "\xef\xbf\xbf", "\\uffff", 0);
    g_autofree char *escaped = g_markup_escape_text(valid->str, -1);
    g_string_append(out, escaped);
}

static void grow_page(Svg *svg, double x, double y)
{
    svg->width = MAX(svg->width, x + MARGIN);
    svg->height = MAX(svg->height, y + MARGIN);
}

static void close_shape(GString *out, const char *element, unsigned colour, const char *tip)
{
    g_string_append_printf(out, "\" fill=\"#%06x\">", colour);
    if (tip) {
        g_string_append(out, "<title>");
        put_text(out, tip);
        g_string_append(out, "</title>");
    }
    g_string_append_printf(out, "</%s>\n", element);
}

void svg_rect(Svg *svg, double x, double y, double width, double height, unsigned colour,
              const char *tip)
{
    put_number(svg->body, "<rect x=\"", x);
    put_number(svg->body, "\" y=\"", y);
    put_number(svg->body, "\" width=\"", width);
    put_number(svg->body, "\" height=\"", height);
    close_shape(svg->body, "rect", colour, tip);
    grow_page(svg, x + width, y + height);
}

void svg_line(Svg *svg, double x1, double y1, double x2, double y2, unsigned colour, int width)
{
    put_number(svg->body, "<line x1=\"", x1);
    put_number(svg->body, "\" y1=\"", y1);
    put_number(svg->body, "\" x2=\"", x2);
    put_number(svg->body, "\" y2=\"", y2);
    g_string_append_printf(svg->body, "\" stroke=\"#%06x\" stroke-width=\"%d\"/>\n", colour, width);
    grow_page(svg, MAX(x1, x2), MAX(y1, y2));
}

void svg_marker(Svg *svg, double x, double y, unsigned shape, unsigned colour, const char *tip)
{
    static const char *const outlines[] = {
        "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
        "m-3-3h6v6h-6",
        "m0-4l4 7h-8",
        "m0-4l4 4l-4 4l-4-4",
        "m0 4l4-7h-8",
        "m-4 0l7 4v-8",
        "m4 0l-7 4v-8",
        "m-4-4h8l-8 8h8",
    };
    put_number(svg->body, "<path d=\"M", x);
    put_number(svg->body, " ", y);
    g_string_append_printf(svg->body, "%sz", outlines[shape % G_N_ELEMENTS(outlines)]);
    close_shape(svg->body, "path", colour, tip);
}

double svg_text_width(const char *text)
{
    g_autofree char *printable = text_printable(text, false);
    double width = 7.4 * text_width(printable);
    for (const char *at = printable; *at; at++)
        width += g_ascii_isupper(*at) || *at == '=' ? 1.6 : 0;
    return width;
}

void svg_text(Svg *svg, double x, double y, TextStyle style, const char *text)
{
    static const struct {
        const char *attributes;
        double share_to_right;
    } styles[] = {
        [TEXT_START] = {"", 1},
        [TEXT_MIDDLE] = {" text-anchor=\"middle\"", 0.5},
        [TEXT_END] = {" text-anchor=\"end\"", 0},
        [TEXT_UPWARD] = {" text-anchor=\"middle\" transform=\"rotate(-90)\"", 0},
        [TEXT_HEADING] = {" font-size=\"14\" font-weight=\"bold\"", 1.3},
        [TEXT_WHITE] = {" text-anchor=\"middle\" fill=\"#ffffff\"", 0.5},
    };
    put_number(svg->body, "<text x=\"", style == TEXT_UPWARD ? -y : x);
    put_number(svg->body, "\" y=\"", (style == TEXT_UPWARD ? x : y) + 4);
    g_string_append_printf(svg->body, "\"%s>", styles[style].attributes);
    put_text(svg->body, text);
    g_string_append(svg->body, "</text>\n");
    grow_page(svg, x + styles[style].share_to_right * svg_text_width(text), y);
}

char *svg_finish(Svg *svg, const char *title)
{
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    int width = (int)svg->width, height = (int)svg->height;
    g_string_append_printf(out,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                           "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\">\n"
                           "<title>",
                           width, height, width, height);
    put_text(out, title);
    g_string_append(out, "</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n");
    g_string_append(out, svg->body->str);
    g_string_append(out, "</svg>\n");
    g_string_free(g_steal_pointer(&svg->body), true);
    return g_string_free(out, false);
}
