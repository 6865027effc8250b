#include "base/point.h"

#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

Point *point_new(int count)
{
    Point *point = g_malloc0(sizeof(Point) + count * sizeof(Binding));
    point->count = count;
    return point;
}

Point *point_copy(const Point *point)
{
    return g_memdup2(point, sizeof(Point) + point->count * sizeof(Binding));
}

static int point_find(const Point *point, const char *name)
{
    for (int i = 0; i < point->count; i++) {
        if (g_str_equal(point->bindings[i].param.name, name))
            return i;
    }
    return -1;
}

Point *point_with(const Point *point, const char *name, Value value)
{
    int at = point_find(point, name);
    Point *copy = point_new(point->count + (at < 0));
    memcpy(copy->bindings, point->bindings, point->count * sizeof(Binding));
    if (at < 0) {
        at = point->count;
        copy->bindings[at].param.name = text_intern(name);
    }
    copy->bindings[at].value = value;
    return copy;
}

void point_free(Point *point)
{
    g_free(point);
}

Value point_get(const Point *point, const char *name)
{
    int at = point_find(point, name);
    return at < 0 ? value_missing() : point->bindings[at].value;
}

static void append_binding(GString *out, const Binding *binding)
{
    g_string_append(out, binding->param.name);
    g_string_append_c(out, '=');
    value_append(out, binding->value);
}

void point_append_label(GString *out, const Point *point, const char *stem)
{
    g_string_append(out, stem);
    for (int i = 0; i < point->count; i++) {
        g_string_append(out, point->bindings[i].param.flags & PARAM_RUNTIME ? "/$" : "/");
        append_binding(out, &point->bindings[i]);
    }
}

char *point_label(const Point *point, const char *stem)
{
    GString *out = g_string_new(NULL);
    point_append_label(out, point, stem);
    return g_string_free(out, false);
}

char *point_file_name(const Point *point, const char *stem, unsigned mask, unsigned flags)
{
    g_autoptr(GString) name = g_string_new(stem);
    for (int i = 0; i < point->count; i++) {
        if ((point->bindings[i].param.flags & mask) != flags)
            continue;
        g_string_append_printf(name, "_%s-", point->bindings[i].param.name);
        value_append(name, point->bindings[i].value);
    }
    return file_safe_name(name->str);
}

char *point_describe(const Point *point)
{
    GString *out = g_string_new(NULL);
    for (int i = 0; i < point->count; i++) {
        if (i)
            g_string_append_c(out, ' ');
        append_binding(out, &point->bindings[i]);
    }
    return g_string_free(out, false);
}

uint64_t binding_key(const char *name, Value value)
{
    return hash_mix(hash_text(name), value_hash(value));
}

uint64_t point_key(const Point *point)
{
    uint64_t key = 0;
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        if (!(binding->param.flags & PARAM_DERIVED))
            key += binding_key(binding->param.name, binding->value);
    }
    return key;
}
