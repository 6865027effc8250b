/* Decodes text, makes it safe for a terminal, and finds names, words and lines in it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the one lasting copy of a string, so that names can be compared by address. Any thread
 * may call it. */
const char *text_intern(const char *text);

/* Turns UTF-8, or UTF-16 with its byte order mark, into UTF-8 with no mark and with LF line ends.
 * Any other encoding could only be guessed, so it is refused with the line of the first invalid
 * byte. */
char *text_decode(const char *bytes, size_t size, GError **error);
/* Decodes what a program wrote, which the user cannot save again. It works like text_decode, but
 * spells out each invalid byte (\xe9), so that different names stay different. */
char *text_decode_escaping(const char *bytes, size_t size);

/* Appends `text` with control characters, direction overrides and invalid bytes spelled out
 * (\x1b). With `keep_lines`, line feeds and tabs stay. */
void text_append_printable(GString *out, const char *text, bool keep_lines);
char *text_printable(const char *text, bool keep_lines);

/* Returns how many terminal cells the text takes. It must be valid UTF-8. */
int text_width(const char *text);

/* Returns the index of `name` in the NULL-terminated `names`, or -1. It looks for an exact match,
 * then for the only match in any letter case, and then for the only name that begins with
 * `name`. */
int text_find_name(const char *name, const char *const *names);
/* Returns " (did you mean M?)" with the nearest of the NULL-terminated `names`, or "" if none is
 * near. */
char *text_suggestion(const char *name, const char *const *names);

/* In a word that is to be joined, this comes before a ${NAME} that a shell should expand. */
#define TEXT_VARIABLE_MARK "\x1a"

/* Joins words with the quotes that a shell would need, for display and for copying. */
char *text_join_words(const char *const *words);
/* Splits text as a shell would, but expands nothing. Blank text gives no words. */
GStrv text_split_words(const char *text, GError **error);

/* Tells whether the bytes have `name` in them, other than as a part of a longer name. */
bool text_mentions(const char *bytes, size_t size, const char *name);

/* Returns the last line that is not blank, trimmed and cut to 300 characters, or "" if there is
 * none. */
char *text_last_line(const char *text);
/* Returns the line of a log that best says what went wrong: the first error, or else the last
 * line. */
char *text_telling_line(const char *log);

/* Whether `word` is among `words`, which have a space between. `words` may be NULL. */
bool text_has_word(const char *words, const char *word);
