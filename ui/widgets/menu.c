#include "ui/widgets/menu.h"

#include "ui/mouse.h"
#include "ui/widgets/table.h"

typedef struct {
    const char *name, *note;
} Item;

enum { COLUMN_NAME, COLUMN_NOTE };

static struct {
    const Menu *menu;
    const Key *keys;
    GArray *items;
    TableWidget table;
} self;

static void move(App *app, const char *key)
{
    table_widget_move(&self.table, key_motion(key));
    app->choices = self.keys;
}

static void pick(App *app, const char *key G_GNUC_UNUSED)
{
    if (self.menu->is_on)
        app->choices = self.keys;
    if (self.items->len)
        self.menu->pick(app, g_array_index(self.items, Item, self.table.scroll.cursor).name);
}

static void leave(App *app, const char *key G_GNUC_UNUSED)
{
    app->choices = NULL;
}

static const Key pick_keys[] = {
    {"up down", "move", NULL, move, NULL},
    {"k j pgup pgdn home end g G left right h l", NULL, NULL, move, NULL},
    {"enter", "choose", NULL, pick, NULL},
    {"esc", "cancel", NULL, leave, NULL},
    {0},
};

static const Key checkbox_keys[] = {
    {"up down", "move", NULL, move, NULL},
    {"k j pgup pgdn home end g G left right h l", NULL, NULL, move, NULL},
    {"space", "toggle", NULL, pick, NULL},
    {"enter esc", "done", NULL, leave, NULL},
    {0},
};

void menu_open(App *app, const Menu *menu)
{
    menu_clear();
    self.menu = menu;
    self.items = g_array_new(false, false, sizeof(Item));
    app->choices = self.keys = menu->is_on ? checkbox_keys : pick_keys;
    table_widget_reset(&self.table, 0);
    table_widget_add(&self.table,
                     (TableColumn){menu->title, FIT_PINNED, .kind = COLUMN_NAME, .left = true});
    table_widget_add(&self.table, (TableColumn){"", FIT_PINNED, .kind = COLUMN_NOTE, .left = true});
}

void menu_add(const char *name, const char *note, bool current)
{
    if (current)
        self.table.scroll.cursor = self.items->len;
    Item item = {name, note};
    g_array_append_val(self.items, item);
    self.table.scroll.count = self.items->len;
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const TableColumn *column,
                      Cell *cell)
{
    const Item *item = &g_array_index(self.items, Item, row);
    if (column->kind == COLUMN_NOTE) {
        g_string_assign(cell->text, item->note ? item->note : "");
        cell->style = STYLE_DIM;
        cell->spans = true;
        return;
    }
    if (self.menu->is_on)
        g_string_assign(cell->text, self.menu->is_on(item->name) ? "[x] " : "[ ] ");
    g_string_append(cell->text, item->name);
}

bool menu_is_open(const App *app)
{
    return app->choices && app->choices == self.keys;
}

bool menu_draw(const App *app, Rect area)
{
    if (!menu_is_open(app))
        return false;
    mouse_clear_targets();
    table_widget_draw(&self.table, area, fill_cell, NULL);
    Rect titles = rect_take_top(&area, 1);
    mouse_add_target((MouseTarget){titles, .key = "esc"});
    area.height = MIN(area.height, (int)(self.items->len - self.table.scroll.top));
    mouse_add_target((MouseTarget){area, .key = self.menu->is_on ? "space" : "enter"});
    return true;
}

void menu_clear(void)
{
    g_clear_pointer(&self.items, g_array_unref);
    table_widget_clear(&self.table);
}
