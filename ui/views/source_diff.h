/* Shows in a pager what `kbench diff --sources` prints. */
#pragma once

#include "ui/app.h"

void source_diff_show(App *app, const Run *base, const Run *other);
/* Adds the lines of a unified diff, in their colours. */
void source_diff_add(Pager *pager, const char *diff);
