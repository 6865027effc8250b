/* Fills in the {placeholders} and ${VARIABLES} of a command that is already split into words.
 *
 * What is filled in is never read again, so a value stays text. {{NAME}} and $${NAME} stand for
 * {NAME} and ${NAME}; braces around anything but a name mean nothing. */
#pragma once

#include "base/point.h"

/* What the placeholders stand for. One whose member is NULL is not known here. */
typedef struct {
    const Point *point;
    const char *const *defines, *const *args;
    const char *file, *out, *bin, *csv, *dir;
    const char *const *env; /* NAME=VALUE, looked at before our own environment */
} Placeholders;

/* Appends what `templates` become to `words`, an array of strings that owns them. */
void placeholders_fill_words(GPtrArray *words, const char *const *templates,
                             const Placeholders *placeholders);
char *placeholders_fill_text(const char *template, const Placeholders *placeholders);

/* Refuses a placeholder or a variable that `filling` does not have. */
bool placeholders_check(const char *const *templates, const Placeholders *placeholders,
                        GError **error);
bool placeholders_uses(const char *const *templates, const char *name);
