#include "ui/widgets/scroll.h"

#include <glib.h>

void scroll_move(Scroll *scroll, Motion motion)
{
    if (motion == MOVE_LEFT || motion == MOVE_RIGHT || !scroll->count)
        return;
    size_t step = 1;
    if (motion == MOVE_FIRST || motion == MOVE_LAST)
        step = scroll->count;
    else if (motion == MOVE_PAGE_UP || motion == MOVE_PAGE_DOWN)
        step = MAX(scroll->page, 1);

    if (motion == MOVE_UP || motion == MOVE_PAGE_UP || motion == MOVE_FIRST)
        scroll->cursor -= MIN(step, scroll->cursor);
    else
        scroll->cursor = MIN(scroll->cursor + step, scroll->count - 1);
    scroll->moved = true;
}

void scroll_fit(Scroll *scroll, int height)
{
    scroll->page = (size_t)MAX(height, 1);
    scroll->cursor = MIN(scroll->cursor, MAX(scroll->count, 1) - 1);
    scroll->top = MIN(scroll->top, scroll->count - MIN(scroll->count, scroll->page));
    scroll->top = MIN(scroll->top, scroll->cursor);
    if (scroll->cursor >= scroll->top + scroll->page)
        scroll->top = scroll->cursor + 1 - scroll->page;
}

size_t scroll_end(const Scroll *scroll)
{
    return MIN(scroll->top + scroll->page, scroll->count);
}
