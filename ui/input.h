/* Routes keys and clicks. A key goes to the prompt, question, pager or view that has the keyboard,
 * and then to the keys that work everywhere. The footer shows the keys that are active. */
#pragma once

#include "ui/app.h"
#include "ui/editor.h"
#include "ui/terminal.h"
#include "ui/views/watch.h"

void input_press(App *app, const char *key);
void input_use_mouse(App *app, const InputEvent *event);

void input_draw_footer(const App *app, Rect area);

/* The copy key works everywhere. A view lists COPY_KEY if its footer has room to show it. */
void input_copy(App *app, const char *key);
#define COPY_KEY                                                                                   \
    {                                                                                              \
        "y", "copy command", NULL, input_copy, NULL                                                \
    }

/* So do the keys of the edit loop, which a view of results shows in its footer. */
bool input_run_has_sources(const App *app);
#define LOOP_KEYS                                                                                  \
    {"E", "edit", NULL, editor_edit_kernel, input_run_has_sources},                                \
    {                                                                                              \
        "W", "watch", NULL, watch_view_enter, input_run_has_sources                                \
    }

/* A view that can be filtered lists FILTER_KEY in its key table. */
void input_ask_filter(App *app, const char *key);
#define FILTER_KEY                                                                                 \
    {                                                                                              \
        "/", "filter", "filter as you type: M=256  BM=32,64  time<2ms", input_ask_filter, NULL     \
    }
