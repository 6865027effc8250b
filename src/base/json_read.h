/* Reads JSON with json-c, through accessors that do not trust the types in the input.
 *
 * Every accessor takes any JSON value, or NULL. If it does not find the type that it expects, it
 * returns NULL, NAN, false or 0, so calls can be nested without checks between them. */
#pragma once

#include <json_object.h>

#include "base/value.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Returns NULL unless all `size` bytes are one JSON value. */
json_object *json_parse(const char *text, size_t size);
/* Returns the strings of a JSON array, or NULL if `json` is not an array. */
GStrv json_parse_texts(const char *json);

/* These return a member of an object. */
json_object *json_get(json_object *object, const char *key);
json_object *json_get_typed(json_object *object, const char *key, json_type type);
const char *json_get_text(json_object *object, const char *key);
double json_get_number(json_object *object, const char *key);
int64_t json_get_int(json_object *object, const char *key);
bool json_get_bool(json_object *object, const char *key);
/* Reads an ISO 8601 date as seconds since 1970. */
double json_get_date(json_object *object, const char *key);

size_t json_length(json_object *array);
json_object *json_at(json_object *array, size_t index);

const char *json_as_text(json_object *item);
double json_as_number(json_object *item);
/* An array, an object or an integer of more than 63 bits becomes its JSON text. */
Value json_as_value(json_object *item);

/* Fails unless the member is present and has that type. */
bool json_require(json_object *object, const char *key, json_type type, GError **error);
/* Fails unless the member has that type, or is absent or null. */
bool json_allow(json_object *object, const char *key, json_type type, GError **error);

/* Loops over the members of an object, as `it.key` and `it.val`. Other values have no members. */
#define JSON_FOR_MEMBERS(object, it)                                                               \
    for (JsonMember it = json_first_member(object); (it).key; (it) = json_next_member(it))

typedef struct {
    const char *key;
    json_object *val;
    const struct lh_entry *place;
} JsonMember;

JsonMember json_first_member(json_object *object);
JsonMember json_next_member(JsonMember member);
