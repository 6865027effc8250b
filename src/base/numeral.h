/* Reads a number as people and locales write it: 1,234.5, 1.234,5, 1 234, 1'234 or 0,5. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *end; /* just past the number; the start of the text if there is none */
    double value;
    char mark;      /* the decimal mark that the digits prove, '.' or ','; or 0 */
    char separator; /* what stands between its thousands, with ' ' for any space; or 0 */
    /* It is like 1,234 or 1.234. `value` takes the separator to part thousands. If that is a
     * decimal mark, the number is a thousandth of `value`. */
    bool is_unclear;
} Numeral;

/* Reads the number at the start of `text`. */
Numeral numeral_scan(const char *text);
