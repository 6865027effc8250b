#include "ui/title.h"

#include "ui/draw.h"

static const char *end_of_word(const char *text)
{
    do
        text++;
    while (*text && text[-1] != '_' && text[-1] != ' ' &&
           !(g_ascii_islower(text[-1]) && g_ascii_isupper(*text)));
    return text;
}

static int span_width(const char *start, const char *end)
{
    g_autofree char *text = g_strndup(start, end - start);
    return draw_width(text);
}

/* A word that is wider than `width` gets a line of its own. */
static GStrv wrap(const char *title, int width)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (const char *start = title, *end; *start; start = end) {
        end = end_of_word(start);
        while (*end && span_width(start, end_of_word(end)) <= width)
            end = end_of_word(end);
        g_autofree char *line = g_strndup(start, end - start);
        g_strv_builder_add(lines, g_strchomp(line));
    }
    return g_strv_builder_end(lines);
}

int title_width(GStrv lines)
{
    int width = 0;
    for (; *lines; lines++) {
        int needed = draw_width(*lines);
        width = MAX(width, needed);
    }
    return width;
}

GStrv title_fold(const char *title, int rows, int width)
{
    for (width = rows > 1 ? width : draw_width(title);; width++) {
        g_auto(GStrv) lines = wrap(title, width);
        if ((int)g_strv_length(lines) <= rows)
            return g_steal_pointer(&lines);
    }
}
