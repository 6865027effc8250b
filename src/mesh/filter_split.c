/* Splits what a person typed into the terms of a filter.
 *
 * The text is first cut at each comma, semicolon or `and` that a new term follows. A piece that is
 * one expression is then a term. Any other piece is cut at blanks, except around an operator and
 * within a name or a value of several words. Nothing is cut within quotes or brackets. */
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/words.h"
#include "expr/expr.h"
#include "mesh/filter.h"

/* These match the start of a term. */
#define NAME "^[$.(]?[^\\s\\d,;=:!<>'\"-][^\\s,;=:!<>'\"]*"
#define COMPARISON NAME "\\s*(?:=|!=|[<>]=?\\s*[^\\s,<>])"
#define COLON_TERM NAME ":[^\\s:]"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static const char *skip_blanks(const char *at)
{
    while (g_ascii_isspace(*at))
        at++;
    return at;
}

/* Returns a copy of `text` with an x in place of all that is within quotes or brackets, or NULL if
 * a quote is left open. An apostrophe within a word opens nothing. */
static char *mask_nested(const char *text)
{
    g_autofree char *mask = g_strdup(text);
    int depth = 0;
    for (char *at = mask; *at; at++) {
        if ((*at == '"' || *at == '\'') && (at == mask || !g_ascii_isalnum(text[at - mask - 1]))) {
            char *close = strchr(at + 1, *at);
            if (!close)
                return NULL;
            memset(at + 1, 'x', close - at - 1);
            at = close;
        } else if (*at == '(' || *at == '[') {
            depth++;
        } else if (*at == ')' || *at == ']') {
            depth--;
        } else if (depth > 0) {
            *at = 'x';
        }
    }
    return g_steal_pointer(&mask);
}

static bool is_single_equals(const char *text, const char *at)
{
    return *at == '=' && at[1] != '=' && (at == text || !strchr("=!<>", at[-1]));
}

static bool has_single_equals(const char *mask)
{
    for (const char *at = mask; *at; at++) {
        if (is_single_equals(mask, at))
            return true;
    }
    return false;
}

/* Returns `M==1 or N==2` for `M=1 or N=2`, and `not M==1` for `not M=1`. Other text gives NULL. */
static char *rewrite_choice(const char *text, const char *mask)
{
    if (!has_single_equals(mask) ||
        !matches("(^not\\s+|\\sor\\s+(not\\s+)?)[^\\s=<>]+\\s*[=<>!]", mask))
        return NULL;
    GString *expression = g_string_new(NULL);
    for (size_t i = 0; text[i]; i++) {
        g_string_append_c(expression, text[i]);
        if (is_single_equals(mask, mask + i))
            g_string_append_c(expression, '=');
    }
    return g_string_free(expression, false);
}

static gboolean put_lower_case(const GMatchInfo *match, GString *out, void *mask)
{
    int start;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    g_autofree char *word = g_match_info_fetch(match, 0);
    g_autofree char *lower = g_ascii_strdown(word, -1);
    g_string_append(out, ((const char *)mask)[start] == 'x' ? word : lower);
    return false;
}

static gboolean put_brackets(const GMatchInfo *match, GString *out, void *mask)
{
    int start;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    g_autofree char *whole = g_match_info_fetch(match, 0);
    g_autofree char *numbers = g_match_info_fetch(match, 1);
    if (((const char *)mask)[start] == 'x')
        g_string_append(out, whole);
    else
        g_string_append_printf(out, " in [%s]", numbers);
    return false;
}

/* Returns `M in [1,2] or N>2` for `M IN 1,2 OR N>2`, or NULL if there is nothing to respell. */
static char *respell(const char *text, char *mask)
{
    g_autoptr(GRegex) keyword =
        g_regex_new("(?:^NOT|(?<=[^\\s=<>:,])\\s+(?:(?:OR|AND)(?: NOT)?|(?:NOT )?IN))"
                    "(?=\\s+[\\d([]|\\s.*(?:[=<>]|\\s(?i:in)\\s))",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) list =
        g_regex_new("\\sin\\s+(?|\\((-?\\d[\\w.]*)\\)|(-?\\d[\\w.]*+(?:\\s*,\\s*-?\\d[\\w.]*+)*+))"
                    "(?=\\s*(?:$|[,;&])|\\s+(?:and|or)\\s|\\s+\\S+\\s*[=<>!])",
                    G_REGEX_RAW, 0, NULL);
    g_autofree char *lower =
        g_regex_replace_eval(keyword, text, -1, 0, 0, put_lower_case, mask, NULL);
    g_autofree char *result =
        lower ? g_regex_replace_eval(list, lower, -1, 0, 0, put_brackets, mask, NULL) : NULL;
    return result && !g_str_equal(result, text) ? g_steal_pointer(&result) : NULL;
}

