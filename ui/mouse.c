#include "ui/mouse.h"

static GSList *targets; /* MouseTarget, newest first */

void mouse_clear_targets(void)
{
    g_clear_slist(&targets, g_free);
}

void mouse_add_target(MouseTarget target)
{
    target.key = g_intern_string(target.key);
    targets = g_slist_prepend(targets, g_memdup2(&target, sizeof target));
}

const char *mouse_hit(int x, int y)
{
    const char *key = NULL;
    for (const GSList *link = targets; link; link = link->next) {
        const MouseTarget *target = link->data;
        Rect area = target->area;
        if (x < area.x || x >= area.x + area.width || y < area.y || y >= area.y + area.height)
            continue;
        if (target->select_cell)
            target->select_cell(target->owner, target->row, target->column);
        key = key ? key : target->key;
    }
    return key;
}
