#include "base/numeral.h"

#include <string.h>

#include "base/number.h"

#define DIGITS "0123456789"

/* Returns the length of a separator that has exactly three digits after it, or 0. */
static size_t separator_length(const char *at, char *separator)
{
    static const struct {
        const char *text;
        char stands_for;
    } separators[] = {{",", ','},       {".", '.'},      {"'", '\''},     {" ", ' '},
                      {"\u2019", '\''}, {"\u00a0", ' '}, {"\u202f", ' '}, {"\u2009", ' '}};
    for (size_t i = 0; *at && i < G_N_ELEMENTS(separators); i++) {
        size_t length = strlen(separators[i].text);
        if (strncmp(at, separators[i].text, length) != 0 || strspn(at + length, DIGITS) != 3)
            continue;
        if (*separator && *separator != separators[i].stands_for)
            return 0;
        *separator = separators[i].stands_for;
        return length;
    }
    return 0;
}

static size_t exponent_length(const char *at)
{
    if (*at != 'e' && *at != 'E')
        return 0;
    size_t lead = 1 + (at[1] == '+' || at[1] == '-');
    size_t digits = strspn(at + lead, DIGITS);
    return digits ? lead + digits : 0;
}

static const char *copy(GString *plain, const char *at, size_t length)
{
    g_string_append_len(plain, at, (gssize)length);
    return at + length;
}

/* Copies the digits before the decimal mark, and returns how many separators they have. */
static int copy_whole_part(GString *plain, Numeral *numeral)
{
    size_t leading = strspn(numeral->end, DIGITS);
    bool may_group = leading >= 1 && leading <= 3 && *numeral->end != '0';
    numeral->end = copy(plain, numeral->end, leading);
    int count = 0;
    while (may_group) {
        char separator = numeral->separator;
        size_t length = separator_length(numeral->end, &separator);
        if (!length || exponent_length(numeral->end + length + 3))
            break;
        numeral->separator = separator;
        numeral->end = copy(plain, numeral->end + length, 3);
        count++;
    }
    return count;
}

Numeral numeral_scan(const char *text)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    Numeral numeral = {.end = copy(plain, text, *text == '-' || *text == '+')};
    int separators = copy_whole_part(plain, &numeral);
    const char *at = numeral.end;
    if ((*at == '.' || *at == ',') && *at != numeral.separator && g_ascii_isdigit(at[1])) {
        numeral.mark = *at;
        g_string_append_c(plain, '.');
        at = copy(plain, at + 1, strspn(at + 1, DIGITS));
    } else if (numeral.separator == '.' || numeral.separator == ',') {
        numeral.is_unclear = separators == 1;
        if (separators > 1)
            numeral.mark = numeral.separator == '.' ? ',' : '.';
    }
    numeral.end = copy(plain, at, exponent_length(at));
    if (!number_parse(plain->str, &numeral.value))
        return (Numeral){.end = text};
    return numeral;
}
