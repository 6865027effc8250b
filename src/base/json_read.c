#include "base/json_read.h"

#include <json_tokener.h>
#include <linkhash.h>
#include <math.h>

#include "base/error.h"

GStrv json_parse_texts(const char *json)
{
    g_autoptr(json_object) array = json ? json_tokener_parse(json) : NULL;
    if (!json_object_is_type(array, json_type_array))
        return NULL;
    GStrv texts = g_new0(char *, json_length(array) + 1);
    for (size_t i = 0; i < json_length(array); i++) {
        const char *text = json_object_get_string(json_at(array, i));
        texts[i] = g_strdup(text ? text : "");
    }
    return texts;
}

json_object *json_parse(const char *text, size_t size)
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

json_object *json_get(json_object *object, const char *key)
{
    return json_object_is_type(object, json_type_object) ? json_object_object_get(object, key)
                                                         : NULL;
}

json_object *json_get_typed(json_object *object, const char *key, json_type type)
{
    json_object *member = json_get(object, key);
    return json_object_is_type(member, type) ? member : NULL;
}

const char *json_get_text(json_object *object, const char *key)
{
    return json_as_text(json_get(object, key));
}

double json_get_number(json_object *object, const char *key)
{
    return json_as_number(json_get(object, key));
}

int64_t json_get_int(json_object *object, const char *key)
{
    return json_object_get_int64(json_get_typed(object, key, json_type_int));
}

bool json_get_bool(json_object *object, const char *key)
{
    return json_object_get_boolean(json_get_typed(object, key, json_type_boolean));
}

double json_get_date(json_object *object, const char *key)
{
    const char *text = json_get_text(object, key);
    g_autoptr(GDateTime) date = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return date ? fmax(0, (double)g_date_time_to_unix(date)) : 0;
}

size_t json_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *json_at(json_object *array, size_t index)
{
    return index < json_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

const char *json_as_text(json_object *item)
{
    return json_object_is_type(item, json_type_string) ? json_object_get_string(item) : NULL;
}

double json_as_number(json_object *item)
{
    bool numeric =
        json_object_is_type(item, json_type_double) || json_object_is_type(item, json_type_int);
    return numeric ? json_object_get_double(item) : NAN;
}

Value json_as_value(json_object *item)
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

bool json_require(json_object *object, const char *key, json_type type, GError **error)
{
    if (!json_get(object, key))
        return fail_input(error, "%s is missing", key);
    return json_allow(object, key, type, error);
}

bool json_allow(json_object *object, const char *key, json_type type, GError **error)
{
    static const char *const names[] = {
        [json_type_boolean] = "true or false", [json_type_double] = "a number",
        [json_type_int] = "a whole number",    [json_type_object] = "an object",
        [json_type_array] = "a list",          [json_type_string] = "text",
    };
    json_object *member = json_get(object, key);
    json_type found = json_object_get_type(member);
    if (!member || found == type || (type == json_type_double && found == json_type_int))
        return true;
    return fail_input(error, "%s must be %s, not %s", key, names[type], names[found]);
}

static JsonMember member_at(const struct lh_entry *place)
{
    return place ? (JsonMember){lh_entry_k(place), lh_entry_v(place), place} : (JsonMember){0};
}

JsonMember json_first_member(json_object *object)
{
    const struct lh_table *members = json_object_get_object(object);
    return member_at(members ? members->head : NULL);
}

JsonMember json_next_member(JsonMember member)
{
    return member_at(member.place->next);
}
