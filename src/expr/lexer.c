#include "expr/lexer.h"

#include <errno.h>
#include <string.h>

#include "expr/expr.h"

static const char keywords[] =
    " False None True and as assert async await break class continue def del elif else except"
    " finally for from global if import in is lambda nonlocal not or pass raise return try while"
    " with yield ";

bool lexer_is_among(const char *words, const char *word, size_t size)
{
    char padded[40] = " ";
    if (size + 3 > sizeof padded)
        return false;
    memcpy(padded + 1, word, size);
    padded[size + 1] = ' ';
    return strstr(words, padded);
}

static bool is_digit(char c, int base)
{
    int value = g_ascii_isalpha(c) ? g_ascii_tolower(c) - 'a' + 10 : g_ascii_digit_value(c);
    return value >= 0 && value < base;
}

const char *lexer_scan_digits(const char *at, int base, GString *digits)
{
    while (is_digit(*at, base)) {
        g_string_append_c(digits, *at++);
        at += *at == '_' && is_digit(at[1], base);
    }
    return at;
}

int lexer_base_of_prefix(const char *at)
{
    int letter = *at == '0' ? g_ascii_tolower(at[1]) : 0;
    return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

/* Scans a float's fraction and exponent, if there are any. */
static const char *scan_float_tail(const char *at, GString *digits)
{
    if (*at == '.')
        at = lexer_scan_digits(at + 1, 10, g_string_append_c(digits, '.'));
    if (*at != 'e' && *at != 'E')
        return at;
    int marks = 1 + (at[1] == '+' || at[1] == '-');
    if (!g_ascii_isdigit(at[marks]))
        return at;
    return lexer_scan_digits(at + marks, 10, g_string_append_len(digits, at, marks));
}

static Value read_integer(ExprContext *context, const char *digits, int base)
{
    errno = 0;
    uint64_t number = g_ascii_strtoull(digits, NULL, (unsigned)base);
    if (!*digits)
        return context_raise(context, "syntax error: a number has no digits");
    if (base == 10 && *digits == '0' && number)
        return context_raise(context, "syntax error: %.40s has a leading zero", digits);
    if (errno || number > (uint64_t)INT64_MAX + 1)
        return context_raise(context, "the integer %.40s does not fit in 64 bits", digits);
    return value_int((int64_t)number);
}

static void scan_number(Lexer *lexer)
{
    g_autoptr(GString) digits = g_string_new(NULL);
    int base = lexer_base_of_prefix(lexer->at);
    const char *start = base ? lexer->at + 2 + (lexer->at[2] == '_') : lexer->at;
    const char *whole_end = lexer_scan_digits(start, base ? base : 10, digits);
    lexer->at = base ? whole_end : scan_float_tail(whole_end, digits);
    lexer->token.kind = TOKEN_NUMBER;
    if (!base && g_ascii_tolower(*lexer->at) == 'j') {
        lexer->token.kind = TOKEN_IMAGINARY;
        lexer->at++;
    } else if (lexer->at != whole_end) {
        lexer->token.number = value_float(g_ascii_strtod(digits->str, NULL));
    } else {
        lexer->token.number = read_integer(lexer->context, digits->str, base ? base : 10);
    }
    lexer->token.end = lexer->at;
}

static void scan_string(Lexer *lexer, const char *prefix)
{
    const char *quote = lexer->at + strlen(prefix);
    size_t quotes = quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    const char *at = quote + quotes;
    for (; strncmp(at, quote, quotes) != 0; at += 1 + (*at == '\\' && at[1])) {
        if (!*at || (*at == '\n' && quotes == 1)) {
            context_raise(lexer->context, "syntax error: a quote is not closed");
            return;
        }
    }
    lexer->token = (Token){TOKEN_STRING,
                           quote + quotes,
                           at,
                           .raw = strchr(prefix, 'r'),
                           .formatted = strchr(prefix, 'f'),
                           .bytes = strchr(prefix, 'b')};
    lexer->at = at + quotes;
}

static bool starts_name(const char *at)
{
    return *at == '_' || g_unichar_isalpha(g_utf8_get_char(at));
}

static void scan_word(Lexer *lexer, bool after_dollar)
{
    const char *start = lexer->at + after_dollar, *end = start;
    while (g_ascii_isdigit(*end) || starts_name(end))
        end = g_utf8_next_char(end);
    size_t size = (size_t)(end - start);
    if (!after_dollar && size <= 2 && (*end == '\'' || *end == '"')) {
        g_autofree char *prefix = g_ascii_strdown(start, (gssize)size);
        if (lexer_is_among(" r u f b fr rf br rb ", prefix, size)) {
            scan_string(lexer, prefix);
            return;
        }
    }
    bool keyword = !after_dollar && lexer_is_among(keywords, start, size);
    lexer->token = (Token){keyword ? TOKEN_SYMBOL : TOKEN_NAME, start, .end = end};
    lexer->at = end;
}

bool expr_can_name(const char *name)
{
    size_t size = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    return size && !name[size] && !g_ascii_isdigit(*name) && !lexer_is_among(keywords, name, size);
}

static void scan_symbol(Lexer *lexer)
{
    const char *at = lexer->at;
    if (strncmp(at, "...", 3) == 0)
        lexer->at += 3;
    else if (at[1] && strchr("*/<>=!:", *at) &&
             lexer_is_among(" ** // << >> <= >= == != := ", at, 2))
        lexer->at += 2;
    else
        lexer->at = g_utf8_next_char(at);
    lexer->open_brackets += !!strchr("([{", *at) - !!strchr(")]}", *at);
    lexer->token.kind = TOKEN_SYMBOL;
    lexer->token.end = lexer->at;
}

/* Returns whether it passed the end of a line. */
static bool skip_blanks(Lexer *lexer)
{
    bool line_ended = false;
    for (;;) {
        if (*lexer->at == '#')
            lexer->at += strcspn(lexer->at, "\n");
        if (lexer->at[0] == '\\' && lexer->at[1] == '\n')
            lexer->at += 2;
        else if (g_ascii_isspace(*lexer->at))
            line_ended |= *lexer->at++ == '\n';
        else
            return line_ended;
    }
}

void lexer_next(Lexer *lexer)
{
    bool line_ended = skip_blanks(lexer) && lexer->token.kind != TOKEN_END;
    const char *at = lexer->at;
    lexer->token = (Token){TOKEN_END, at, .end = at};
    if (!*at || !context_spend(lexer->context, 15))
        return;
    if (line_ended && !lexer->open_brackets && !lexer->has_variables)
        context_raise(lexer->context, "syntax error: more than one line");
    else if (g_ascii_isdigit(at[*at == '.']))
        scan_number(lexer);
    else if (*at == '\'' || *at == '"')
        scan_string(lexer, "");
    else if (starts_name(at + (*at == '$' && lexer->has_variables)))
        scan_word(lexer, *at == '$');
    else
        scan_symbol(lexer);
    if (lexer->context->error)
        lexer->token.kind = TOKEN_END;
}
