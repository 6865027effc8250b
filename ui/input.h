/* Where a key goes: to a prompt, a question, a page or the view, and then to the keys that are the
 * same everywhere. The footer shows those that are in force. */
#pragma once

#include "ui/app.h"
#include "ui/terminal.h"

void input_press(App *app, const char *key);
void input_use_mouse(App *app, const InputEvent *event);

/* `area` is what the tabs leave. */
int input_footer_height(const App *app, Rect area);
void input_draw_footer(const App *app, Rect area);

/* For the key table of a view that has room in its footer for this common key. */
void input_copy(App *app, const char *key);
#define COPY_KEY                                                                                   \
    {                                                                                              \
        "y", "copy command", NULL, input_copy, NULL                                                \
    }

/* For the key table of a view that is filtered. */
void input_ask_filter(App *app, const char *key);
#define FILTER_KEY                                                                                 \
    {                                                                                              \
        "/", "filter", "filter as you type: M=256  BM=32,64  time<2ms", input_ask_filter, NULL     \
    }
