#include <string.h>

#include "expr/format.h"

static void append_escaped(GString *out, gunichar c, char quote, bool ascii)
{
    const char *named = c < 0x80 ? strchr("\t\n\r", (int)c) : NULL;
    if (named)
        g_string_append_printf(out, "\\%c", "tnr"[strcspn("\t\n\r", named)]);
    else if (c == '\\' || c == (gunichar)quote)
        g_string_append_printf(out, "\\%c", (char)c);
    else if (c == ' ' || (g_unichar_isprint(c) && !g_unichar_isspace(c) && (!ascii || c < 0x80)))
        g_string_append_unichar(out, c);
    else if (c <= 0xff)
        g_string_append_printf(out, "\\x%02x", c);
    else
        g_string_append_printf(out, c <= 0xffff ? "\\u%04x" : "\\U%08x", c);
}

static void append_quoted(Machine *machine, GString *out, const char *text, bool ascii)
{
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(out, quote);
    for (const char *at = valid; *at && machine_spend(machine, 20); at = g_utf8_next_char(at))
        append_escaped(out, g_utf8_get_char(at), quote, ascii);
    g_string_append_c(out, quote);
}

static void append_repr(Machine *machine, GString *out, Value value, bool ascii, int depth)
{
    if (!machine_may_descend(machine, depth) || !machine_text_fits(machine, out->len))
        return;
    if (value.type == VALUE_TEXT) {
        append_quoted(machine, out, value.text, ascii);
    } else if (value.type != VALUE_LIST) {
        machine_spend(machine, value.type == VALUE_FLOAT ? STEPS_FOR_DIGITS : 4);
        value_append(out, value);
    } else if (list_can_join(value)) {
        bool tuple = value.list->kind == LIST_TUPLE;
        g_string_append_c(out, tuple ? '(' : '[');
        for (int64_t i = 0; i < value.list->count && machine_spend(machine, 4); i++) {
            g_string_append(out, i ? ", " : "");
            append_repr(machine, out, value.list->items[i], ascii, depth + 1);
        }
        g_string_append(out, !tuple ? "]" : value.list->count == 1 ? ",)" : ")");
    } else {
        machine_refuse(machine, "turning %s into text is not supported", list_type_name(value));
    }
}

Value format_convert(Machine *machine, Value value, char conversion)
{
    if (value.type == VALUE_TEXT && conversion == 's')
        return value;
    g_autoptr(GString) out = g_string_new(NULL);
    append_repr(machine, out, value, conversion == 'a', 0);
    return machine_text(machine, out->str, out->len);
}
