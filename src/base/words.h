/* A growing list of strings, such as a command. It is a GPtrArray that owns them. */
#pragma once

#include <glib.h>

GPtrArray *words_new(void);

/* Copies each of its arguments. */
#define words_add(words, ...) words_add_all(words, (const char *const[]){__VA_ARGS__, NULL})
/* `more` may be NULL. */
void words_add_all(GPtrArray *words, const char *const *more);
void words_add_printf(GPtrArray *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The words of an environment variable, split as a shell would. False if it has none. */
gboolean words_add_variable(GPtrArray *words, const char *name);

/* NULL-terminated, and valid until the list next changes. */
const char **words_lend(GPtrArray *words);
/* Frees the list, and hands over its words. */
GStrv words_finish(GPtrArray *words);
