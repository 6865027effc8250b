/* Text as people save it, and as a terminal may safely show it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One lasting copy of each distinct string, so that names compare by address. Any thread. */
const char *text_intern(const char *text);

/* Bytes in UTF-8, UTF-16 or UTF-32 (marked or not) or Windows-1252, to UTF-8 with no byte order
 * mark and LF line ends. Binary data is an error. */
char *text_decode(const char *bytes, size_t size, GError **error);

/* Appends `text` with control characters, direction overrides and invalid bytes spelled out
 * (\x1b). With `keep_lines`, line feeds and tabs stay. */
void text_append_printable(GString *out, const char *text, bool keep_lines);
char *text_printable(const char *text, bool keep_lines);

/* The terminal cells that valid UTF-8 takes. */
int text_width(const char *text);

/* The index in the NULL-terminated `names` of the very name, else of the only one that is it in any
 * letter case, else of the only one that begins so; or -1. */
int text_find_name(const char *name, const char *const *names);
/* " (did you mean M?)" with the nearest of the NULL-terminated `names`, or "" if none is near. */
char *text_suggestion(const char *name, const char *const *names);

/* Words as a shell would need them typed, for display and for copying. */
char *text_join_words(const char *const *words);
/* Splits as a shell would, expanding nothing. Blank text gives no words. */
GStrv text_split_words(const char *text, GError **error);

/* The last line that is not blank, trimmed and at most 300 characters long; "" if there is none. */
char *text_last_line(const char *text);
/* The line of a log that best says what went wrong: the first error, else the last line. */
char *text_telling_line(const char *log);
