#include "base/json.h"

#include <math.h>

#include "base/number.h"

static void append_escaped(GString *out, char c)
{
    if (c == '"' || c == '\\')
        g_string_append_c(g_string_append_c(out, '\\'), c);
    else if (c == '\n')
        g_string_append(out, "\\n");
    else if ((unsigned char)c < ' ')
        g_string_append_printf(out, "\\u%04x", c);
    else
        g_string_append_c(out, c);
}

/* DEL and the C1 controls are escaped too, since JSON is often printed on a terminal. */
static void append_character(GString *out, gunichar c)
{
    if (c < 0x7f)
        append_escaped(out, (char)c);
    else if (c < 0xa0)
        g_string_append_printf(out, "\\u%04x", c);
    else
        g_string_append_unichar(out, c);
}

void json_append_bytes(GString *out, const char *bytes)
{
    g_string_append_c(out, '"');
    for (; *bytes; bytes++)
        append_escaped(out, *bytes);
    g_string_append_c(out, '"');
}

void json_append_text(GString *out, const char *text)
{
    if (!text) {
        g_string_append(out, "null");
        return;
    }
    g_string_append_c(out, '"');
    while (*text) {
        gunichar c = *text & 0x80 ? g_utf8_get_char_validated(text, -1) : (gunichar)*text;
        bool valid = c < (gunichar)-2;
        append_character(out, valid ? c : 0xfffd);
        text = valid ? g_utf8_next_char(text) : text + 1;
    }
    g_string_append_c(out, '"');
}

void json_append_number(GString *out, double number)
{
    if (isfinite(number))
        number_append(out, number);
    else
        g_string_append(out, "null");
}

void json_append_value(GString *out, Value value)
{
    if (value.type == VALUE_TEXT)
        json_append_text(out, value.text);
    else if (value.type == VALUE_BOOL)
        g_string_append(out, value.i ? "true" : "false");
    else if (value.type == VALUE_INT)
        number_append_int(out, value.i);
    else
        json_append_number(out, value.type == VALUE_FLOAT ? value.f : NAN);
}

void json_append_literal(GString *out, Value value)
{
    if (value.type == VALUE_TEXT)
        json_append_text(out, value.text);
    else
        value_append(out, value);
}

void json_append_numbers(GString *out, const double *numbers, size_t count)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < count; i++)
        json_append_number(i ? g_string_append(out, ", ") : out, numbers[i]);
    g_string_append_c(out, ']');
}

void json_append_texts(GString *out, const char *const *texts)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; texts && texts[i]; i++)
        json_append_text(i ? g_string_append(out, ", ") : out, texts[i]);
    g_string_append_c(out, ']');
}

void json_append_key(GString *out, const char *key)
{
    if (out->len && out->str[out->len - 1] != '{')
        g_string_append(out, ", ");
    json_append_text(out, key);
    g_string_append(out, ": ");
}
