#include "mesh/labeler.h"

#include "base/text.h"

struct Labeler {
    GString *line;
    Point *last;
    size_t *starts; /* in `line`, of each binding of `last` and of the newline */
    Point *single;  /* room for one binding */
};

/* Makes the line safe from `start` on. */
static void make_printable(GString *line, size_t start)
{
    bool plain = true;
    for (size_t i = start; i < line->len; i++)
        plain &= line->str[i] >= ' ' && line->str[i] <= '~';
    if (plain)
        return;
    g_autofree char *printable = text_printable(line->str + start, false);
    g_string_append(g_string_truncate(line, start), printable);
}

Labeler *labeler_new(const char *stem, int most)
{
    Labeler *labeler = g_new(Labeler, 1);
    *labeler =
        (Labeler){g_string_new(stem), point_new(most), g_new(size_t, most + 1), point_new(1)};
    make_printable(labeler->line, 0);
    labeler->last->count = 0;
    labeler->starts[0] = labeler->line->len;
    return labeler;
}

void labeler_free(Labeler *labeler)
{
    if (!labeler)
        return;
    g_string_free(labeler->line, true);
    point_free(labeler->last);
    point_free(labeler->single);
    g_free(labeler->starts);
    g_free(labeler);
}

/* By the bits, since 1, 1.0 and True are equal but print differently. */
static bool is_same(const Binding *a, const Binding *b)
{
    return a->value.i == b->value.i && a->value.type == b->value.type &&
           a->param.name == b->param.name && a->param.flags == b->param.flags;
}

const GString *labeler_line(Labeler *labeler, const Point *point)
{
    Point *last = labeler->last;
    int at = 0;
    while (at < MIN(last->count, point->count) &&
           is_same(&last->bindings[at], &point->bindings[at]))
        at++;
    GString *line = g_string_truncate(labeler->line, labeler->starts[at]);
    for (; at < point->count; at++) {
        labeler->single->bindings[0] = last->bindings[at] = point->bindings[at];
        point_append_label(line, labeler->single, "");
        make_printable(line, labeler->starts[at]);
        labeler->starts[at + 1] = line->len;
    }
    last->count = point->count;
    return g_string_append_c(line, '\n');
}
