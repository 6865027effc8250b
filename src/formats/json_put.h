/* A key and its value, appended to a JSON object that is still open. */
#pragma once

#include "base/json.h"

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
