/* A pager shows text that wraps and scrolls, such as the help, a result's details or an error. */
#pragma once

#include "ui/draw.h"
#include "ui/widgets/scroll.h"

typedef struct Pager Pager;

/* `title` may be NULL. Labels get `label_width` cells, to the left of their text. */
Pager *pager_new(const char *title, int label_width);
void pager_free(Pager *pager);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pager, pager_free)

/* Adds `text`, which may hold many lines and any bytes. If it is NULL, nothing is added. If `label`
 * is NULL, the text starts at the margin. */
void pager_add(Pager *pager, const char *label, Style style, const char *text);
/* Adds a row with a text in each half, which is cut and not wrapped. */
void pager_add_pair(Pager *pager, Style style, const char *left, const char *right);
void pager_add_heading(Pager *pager, const char *heading);
void pager_set_label_style(Pager *pager, Style style);

/* Sets the command that the copy key copies. It may be NULL. */
void pager_set_command(Pager *pager, const char *command);
const char *pager_command(const Pager *pager);

/* The owner is any address by which a module knows its own pager. */
void pager_set_owner(Pager *pager, const void *owner);
const void *pager_owner(const Pager *pager);

/* Returns the number of rows that the text takes at that width. */
int pager_height(Pager *pager, int width);
/* Truncates the longest lines, so that every line starts within `height` rows if that is
 * possible. */
void pager_squeeze(Pager *pager, int width, int height);
void pager_move(Pager *pager, Motion motion);
/* Highlights `text` wherever it occurs, ignoring case, and scrolls to the first match at or below
 * the top row. Both searches wrap round the end, and return false if there is no match. */
bool pager_search(Pager *pager, const char *text);
bool pager_search_again(Pager *pager, bool backwards);
bool pager_is_searched(const Pager *pager);
void pager_draw(Pager *pager, Rect area);
