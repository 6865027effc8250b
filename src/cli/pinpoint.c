#include "cli/pinpoint.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/point.h"
#include "base/words.h"
#include "expr/expr.h"

static bool is_expressible(const char *name, Value value)
{
    return expr_can_name(name) && !g_str_equal(name, PARAM_INPUT_ID) &&
           (value.type != VALUE_FLOAT || isfinite(value.f));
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
            if (!is_expressible(binding->param.name, binding->value))
                continue;
            g_string_append_printf(out, " and %s == ", binding->param.name);
            json_append_literal(out, binding->value);
        }
    }
    g_string_append_c(out, ')');
}

/* Whether a NAME=VALUE term takes it as it is. */
static bool is_plain(const char *text)
{
    return *text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.+-")];
}

/* A term on one parameter lets a vast mesh skip its other values unseen. */
static void add_values_term(GPtrArray *terms, const GPtrArray *points, const char *name)
{
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GString) literals = g_string_new(NULL);
    bool plain = is_plain(name), expressible = true;
    for (guint i = 0; i < points->len; i++) {
        Value value = point_get(points->pdata[i], name);
        if (value.type == VALUE_MISSING)
            return;
        g_autofree char *word = value_to_string(value);
        plain &= is_plain(word);
        expressible &= is_expressible(name, value);
        g_string_append_printf(words, "%s%s", i ? "," : "", word);
        json_append_literal(g_string_append(literals, i ? ", " : ""), value);
    }
    if (plain)
        words_add_printf(terms, "%s=%s", name, words->str);
    else if (expressible)
        words_add_printf(terms, "(%s in [%s])", name, literals->str);
}

GStrv pinpoint_terms(const GPtrArray *points)
{
    GPtrArray *terms = words_new();
    const Point *first = points->pdata[0];
    for (int i = 0; i < first->count; i++) {
        Param param = first->bindings[i].param;
        if (!(param.flags & PARAM_DERIVED) && !g_str_equal(param.name, PARAM_INPUT_ID))
            add_values_term(terms, points, param.name);
    }
    g_autoptr(GString) any = g_string_new(NULL);
    append_any(any, (Point *const *)points->pdata, points->len);
    words_add(terms, points->len > 1 ? any->str : NULL);
    return words_finish(terms);
}
