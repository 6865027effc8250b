/* Shows in a pager what `kbench diff --sources` prints. */
#pragma once

#include "ui/app.h"

void source_diff_show(App *app, const Run *base, const Run *other);
