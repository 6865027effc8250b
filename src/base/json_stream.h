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

/* Steps into the next value and returns true if it begins with `opener` and is not empty. Otherwise
 * it skips the value. */
bool json_stream_enter(JsonStream *json, char opener);
/* Call this after an item. It returns whether another item follows before `closer`. */
bool json_stream_next(JsonStream *json, char closer);
/* Returns the next key with its escapes as written. It is valid until the next key is read. */
const char *json_stream_key(JsonStream *json);
/* Moves past a value, and copies it into `token` unless that is NULL. A number or a word is copied
 * as written, a string as written but without its closing quote, and an array or an object as its
 * first character. */
void json_stream_value(JsonStream *json, GString *token);
/* Returns the first character of the next value, or 0 at the end. */
char json_stream_peek(JsonStream *json);
size_t json_stream_line(const JsonStream *json);
/* Fails if there was a fault, or if more text follows the value. */
bool json_stream_finish(JsonStream *json, GError **error);
