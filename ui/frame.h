/* What surrounds every view: the tabs, the status line, the footer, and the keys that are the same
 * everywhere. */
#pragma once

#include "ui/app.h"

/* Answers keys until the user leaves. Returns the exit status. */
int frame_run(App *app);

/* For the key table of a view that is filtered. */
void frame_ask_filter(App *app, const char *key);
#define FILTER_KEY                                                                                 \
    {                                                                                              \
        "/", "filter", "filter as you type: M=256  BM=32,64  time<2ms", frame_ask_filter, NULL     \
    }
