/* A growing list of strings, such as a command. It is a GPtrArray that owns them.
 *
 * Use it rather than GStrvBuilder, which cannot be read while it grows, and in GLib 2.68 only adds
 * one copied string at a time. */
#pragma once

#include <glib.h>
#include <stdbool.h>

GPtrArray *words_new(void);

/* Appends a copy of each argument. */
#define words_add(words, ...) words_add_all(words, (const char *const[]){__VA_ARGS__, NULL})
/* `more` may be NULL. */
void words_add_all(GPtrArray *words, const char *const *more);
void words_add_printf(GPtrArray *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends the words of an environment variable, split as a shell would. Returns false if it has
 * none. */
bool words_add_variable(GPtrArray *words, const char *name);

/* Returns the words as a NULL-terminated array, which is valid until the list next changes. */
const char **words_lend(GPtrArray *words);
/* Frees the list, and returns its words, which the caller then owns. */
GStrv words_finish(GPtrArray *words);
