/* Cuts a typed line into the terms of a filter. */
#include "mesh/filter.h"

#include <string.h>

#include "base/error.h"

/* The end of the word at `at`, or NULL if a quote is left open. Blanks within quotes and
 * brackets are part of the word. */
static const char *word_end(const char *at)
{
    for (int depth = 0; *at && (depth > 0 || !g_ascii_isspace(*at)); at++) {
        if (*at == '"' || *at == '\'') {
            at = strchr(at + 1, *at);
            if (!at)
                return NULL;
        }
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    }
    return at;
}

static bool is_infix(const char *word)
{
    static const char *const keywords[] = {"and", "or", "in", "if", "else", NULL};
    return !word[strspn(word, "+-*/%&|^")] || g_strv_contains(keywords, word);
}

static bool wants_right_side(const char *word)
{
    return strchr("=<>:,", word[strlen(word) - 1]) || is_infix(word) || g_str_equal(word, "not");
}

static bool wants_left_side(const char *word, const char *rest)
{
    if (g_str_equal(word, "not"))
        return g_str_has_prefix(rest, "in ");
    return strchr("=<>:,!", *word) || is_infix(word);
}

static void end_term(GStrvBuilder *terms, GString *term)
{
    if (!term->len)
        return;
    g_autofree char *text = filter_unquote(term->str);
    g_strv_builder_add(terms, text);
    g_string_truncate(term, 0);
}

char *filter_unquote(const char *text)
{
    const char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    return close && !close[1] ? g_strndup(text + 1, close - text - 1) : g_strdup(text);
}

static const char *skip_blanks(const char *at)
{
    while (g_ascii_isspace(*at))
        at++;
    return at;
}

GStrv filter_split_line(const char *line, GError **error)
{
    g_autoptr(GStrvBuilder) terms = g_strv_builder_new();
    g_autoptr(GString) term = g_string_new(NULL);
    bool open = false;
    for (const char *at = skip_blanks(line); *at;) {
        const char *end = word_end(at);
        if (!end) {
            fail_input(error, "filter: a quote is not closed in %s", at);
            return NULL;
        }
        g_autofree char *word = g_strndup(at, end - at);
        at = skip_blanks(end);
        if (!open && !wants_left_side(word, at))
            end_term(terms, term);
        g_string_append_printf(term, "%s%s", term->len ? " " : "", word);
        open = wants_right_side(word);
    }
    end_term(terms, term);
    return g_strv_builder_end(terms);
}
