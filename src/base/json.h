/* Writes strict JSON by appending to a string, so that a million rows need no tree. To read JSON,
 * see base/json_read.h. */
#pragma once

#include "base/value.h"

/* NULL is written as null, and invalid UTF-8 is replaced. */
void json_append_text(GString *out, const char *text);
/* Appends a string whose bytes must come back unchanged, such as a path, even if they are not
 * UTF-8. It is for messages between our processes and for the history, not for other programs. */
void json_append_bytes(GString *out, const char *bytes);
/* NaN and the infinities are written as null. */
void json_append_number(GString *out, double number);
void json_append_value(GString *out, Value value);
/* Appends a value as an expression or Python would read it. Text gets JSON's quotes, and the rest
 * is as value_append prints it. */
void json_append_literal(GString *out, Value value);
void json_append_numbers(GString *out, const double *numbers, size_t count);
void json_append_texts(GString *out, const char *const *texts);
/* Appends `"key": `, after a comma unless it is the first key of its object. */
void json_append_key(GString *out, const char *key);

/* These append a key and its value to a JSON object that is still open. */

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
