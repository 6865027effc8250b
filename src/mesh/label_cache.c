#include "mesh/label_cache.h"

#include "base/hash.h"
#include "base/text.h"

enum { SPELLINGS = 1024 };

typedef struct {
    Binding binding;
    GString *text; /* NULL until first used */
} Spelling;

struct LabelCache {
    GString *line;
    Point *last;
    size_t *starts;                /* in `line`, of each binding of `last` and of the newline */
    Point *single;                 /* room for one binding */
    Spelling spellings[SPELLINGS]; /* by hash; a newer one takes the place */
};

static void make_printable(GString *text)
{
    bool plain = true;
    for (size_t i = 0; i < text->len; i++)
        plain &= text->str[i] >= ' ' && text->str[i] <= '~';
    if (plain)
        return;
    g_autofree char *printable = text_printable(text->str, false);
    g_string_assign(text, printable);
}

LabelCache *label_cache_new(const char *stem, int most)
{
    LabelCache *labels = g_new0(LabelCache, 1);
    labels->line = g_string_new(stem);
    labels->last = point_new(most);
    labels->starts = g_new(size_t, most + 1);
    labels->single = point_new(1);
    make_printable(labels->line);
    labels->last->count = 0;
    labels->starts[0] = labels->line->len;
    return labels;
}

void label_cache_free(LabelCache *labels)
{
    if (!labels)
        return;
    for (size_t i = 0; i < SPELLINGS; i++) {
        if (labels->spellings[i].text)
            g_string_free(labels->spellings[i].text, true);
    }
    g_string_free(labels->line, true);
    point_free(labels->last);
    point_free(labels->single);
    g_free(labels->starts);
    g_free(labels);
}

/* Compares the bits, since 1, 1.0 and True are equal but print differently. */
static bool is_same(const Binding *a, const Binding *b)
{
    return a->value.i == b->value.i && a->value.type == b->value.type &&
           a->param.name == b->param.name && a->param.flags == b->param.flags;
}

/* The result is valid until the next call. */
static const GString *spell(LabelCache *labels, const Binding *binding)
{
    uint64_t key = (uint64_t)binding->value.i + (uintptr_t)binding->param.name;
    Spelling *spelling = &labels->spellings[hash_scramble(key) % SPELLINGS];
    if (spelling->text && is_same(&spelling->binding, binding))
        return spelling->text;
    spelling->binding = labels->single->bindings[0] = *binding;
    spelling->text = spelling->text ? g_string_truncate(spelling->text, 0) : g_string_new(NULL);
    point_append_label(spelling->text, labels->single, "");
    make_printable(spelling->text);
    return spelling->text;
}

const GString *label_cache_line(LabelCache *labels, const Point *point)
{
    Point *last = labels->last;
    int at = 0;
    while (at < MIN(last->count, point->count) &&
           is_same(&last->bindings[at], &point->bindings[at]))
        at++;
    GString *line = g_string_truncate(labels->line, labels->starts[at]);
    for (; at < point->count; at++) {
        last->bindings[at] = point->bindings[at];
        const GString *text = spell(labels, &point->bindings[at]);
        g_string_append_len(line, text->str, (gssize)text->len);
        labels->starts[at + 1] = line->len;
    }
    last->count = point->count;
    return g_string_append_c(line, '\n');
}
