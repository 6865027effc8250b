#include "base/json.h"

#include <json_object.h>
#include <json_tokener.h>
#include <linkhash.h>
#include <math.h>

#include "base/error.h"
#include "base/number.h"

/* DEL and the C1 controls are escaped too, since JSON is often printed on a terminal. */
static void append_character(GString *out, gunichar c)
{
    if (c == '"' || c == '\\')
        g_string_append_c(g_string_append_c(out, '\\'), (char)c);
    else if (c == '\n')
        g_string_append(out, "\\n");
    else if (c < 0x20 || (c >= 0x7f && c < 0xa0))
        g_string_append_printf(out, "\\u%04x", c);
    else if (c < 0x80)
        g_string_append_c(out, (char)c);
    else
        g_string_append_unichar(out, c);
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

GStrv json_parse_texts(const char *json)
{
    json_object *array = json ? json_tokener_parse(json) : NULL;
    GStrv texts = NULL;
    if (json_object_is_type(array, json_type_array)) {
        size_t count = json_object_array_length(array);
        texts = g_new0(char *, count + 1);
        for (size_t i = 0; i < count; i++) {
            const char *text = json_object_get_string(json_object_array_get_idx(array, i));
            texts[i] = g_strdup(text ? text : "");
        }
    }
    json_object_put(array);
    return texts;
}

json_object *member_parse(const char *text, size_t size)
{
    if (size > G_MAXINT)
        return NULL;
    json_tokener *tokener = json_tokener_new();
    json_object *json = json_tokener_parse_ex(tokener, text, (int)size);
    if (json_tokener_get_parse_end(tokener) < size)
        g_clear_pointer(&json, json_object_put);
    json_tokener_free(tokener);
    return json;
}

json_object *member_any(json_object *object, const char *key)
{
    return json_object_is_type(object, json_type_object) ? json_object_object_get(object, key)
                                                         : NULL;
}

json_object *member_of_type(json_object *object, const char *key, json_type type)
{
    json_object *member = member_any(object, key);
    return json_object_is_type(member, type) ? member : NULL;
}

const char *member_text(json_object *object, const char *key)
{
    return item_text(member_any(object, key));
}

double member_number(json_object *object, const char *key)
{
    return item_number(member_any(object, key));
}

bool member_flag(json_object *object, const char *key)
{
    return json_object_get_boolean(member_of_type(object, key, json_type_boolean));
}

double member_date(json_object *object, const char *key)
{
    const char *text = member_text(object, key);
    g_autoptr(GDateTime) date = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return date ? fmax(0, (double)g_date_time_to_unix(date)) : 0;
}

size_t item_count(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *item_at(json_object *array, size_t index)
{
    return index < item_count(array) ? json_object_array_get_idx(array, index) : NULL;
}

const char *item_text(json_object *item)
{
    return json_object_is_type(item, json_type_string) ? json_object_get_string(item) : NULL;
}

double item_number(json_object *item)
{
    bool numeric =
        json_object_is_type(item, json_type_double) || json_object_is_type(item, json_type_int);
    return numeric ? json_object_get_double(item) : NAN;
}

Value item_value(json_object *item)
{
    json_type type = json_object_get_type(item);
    if (type == json_type_null)
        return value_none();
    if (type == json_type_boolean)
        return value_bool(json_object_get_boolean(item));
    if (type == json_type_double)
        return value_float(json_object_get_double(item));
    if (type == json_type_int && json_object_get_uint64(item) <= INT64_MAX)
        return value_int(json_object_get_int64(item));
    return value_text(json_object_get_string(item));
}

bool member_require(json_object *object, const char *key, json_type type, GError **error)
{
    if (!member_any(object, key))
        return fail_input(error, "%s is missing", key);
    return member_allow(object, key, type, error);
}

bool member_allow(json_object *object, const char *key, json_type type, GError **error)
{
    static const char *const names[] = {
        [json_type_boolean] = "true or false", [json_type_double] = "a number",
        [json_type_int] = "a whole number",    [json_type_object] = "an object",
        [json_type_array] = "a list",          [json_type_string] = "text",
    };
    json_object *member = member_any(object, key);
    json_type found = json_object_get_type(member);
    if (!member || found == type || (type == json_type_double && found == json_type_int))
        return true;
    return fail_input(error, "%s must be %s, not %s", key, names[type], names[found]);
}

static Member member_at(const struct lh_entry *place)
{
    return place ? (Member){lh_entry_k(place), lh_entry_v(place), place} : (Member){0};
}

Member member_first(json_object *object)
{
    const struct lh_table *members = json_object_get_object(object);
    return member_at(members ? members->head : NULL);
}

Member member_next(Member member)
{
    return member_at(member.place->next);
}
