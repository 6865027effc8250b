/* Keeps generated text in a file of the user's, between two lines that hold markers. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *path;
    const char *begin, *end; /* both NULL if the text is the whole file */
    bool is_python_module;   /* The text cannot stand within a block. */
} MarkedLines;

/* Replaces the lines, and keeps every other byte. A file that has them already is not touched. */
bool marked_lines_write(const MarkedLines *lines, const char *text, GError **error);
/* Fails with EXIT_REGRESSION if marked_lines_write would change the file. */
bool marked_lines_check(const MarkedLines *lines, const char *text, GError **error);
