/* A line of text that is being typed. */
#pragma once

#include "ui/draw.h"

typedef struct {
    const char *label;
    GString *text;
    size_t caret;  /* in bytes */
    bool selected; /* the text is still the one that was offered, and typing replaces it */
} Prompt;

/* `label` is lent. */
Prompt *prompt_new(const char *label, const char *offer);
void prompt_free(Prompt *prompt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prompt, prompt_free)

void prompt_edit(Prompt *prompt, const char *key);
/* Puts `text` in place of the bytes between `from` and `to`, and the caret after it. */
void prompt_replace(Prompt *prompt, size_t from, size_t to, const char *text);
/* Takes the cells that it used off `line`. */
void prompt_draw(const Prompt *prompt, Rect *line);
