#include "runner/python_keywords.h"

#include <string.h>

#include "base/text.h"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool ends_inside(const char *text, const char *quotes)
{
    g_auto(GStrv) parts = g_strsplit(text, quotes, -1);
    return g_strv_length(parts) % 2 == 0;
}

/* Returns the text from a plain function's signature to the next definition, or NULL. */
static char *find_body(const char *text, const char *function)
{
    g_autofree char *name = g_regex_escape_string(function, -1);
    g_autofree char *replaced = g_strdup_printf(
        "^@(?:(?!^def |^class )[\\s\\S])*+def +%s\\b|\\b%s *=(?!=)|def +%s\\b[\\s\\S]*def +%s\\b",
        name, name, name, name);
    g_autofree char *pattern = g_strdup_printf(
        "^def +%s *\\((?:[^()*]|\\*(?!\\*))*+\\)\\K[\\s\\S]*?(?=^def |^class |\\z)", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!regex || matches(replaced, text) || !g_regex_match(regex, text, 0, &match))
        return NULL;
    g_autofree char *body = g_match_info_fetch(match, 0);
    bool is_cut_short = ends_inside(body, "\"\"\"") || ends_inside(body, "'''");
    return is_cut_short ? NULL : g_steal_pointer(&body);
}

void python_keywords_drop_unread(Point *params, GBytes *source, const char *function)
{
    size_t size = 0;
    const char *bytes = source ? g_bytes_get_data(source, &size) : NULL;
    g_autofree char *text = size ? g_strndup(bytes, size) : NULL;
    if (!text ||
        matches("\\b(locals|vars|f_locals|getargvalues)\\b|(?<![.\\w])(eval|exec)\\b", text))
        return;
    g_autofree char *body = find_body(text, function);
    if (!body)
        return;
    int kept = 0;
    for (int i = 0; i < params->count; i++) {
        if (text_mentions(body, strlen(body), params->bindings[i].param.name))
            params->bindings[kept++] = params->bindings[i];
    }
    params->count = kept;
}
