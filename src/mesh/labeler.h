/* Labels a run of points. Only the end in which each differs from the last is written, from the
 * spellings of recent values. */
#pragma once

#include "base/point.h"

typedef struct Labeler Labeler;

/* No point may have more than `most` parameters. */
Labeler *labeler_new(const char *stem, int most);
void labeler_free(Labeler *labeler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Labeler, labeler_free)

/* The label as one line, with its newline, safe for a terminal. Lent until the next call. */
const GString *labeler_line(Labeler *labeler, const Point *point);
