/* Writes the labels of many consecutive points quickly. It rewrites only the end in which a label
 * differs from the one before, and caches the text of recent values. */
#pragma once

#include "base/point.h"

typedef struct Labeler Labeler;

/* No point may have more than `most` parameters. */
Labeler *labeler_new(const char *stem, int most);
void labeler_free(Labeler *labeler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Labeler, labeler_free)

/* Returns the label as one line, with its newline, safe for a terminal. It is valid until the next
 * call. */
const GString *labeler_line(Labeler *labeler, const Point *point);
