/* A menu is a list to choose from. Only one is open at a time, and it receives all keys. */
#pragma once

#include "ui/app.h"

typedef struct {
    const char *title;
    void (*pick)(App *app, const char *name);
    /* If this is set, each item has a checkbox, and the menu stays open after a pick. */
    bool (*is_on)(const char *name);
} Menu;

/* Opens the menu with no items. `menu` and the texts passed to menu_add are borrowed. */
void menu_open(App *app, const Menu *menu);
/* `note` may be NULL. The cursor starts on the item that is `current`. */
void menu_add(const char *name, const char *note, bool current);

bool menu_is_open(const App *app);
/* The view that opened the menu calls this. If the menu is closed, it draws nothing and returns
 * false. */
bool menu_draw(const App *app, Rect area);
void menu_clear(void);
