/* Key tables. One entry gives a key its action, its place in the footer and its line of help. */
#pragma once

#include "ui/task.h"
#include "ui/widgets/pager.h"

/* A table ends with an entry of zeros. */
typedef struct {
    const char *names; /* as terminal.h names keys, with spaces between */
    const char *label; /* for the footer; NULL to leave it to the help */
    const char *help;
    void (*act)(App *app, const char *key);
    bool (*applies)(const App *app); /* NULL if it always does */
} Key;

/* Whether `key` is one of `names`. */
bool key_is(const char *key, const char *names);
/* Of a key that moves the cursor. */
Motion key_motion(const char *key);

/* False if no entry applies. */
bool keymap_press(const Key *keys, App *app, const char *key);
/* Whether one line of `width` cells holds the whole footer. */
bool keymap_fit(const Key *keys, const Key *last, const App *app, int width);
/* The labelled keys that apply: all of `last`, and before them those of `keys` that fit. If `area`
 * has two rows, the upper one takes keys that are left over. */
void keymap_draw_footer(const Key *keys, const Key *last, const App *app, Rect area);
void keymap_add_help(const Key *keys, Pager *page);
