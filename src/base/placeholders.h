/* Fills in the {placeholders} and ${VARIABLES} of a command that is already split into words.
 *
 * What is filled in is never read again, so a value stays text. {{NAME}} and $${NAME} stand for
 * {NAME} and ${NAME}; braces around anything but a name mean nothing. */
#pragma once

#include "base/point.h"

/* These are the values of the placeholders. A placeholder whose member is NULL is unknown. */
typedef struct {
    const Point *point;
    const char *const *defines, *const *args;
    const char *file, *out, *bin, *csv, *dir;
    const char *const *env; /* NAME=VALUE, looked at before our own environment */
    /* The words are for text_join_words to show, so our own variables are left as ${NAME}. */
    bool keep_variables;
} Placeholders;

/* Fills in `templates`, and appends the results to `words` (see base/words.h). */
void placeholders_fill_words(GPtrArray *words, const char *const *templates,
                             const Placeholders *placeholders);
char *placeholders_fill_text(const char *template, const Placeholders *placeholders);

/* Fails if a template uses a placeholder or a variable that `placeholders` does not have. */
bool placeholders_check(const char *const *templates, const Placeholders *placeholders,
                        GError **error);
bool placeholders_uses(const char *const *templates, const char *name);
