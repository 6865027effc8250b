/* Shows in a pager what `kbench diff --sources` prints. */
#pragma once

#include "ui/app.h"

void source_diff_show(App *app, const Run *base, const Run *other);
/* Adds the lines of a unified diff, in their colours. */
void source_diff_add(Pager *pager, const char *diff);
/* Adds only the names of the files and their changed lines, beginning with the file `first`, which
 * may be NULL. */
void source_diff_add_briefly(Pager *pager, const char *diff, const char *first);
