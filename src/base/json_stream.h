/* Walks a JSON file, plain or gzipped, in constant memory, and checks its syntax on the way.
 *
 *     for (bool more = json_stream_enter(json, '{'); more; more = json_stream_next(json, '}'))
 *         json_stream_value(json, g_str_equal(json_stream_key(json), "a") ? a : NULL);
 *
 * After the first fault every loop ends, and json_stream_finish reports it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct JsonStream JsonStream;

JsonStream *json_stream_new(const char *path, GError **error);
void json_stream_free(JsonStream *json);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonStream, json_stream_free)

/* Steps into the next value if it begins with `opener` and is not empty. Else it skips it. */
bool json_stream_enter(JsonStream *json, char opener);
/* After an item: whether another follows before `closer`. */
bool json_stream_next(JsonStream *json, char closer);
/* As written, and lent until the next key. */
const char *json_stream_key(JsonStream *json);
/* Passes a value, and puts it in `token` unless that is NULL: a number or a word as written, a
 * string as written but with no closing quote, a list or an object as its first character. */
void json_stream_value(JsonStream *json, GString *token);
/* The first character of the next value; 0 at the end. */
char json_stream_peek(JsonStream *json);
size_t json_stream_line(const JsonStream *json);
/* Fails if there was a fault, or if more follows. */
bool json_stream_finish(JsonStream *json, GError **error);
