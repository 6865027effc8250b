/* Numbers to and from text, the same in every locale. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads a decimal number, inf or nan at the start of `text`. `*end` is `text` if there is none. */
double number_scan(const char *text, const char **end);
/* True if all of `text`, blanks around it aside, is such a number. */
bool number_parse(const char *text, double *number);

/* The shortest digits that read back exactly, laid out as Python's repr(): 1.0, 1e-06, inf. */
void number_append(GString *out, double number);
void number_append_int(GString *out, int64_t number);
/* With `decimals` digits after the point. */
void number_append_fixed(GString *out, double number, int decimals);