static bool is_infix(const char *word)
{
    static const char *const keywords[] = {"and", "or", "in", "is", "if", "else", NULL};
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

/* Returns whether the words at `rest` go on with a name (Kernel name=copy), a time (time<2 ms) or a
 * value that is text (device=NVIDIA A100). */
static bool continues_text(const char *term, const char *rest)
{
    if (matches("^[$.]?[A-Za-z_][\\w /.-]*$", term))
        return !matches("\\b(in|is)\\b", term);
    if (matches("\\d$", term) && matches("^[num]?s(\\s|$)", rest))
        return true;
    double number;
    const char *value = term + strcspn(term, "=:<>");
    if (!matches("^(:|=(?!=))\\s*[^'\"\\s]", value) || number_parse(value + 1, &number))
        return false;
    return !strchr("'\"(", *rest) && !matches(COMPARISON, rest) && !matches(COLON_TERM, rest) &&
           !matches("^\\S+\\s+((not\\s+)?in\\s+[([]|[-+*/%]+\\s[^=<>]*[=<>])|^[\\d.]+[<>=*]", rest);
}

static bool split_text(GPtrArray *terms, const char *text, GError **error);

/* A term in quotes is split again without them, as it is when a shell has removed them. */
static bool add_term(GPtrArray *terms, const char *start, const char *end, GError **error)
{
    g_autofree char *term = g_strndup(start, end - start);
    const char *close = *term == '"' || *term == '\'' ? strchr(term + 1, *term) : NULL;
    if (!close || close[1]) {
        words_add(terms, term);
        return true;
    }
    g_autofree char *inside = g_strndup(term + 1, close - term - 1);
    return split_text(terms, inside, error);
}

/* `mask` is `text` after mask_nested. Neither has blanks around it. */
static bool split_at_blanks(GPtrArray *terms, const char *text, const char *mask, GError **error)
{
    size_t start = 0, end = 0;
    bool is_open = true;
    for (const char *at = mask; *at;) {
        size_t length = strcspn(at, " \t\n\r\f\v");
        const char *rest = skip_blanks(at + length);
        g_autofree char *word = g_strndup(at, length);
        g_autofree char *term = g_strndup(mask + start, end - start);
        if (!is_open && !wants_left_side(word, rest) && !continues_text(term, at)) {
            if (!add_term(terms, text + start, text + end, error))
                return false;
            start = at - mask;
        }
        end = at + length - mask;
        is_open = wants_right_side(word);
        at = rest;
    }
    return add_term(terms, text + start, text + end, error);
}

static bool split_piece(GPtrArray *terms, const char *start, size_t length, GError **error)
{
    g_autofree char *text = g_strstrip(g_strndup(start, length));
    g_autofree char *mask = mask_nested(text);
    g_assert(mask);
    if (!*text)
        return true;
    g_autoptr(Expr) expr = strchr(mask, ' ') ? expr_new(text, NULL) : NULL;
    if (!expr || strchr("'\"", text[strlen(text) - 1]))
        return split_at_blanks(terms, text, mask, error);
    words_add(terms, text);
    return true;
}

/* Returns the length of what parts two terms at `at`, or 0. Python's `and` needs no cut, but one
 * between terms such as M=1 does. A colon begins a term only where the first term has one too,
 * since values such as cuda:0 have colons. */
static size_t cut_length(const char *mask, const char *at)
{
    if (g_str_has_prefix(at, "&&"))
        return strlen("&&");
    if (!g_ascii_strncasecmp(at, " and ", strlen(" and ")))
        return has_single_equals(mask) && strpbrk(at, "=<>(") ? strlen(" and ") : 0;
    if (*at != ',' && *at != ';')
        return 0;
    const char *rest = skip_blanks(at + 1);
    if (!strpbrk(rest, "=:<>"))
        return !*rest;
    bool uses_colons = mask[strcspn(mask, "=:<>")] == ':';
    return matches(COMPARISON, rest) || (uses_colons && matches(COLON_TERM, rest));
}

static bool split_text(GPtrArray *terms, const char *text, GError **error)
{
    g_autofree char *mask = mask_nested(text);
    if (!mask)
        return fail_input(error, "filter: a quote is not closed in %s", text);
    g_autofree char *respelled = respell(text, mask);
    if (respelled)
        return split_text(terms, respelled, error);
    size_t start = 0;
    g_autofree char *choice = rewrite_choice(text, mask);
    if (choice)
        return split_text(terms, choice, error);
    for (size_t at = 0; mask[at];) {
        size_t length = cut_length(mask, mask + at);
        if (length && !split_piece(terms, text + start, at - start, error))
            return false;
        at += MAX(length, 1);
        if (length)
            start = at;
    }
    return split_piece(terms, text + start, strlen(text + start), error);
}

GStrv filter_split_line(const char *line, GError **error)
{
    g_autoptr(GPtrArray) terms = words_new();
    return split_text(terms, line, error) ? words_finish(g_steal_pointer(&terms)) : NULL;
}

GStrv filter_split_words(const char *const *words)
{
    GPtrArray *terms = words_new();
    for (; words && *words; words++) {
        g_auto(GStrv) parts = filter_split_line(*words, NULL);
        if (parts && *parts)
            words_add_all(terms, (const char **)parts);
        else
            words_add(terms, *words);
    }
    return words_finish(terms);
}
