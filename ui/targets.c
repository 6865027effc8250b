#include "ui/targets.h"

static GSList *targets; /* the newest first */

void targets_clear(void)
{
    g_clear_slist(&targets, g_free);
}

void targets_add(Target target)
{
    target.key = g_intern_string(target.key);
    targets = g_slist_prepend(targets, g_memdup2(&target, sizeof target));
}

const char *targets_hit(int x, int y)
{
    const char *key = NULL;
    for (const GSList *link = targets; link; link = link->next) {
        const Target *target = link->data;
        Rect area = target->area;
        if (x < area.x || x >= area.x + area.width || y < area.y || y >= area.y + area.height)
            continue;
        if (target->aim)
            target->aim(target->owner, target->row, target->column);
        key = key ? key : target->key;
    }
    return key;
}
