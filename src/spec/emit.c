#include "spec/emit.h"

#include <math.h>
#include <string.h>

#include "spec/scalar.h"
#include "spec/values.h"

static bool needs_no_quotes(const char *text)
{
    return *text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_$./")] &&
           scalar_resolve(text).type == VALUE_MISSING;
}

static void append_quoted(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '"' || c == '\\')
            g_string_append_c(out, '\\');
        if (c == ' ' || (g_unichar_isprint(c) && !g_unichar_isspace(c)))
            g_string_append_unichar(out, c);
        else
            g_string_append_printf(out, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
    }
    g_string_append_c(out, '"');
}

void emit_text(GString *out, const char *text)
{
    if (needs_no_quotes(text) || !g_utf8_validate(text, -1, NULL))
        g_string_append(out, text);
    else
        append_quoted(out, text);
}

void emit_param(GString *out, Param param)
{
    g_autofree char *name = g_strconcat(param.flags & PARAM_RUNTIME ? "$" : "", param.name, NULL);
    emit_text(out, name);
}

/* Text that would be evaluated goes in as a Python string. */
static void emit_text_value(GString *out, const char *text)
{
    g_autoptr(GArray) values = values_new();
    if (expr_expand(text, values, NULL) == EXPAND_TEXT) {
        emit_text(out, text);
        return;
    }
    g_autoptr(GString) literal = g_string_new("'");
    for (const char *at = text; *at; at++) {
        if (*at == '\'' || *at == '\\' || g_ascii_iscntrl(*at))
            g_string_append_printf(literal, "\\x%02x", *at);
        else
            g_string_append_c(literal, *at);
    }
    emit_text(out, g_string_append_c(literal, '\'')->str);
}

void emit_value(GString *out, Value value)
{
    if (value.type == VALUE_TEXT)
        emit_text_value(out, value.text);
    else if (value.type == VALUE_NONE)
        g_string_append(out, "null");
    else if (value.type == VALUE_FLOAT && isnan(value.f))
        g_string_append(out, ".nan");
    else if (value.type == VALUE_FLOAT && isinf(value.f))
        g_string_append(out, value.f < 0 ? "-.inf" : ".inf");
    else
        value_append(out, value);
}

void emit_entry(GString *out, const char *key, const char *text)
{
    if (!text)
        return;
    g_string_append_printf(out, "%s: ", key);
    emit_text(out, text);
    g_string_append_c(out, '\n');
}

void emit_list(GString *out, const char *key, char *const *texts)
{
    if (!texts)
        return;
    g_string_append_printf(out, "%s: [", key);
    for (int i = 0; texts[i]; i++) {
        g_string_append(out, i ? ", " : "");
        emit_text(out, texts[i]);
    }
    g_string_append(out, "]\n");
}

void emit_formula(GString *out, const char *key, const Formula *formula)
{
    emit_entry(out, key, formula->expr ? expr_source(formula->expr) : NULL);
}

void emit_derived(GString *out, const Block *block)
{
    for (unsigned i = 0; i < block->derived->len; i++) {
        const Derived *derived = &g_array_index(block->derived, Derived, i);
        g_string_append(out, i ? "  " : "derived:\n  ");
        emit_param(out, derived->param);
        emit_formula(out, "", &derived->formula);
    }
}
