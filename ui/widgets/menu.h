/* A list to choose from. It has the keyboard while it is open, and there is one at a time. */
#pragma once

#include "ui/app.h"

typedef struct {
    const char *title;
    void (*pick)(App *app, const char *name);
    /* If it is given, each item has a box, and the menu stays open after a pick. */
    bool (*is_on)(const char *name);
} Menu;

/* Opens it with no items. `menu` and the texts of menu_add are lent. */
void menu_open(App *app, const Menu *menu);
/* `note` may be NULL. The cursor starts on the item that is `current`. */
void menu_add(const char *name, const char *note, bool current);

bool menu_is_open(const App *app);
/* For the view that opened it. False, with nothing drawn, if it is closed. */
bool menu_draw(const App *app, Rect area);
void menu_clear(void);
