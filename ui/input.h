/* Routes keys and clicks. A key goes to the prompt, question, pager or view that has the keyboard,
 * and then to the keys that work everywhere. The footer shows the keys that are active. */
#pragma once

#include "ui/app.h"
#include "ui/terminal.h"

void input_press(App *app, const char *key);
void input_use_mouse(App *app, const InputEvent *event);

/* Returns the number of rows that the footer needs. `area` is the screen below the tabs. */
int input_footer_height(const App *app, Rect area);
void input_draw_footer(const App *app, Rect area);

/* The copy key works everywhere. A view lists COPY_KEY if its footer has room to show it. */
void input_copy(App *app, const char *key);
#define COPY_KEY                                                                                   \
    {                                                                                              \
        "y", "copy command", NULL, input_copy, NULL                                                \
    }

/* A view that can be filtered lists FILTER_KEY in its key table. */
void input_ask_filter(App *app, const char *key);
#define FILTER_KEY                                                                                 \
    {                                                                                              \
        "/", "filter", "filter as you type: M=256  BM=32,64  time<2ms", input_ask_filter, NULL     \
    }
