/* Writes the labels of many consecutive points quickly. It rewrites only the end in which a label
 * differs from the one before, and caches the text of recent values. */
#pragma once

#include "base/point.h"

typedef struct LabelCache LabelCache;

/* No point may have more than `most` parameters. */
LabelCache *label_cache_new(const char *stem, int most);
void label_cache_free(LabelCache *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabelCache, label_cache_free)

/* Returns the label as one line, with its newline, safe for a terminal. It is valid until the next
 * call. */
const GString *label_cache_line(LabelCache *labels, const Point *point);
