/* Converts numbers to and from text, in the same way in every locale. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads a decimal number, inf or nan at the start of `text`. `*end` is `text` if there is none. */
double number_scan(const char *text, const char **end);
/* Returns true if all of `text`, apart from blanks around it, is such a number. */
bool number_parse(const char *text, double *number);

/* Appends the fewest digits that read back exactly, as Python's repr() does: 1.0, 1e-06, inf. */
void number_append(GString *out, double number);
void number_append_int(GString *out, int64_t number);
/* Appends the number with `decimals` digits after the point. */
void number_append_fixed(GString *out, double number, int decimals);
