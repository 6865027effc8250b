#include "cli/pinpoint.h"

#include "base/json.h"
#include "base/point.h"
#include "base/words.h"

static void append_literal(GString *out, Value value)
{
    if (value.type == VALUE_TEXT)
        json_append_text(out, value.text);
    else
        value_append(out, value);
}

/* An expression that is true of these points. Halving keeps it shallow. */
static void append_any(GString *out, Point *const *points, size_t count)
{
    g_string_append_c(out, '(');
    if (count > 1) {
        append_any(out, points, count / 2);
        g_string_append(out, " or ");
        append_any(out, points + count / 2, count - count / 2);
    } else {
        g_string_append(out, "True");
        for (int i = 0; i < points[0]->count; i++) {
            const Binding *binding = &points[0]->bindings[i];
            if (g_str_equal(binding->param.name, PARAM_INPUT_ID))
                continue;
            g_string_append_printf(out, " and %s == ", binding->param.name);
            append_literal(out, binding->value);
        }
    }
    g_string_append_c(out, ')');
}

/* A term on one parameter lets a vast mesh skip its other values unseen. */
static void add_values_term(GPtrArray *terms, const GPtrArray *points, const char *name)
{
    g_autoptr(GString) values = g_string_new(NULL);
    for (guint i = 0; i < points->len; i++) {
        Value value = point_get(points->pdata[i], name);
        if (value.type == VALUE_MISSING || g_str_equal(name, PARAM_INPUT_ID))
            return;
        g_string_append(values, i ? ", " : "");
        append_literal(values, value);
    }
    words_add_printf(terms, "(%s in [%s])", name, values->str);
}

GStrv pinpoint_terms(const GPtrArray *points)
{
    GPtrArray *terms = words_new();
    const Point *first = points->pdata[0];
    for (int i = 0; i < first->count; i++)
        add_values_term(terms, points, first->bindings[i].param.name);
    g_autoptr(GString) any = g_string_new(NULL);
    append_any(any, (Point *const *)points->pdata, points->len);
    words_add(terms, any->str);
    return words_finish(terms);
}
