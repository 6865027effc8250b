/* Strict JSON, appended to a string so that a million rows need no tree. json-c does the reading.
 */
#pragma once

#include <json_object.h>

#include "base/value.h"

/* NULL is null. Invalid UTF-8 is replaced. */
void json_append_text(GString *out, const char *text);
/* NaN and the infinities are null. */
void json_append_number(GString *out, double number);
void json_append_value(GString *out, Value value);
/* As an expression or Python reads it: text in JSON's quotes, the rest as value_append prints. */
void json_append_literal(GString *out, Value value);
void json_append_numbers(GString *out, const double *numbers, size_t count);
void json_append_texts(GString *out, const char *const *texts);
/* `"key": `, after a comma unless it is the first of its object. */
void json_append_key(GString *out, const char *key);

/* The strings of a JSON array; NULL if `json` is not one. */
GStrv json_parse_texts(const char *json);

/* A key and its value, appended to a JSON object that is still open. */

static inline void json_put_text(GString *out, const char *key, const char *text)
{
    json_append_key(out, key);
    json_append_text(out, text);
}

static inline void json_put_value(GString *out, const char *key, Value value)
{
    json_append_key(out, key);
    json_append_value(out, value);
}

/* Parts of a JSON value whose types cannot be trusted. */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* NULL unless all `size` bytes are one JSON value. */
json_object *member_parse(const char *text, size_t size);

/* These take any value or NULL, and give NULL, NAN, false or 0 unless it is what they expect. */
json_object *member_any(json_object *object, const char *key);
json_object *member_of_type(json_object *object, const char *key, json_type type);
const char *member_text(json_object *object, const char *key);
double member_number(json_object *object, const char *key);
bool member_flag(json_object *object, const char *key);
/* Seconds since 1970, from ISO 8601; 0 if there is none. */
double member_date(json_object *object, const char *key);
size_t item_count(json_object *array);
json_object *item_at(json_object *array, size_t index);
const char *item_text(json_object *item);
double item_number(json_object *item);
/* A list, a map or an integer of over 63 bits becomes its text. */
Value item_value(json_object *item);

/* Fails unless the member has that type or, if it is optional, is absent or null. */
bool member_require(json_object *object, const char *key, json_type type, GError **error);
bool member_allow(json_object *object, const char *key, json_type type, GError **error);

/* Loops over an object's `it.key` and `it.val`; over nothing if `object` is anything else. */
#define FOR_MEMBERS(object, it)                                                                    \
    for (Member it = member_first(object); (it).key; (it) = member_next(it))

typedef struct {
    const char *key;
    json_object *val;
    const struct lh_entry *place;
} Member;

Member member_first(json_object *object);
Member member_next(Member member);
