#include "device/residents.h"

#include <math.h>

typedef struct {
    uint64_t key;
    void *thing;
    double weight;
} Resident;

void *residents_find(Residents *residents, uint64_t key)
{
    for (GList *link = residents->entries.head; link; link = link->next) {
        const Resident *resident = link->data;
        if (resident->key == key) {
            g_queue_unlink(&residents->entries, link);
            g_queue_push_head_link(&residents->entries, link);
            return resident->thing;
        }
    }
    return NULL;
}

void residents_make_room(Residents *residents, double weight)
{
    while (residents->entries.length && residents->weight + weight > residents->budget) {
        g_autofree Resident *oldest = g_queue_pop_tail(&residents->entries);
        residents->weight -= oldest->weight;
        residents->release(oldest->thing);
    }
}

void residents_add(Residents *residents, uint64_t key, void *thing, double weight)
{
    g_queue_push_head(&residents->entries,
                      g_memdup2(&(Resident){key, thing, weight}, sizeof(Resident)));
    residents->weight += weight;
}

void residents_clear(Residents *residents)
{
    residents_make_room(residents, INFINITY);
}
