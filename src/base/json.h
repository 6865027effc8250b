/* Strict JSON, appended to a string so that a million rows need no tree. json-c does the reading.
 */
#pragma once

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
