/* Text that wraps and scrolls: the help, a result's evidence, an error. */
#pragma once

#include "ui/draw.h"
#include "ui/widgets/scroll.h"

typedef struct Pager Pager;

/* `title` may be NULL. Labels get `label_width` cells, before their text. */
Pager *pager_new(const char *title, int label_width);
void pager_free(Pager *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pager, pager_free)

/* `text` may hold many lines and any bytes; if it is NULL, nothing is added. With a NULL `label`
 * it starts at the margin. */
void pager_add(Pager *page, const char *label, Style style, const char *text);
void pager_add_heading(Pager *page, const char *heading);
void pager_set_label_style(Pager *page, Style style);

/* The command that the page is about, for copying; or NULL. */
void pager_set_command(Pager *page, const char *command);
const char *pager_command(const Pager *page);

/* The rows that its text takes at that width. */
int pager_height(Pager *page, int width);
/* Cuts its longest lines short, so that all of them start within that height if they can. */
void pager_squeeze(Pager *page, int width, int height);
void pager_move(Pager *page, Motion motion);
/* Marks `text` wherever it occurs, whatever its case, and scrolls to the first match from the top
 * row on. Each is false if there is no match; both go round the page's end. */
bool pager_search(Pager *page, const char *text);
bool pager_search_again(Pager *page, bool backwards);
bool pager_is_searched(const Pager *page);
void pager_draw(Pager *page, Rect area);
