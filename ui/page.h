/* Text that wraps and scrolls: the help, a result's evidence, an error. */
#pragma once

#include "ui/draw.h"
#include "ui/scroll.h"

typedef struct Page Page;

/* `title` may be NULL. Labels get `label_width` cells, before their text. */
Page *page_new(const char *title, int label_width);
void page_free(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)

/* `text` may hold many lines and any bytes; if it is NULL, nothing is added. With a NULL `label`
 * it starts at the margin. */
void page_add(Page *page, const char *label, Style style, const char *text);
void page_add_heading(Page *page, const char *heading);
void page_set_label_style(Page *page, Style style);

/* The command that the page is about, for copying; or NULL. */
void page_set_command(Page *page, const char *command);
const char *page_command(const Page *page);

/* The rows that its text takes at that width. */
int page_height(Page *page, int width);
/* Cuts its longest lines short, so that all of them start within that height if they can. */
void page_squeeze(Page *page, int width, int height);
void page_move(Page *page, Motion motion);
/* Marks `text` wherever it occurs, whatever its case, and scrolls to the first match from the top
 * row on. Each is false if there is no match; both go round the page's end. */
bool page_search(Page *page, const char *text);
bool page_search_again(Page *page, bool backwards);
bool page_is_searched(const Page *page);
void page_draw(Page *page, Rect area);
