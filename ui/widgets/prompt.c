#include "ui/widgets/prompt.h"

#include <string.h>

#include "ui/keymap.h"

Prompt *prompt_new(const char *label, const char *offer)
{
    g_autofree char *valid = g_utf8_make_valid(offer, -1);
    Prompt *prompt = g_new(Prompt, 1);
    *prompt = (Prompt){label, g_string_new(valid), strlen(valid), *valid != '\0'};
    return prompt;
}

void prompt_free(Prompt *prompt)
{
    g_string_free(prompt->text, true);
    g_free(prompt);
}

static size_t previous_character(const Prompt *prompt)
{
    const char *text = prompt->text->str;
    return prompt->caret ? (size_t)(g_utf8_prev_char(text + prompt->caret) - text) : 0;
}

static size_t next_character(const Prompt *prompt)
{
    const char *text = prompt->text->str;
    return MIN((size_t)(g_utf8_next_char(text + prompt->caret) - text), prompt->text->len);
}

static size_t previous_word(const Prompt *prompt)
{
    size_t at = prompt->caret;
    while (at && prompt->text->str[at - 1] == ' ')
        at--;
    while (at && prompt->text->str[at - 1] != ' ')
        at--;
    return at;
}

static void erase_between(Prompt *prompt, size_t from, size_t to)
{
    g_string_erase(prompt->text, (gssize)from, (gssize)(to - from));
    prompt->caret = from;
}

static void insert(Prompt *prompt, const char *text, bool replace)
{
    if (replace)
        erase_between(prompt, 0, prompt->text->len);
    g_string_insert(prompt->text, (gssize)prompt->caret, text);
    prompt->caret += strlen(text);
}

void prompt_replace(Prompt *prompt, size_t from, size_t to, const char *text)
{
    erase_between(prompt, from, to);
    insert(prompt, text, false);
    prompt->selected = false;
}

void prompt_edit(Prompt *prompt, const char *key)
{
    if (key_is(key, "left ^B"))
        prompt->caret = previous_character(prompt);
    else if (key_is(key, "right ^F"))
        prompt->caret = next_character(prompt);
    else if (key_is(key, "home ^A"))
        prompt->caret = 0;
    else if (key_is(key, "end ^E"))
        prompt->caret = prompt->text->len;
    else if (key_is(key, "backspace"))
        erase_between(prompt, previous_character(prompt), prompt->caret);
    else if (key_is(key, "delete ^D"))
        erase_between(prompt, prompt->caret, next_character(prompt));
    else if (key_is(key, "^W"))
        erase_between(prompt, previous_word(prompt), prompt->caret);
    else if (key_is(key, "^U"))
        erase_between(prompt, 0, prompt->caret);
    else if (key_is(key, "^K"))
        erase_between(prompt, prompt->caret, prompt->text->len);
    else if (key_is(key, "space"))
        insert(prompt, " ", false);
    else if (g_utf8_strlen(key, -1) == 1)
        insert(prompt, key, prompt->selected);
    prompt->selected = false;
}

void prompt_draw(const Prompt *prompt, Rect *line)
{
    Style style = prompt->selected ? STYLE_CURSOR : STYLE_BOLD;
    draw_format(line, STYLE_KEY, "%s ", prompt->label);
    g_autofree char *before = g_strndup(prompt->text->str, prompt->caret);
    const char *shown = before;
    while (*shown && shown[draw_fit(shown, line->width - 1)])
        shown = g_utf8_next_char(shown);
    draw_text(line, style, shown);
    draw_caret(*line);
    draw_text(line, style, prompt->text->str + prompt->caret);
}
