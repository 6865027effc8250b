/* Where a key goes: to a prompt, a question, a page or the view, and then to the keys that are the
 * same everywhere. The footer shows those that are in force. */
#pragma once

#include "ui/app.h"
#include "ui/terminal.h"

void controls_press(App *app, const char *key);
void controls_use_mouse(App *app, const Event *event);

/* `area` is what the tabs leave. */
int controls_footer_height(const App *app, Rect area);
void controls_draw_footer(const App *app, Rect area);

/* For the key table of a view that has room in its footer for this common key. */
void controls_copy(App *app, const char *key);
#define COPY_KEY                                                                                   \
    {                                                                                              \
        "y", "copy command", NULL, controls_copy, NULL                                             \
    }

/* For the key table of a view that is filtered. */
void controls_ask_filter(App *app, const char *key);
#define FILTER_KEY                                                                                 \
    {                                                                                              \
        "/", "filter", "filter as you type: M=256  BM=32,64  time<2ms", controls_ask_filter, NULL  \
    }
