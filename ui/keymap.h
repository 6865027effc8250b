/* Key tables. One entry gives a key its action, its place in the footer, its line of help and
 * its name in the palette. The footer shows only the first keys that apply, so a table starts with
 * those that matter most. A key that matters more at times is listed twice, first without help. */
#pragma once

#include "ui/task.h"
#include "ui/widgets/pager.h"

/* A table of keys ends with an entry of zeros. */
typedef struct {
    const char *names; /* key names as in terminal.h, separated by spaces */
    const char *label; /* the footer's text; NULL to list the key only in the help */
    const char *help;
    void (*act)(App *app, const char *key);
    bool (*applies)(const App *app); /* NULL if the key always applies */
} Key;

/* Returns whether `key` is one of the space-separated `names`. */
bool key_is(const char *key, const char *names);
/* Returns the motion of `key`, which must be one that moves the cursor. */
Motion key_motion(const char *key);

bool key_applies(const Key *entry, const App *app);
/* Runs the action of the first entry that applies to `key`. Returns false if there is none. */
bool keymap_press(const Key *keys, App *app, const char *key);
/* Draws the labelled keys that apply: the first few of `keys`, and all of `last` at the right. */
void keymap_draw_footer(const Key *keys, const Key *last, const App *app, Rect line);
void keymap_add_help(const Key *keys, Pager *pager);
