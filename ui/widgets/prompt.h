/* A prompt is one line of text that the user edits. */
#pragma once

#include "ui/draw.h"

typedef struct {
    const char *label;
    GString *text;
    size_t caret;  /* in bytes */
    bool selected; /* the initial text is untouched, so typing replaces it */
} Prompt;

/* `label` is borrowed, and `offer` is the initial text. */
Prompt *prompt_new(const char *label, const char *offer);
void prompt_free(Prompt *prompt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prompt, prompt_free)

void prompt_edit(Prompt *prompt, const char *key);
/* Replaces the bytes between `from` and `to` with `text`, and puts the caret after it. */
void prompt_replace(Prompt *prompt, size_t from, size_t to, const char *text);
/* Draws the prompt, and removes the cells that it used from `line`. */
void prompt_draw(const Prompt *prompt, Rect *line);
