#include "formats/cells.h"

#include <string.h>

#include "base/csv.h"
#include "base/number.h"
#include "base/units.h"

#define DIGITS "0123456789"

enum { LONGEST_NUMBER = 128 };

bool cell_is_blank(const char *cell)
{
    static const char *const blanks[] = {"",    "-",    "\u2013", "\u2014", "na",
                                         "n/a", "#n/a", "null",   "none"};
    for (size_t i = 0; i < G_N_ELEMENTS(blanks) && !g_ascii_isdigit(*cell); i++) {
        if (!g_ascii_strcasecmp(cell, blanks[i]))
            return true;
    }
    return false;
}

char cell_decimal_mark(const char *cell)
{
    size_t size = strspn(cell, DIGITS ".,"), whole = strspn(cell, DIGITS);
    if (size == whole)
        return 0;
    size_t last = size - 1;
    while (g_ascii_isdigit(cell[last]))
        last--;
    if (last != whole)
        return cell[last] == cell[whole] ? '\0' : cell[last];
    if (whole && whole <= 3 && *cell != '0' && size == whole + 4)
        return cell[last] == ',' ? '?' : '\0';
    return cell[last];
}

/* Copies the cell with a decimal point and no grouping. */
static bool normalise(const char *cell, char mark, char plain[LONGEST_NUMBER])
{
    const char *decimal = strchr(cell, mark);
    size_t size = 0;
    for (const char *at = cell; *at; at++) {
        bool groups = *at == (mark == '.' ? ',' : '.');
        if (size == LONGEST_NUMBER - 1 ||
            (groups && (!decimal || at > decimal || strspn(at + 1, DIGITS) != 3)))
            return false;
        if (!groups)
            plain[size++] = (char)(*at == mark ? '.' : *at);
    }
    plain[size] = '\0';
    return true;
}

bool cell_number(const char *cell, char mark, double *number)
{
    char plain[LONGEST_NUMBER];
    return normalise(cell, mark, plain) && number_parse(plain, number);
}

bool cell_time(const char *cell, char mark, double scale, double *ms)
{
    char plain[LONGEST_NUMBER];
    if (!normalise(cell, mark, plain))
        return false;
    if (!number_parse(plain, ms))
        return units_parse_time(plain, "ms", ms);
    *ms *= scale;
    return scale > 0;
}

Value cell_value(const char *cell, char mark)
{
    double number;
    if (!*cell)
        return value_missing();
    if (csv_unguarded(cell) != cell)
        return value_text(cell + 1);
    if (g_str_equal(cell, "TRUE") || g_str_equal(cell, "FALSE"))
        return value_bool(*cell == 'T');
    if (mark == ',' && strchr(cell, ',') && cell_number(cell, mark, &number))
        return value_float(number);
    return value_from_cell(cell);
}
