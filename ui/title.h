/* A column's title, folded over a few rows so that a long name does not make a wide column. */
#pragma once

#include <glib.h>

enum { MOST_TITLE_ROWS = 3 };

/* At most `rows` lines, broken after underscores and spaces and before the humps of camelCase. They
 * are `width` cells wide or less, or else as narrow as can be. */
GStrv title_fold(const char *title, int rows, int width);
int title_width(GStrv lines);
