#include "engine/device_queue.h"

typedef struct {
    const char *model;
    bool busy, retired;
    GQueue jobs; /* of its problems */
} Slot;

typedef struct {
    uint64_t problem;
    int owner;         /* a slot, or -1 */
    const char *model; /* NULL until it has had an owner */
} Home;

struct DeviceQueue {
    GQueue unowned, wide; /* of Job */
    GHashTable *homes;    /* a set of Home; empty where there is one slot */
    int waiting, live, count;
    Slot slots[];
};

DeviceQueue *device_queue_new(const char *const *models, int slots)
{
    DeviceQueue *device_queue = g_malloc0(sizeof(DeviceQueue) + slots * sizeof(Slot));
    device_queue->homes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    device_queue->count = device_queue->live = slots;
    for (int i = 0; i < slots; i++)
        device_queue->slots[i].model = models[i];
    return device_queue;
}

void device_queue_free(DeviceQueue *device_queue)
{
    for (int i = 0; i < device_queue->count; i++)
        g_queue_clear_full(&device_queue->slots[i].jobs, g_free);
    g_queue_clear_full(&device_queue->unowned, g_free);
    g_queue_clear_full(&device_queue->wide, g_free);
    g_hash_table_unref(device_queue->homes);
    g_free(device_queue);
}

void device_queue_expect(DeviceQueue *device_queue, uint64_t problem)
{
    if (device_queue->count > 1 && !g_hash_table_contains(device_queue->homes, &problem))
        g_hash_table_add(device_queue->homes, g_memdup2(&(Home){problem, -1, NULL}, sizeof(Home)));
}

static Home *home_of(const DeviceQueue *device_queue, const Job *job)
{
    return g_hash_table_lookup(device_queue->homes, &job->trial->problem);
}

static int count_live(const DeviceQueue *device_queue, const char *model)
{
    int count = 0;
    for (int i = 0; i < device_queue->count; i++)
        count += !device_queue->slots[i].retired && device_queue->slots[i].model == model;
    return count;
}

int device_queue_widest(const DeviceQueue *device_queue)
{
    int widest = 0;
    for (int i = 0; i < device_queue->count; i++)
        widest = MAX(widest, count_live(device_queue, device_queue->slots[i].model));
    return widest;
}

/* A race sets its own order. Otherwise a candidate that has begun goes on first. The others wait in
 * mesh order, whichever build was done first, as far as a short look back can tell. */
static void enqueue(GQueue *queue, Job *job)
{
    if (job->in_race) {
        g_queue_push_tail(queue, job);
        return;
    }
    GList *before = job->trial->count ? NULL : queue->tail;
    for (int looks = 0;
         before && looks < 256 && ((Job *)before->data)->trial->position > job->trial->position;
         looks++)
        before = before->prev;
    g_queue_insert_after(queue, before, job);
}

void device_queue_add(DeviceQueue *device_queue, Job job)
{
    const Home *home = home_of(device_queue, &job);
    GQueue *queue =
        home && home->owner >= 0 ? &device_queue->slots[home->owner].jobs : &device_queue->unowned;
    /* A point stays where it began, but finalists meet on their problem's own slot. */
    int began = job.trial->slot;
    if (began >= 0 && job.phase != PHASE_FINAL && !device_queue->slots[began].retired &&
        device_queue->count > 1)
        queue = &device_queue->slots[began].jobs;
    enqueue(job.trial->width > 1 ? &device_queue->wide : queue, g_memdup2(&job, sizeof job));
    device_queue->waiting++;
}

int device_queue_waiting(const DeviceQueue *device_queue)
{
    return device_queue->waiting;
}

bool device_queue_is_free(const DeviceQueue *device_queue, int slot)
{
    return !device_queue->slots[slot].busy && !device_queue->slots[slot].retired;
}

static bool suits(const DeviceQueue *device_queue, const Home *home, int slot)
{
    return !home || !home->model || home->model == device_queue->slots[slot].model ||
           !count_live(device_queue, home->model);
}

static void settle(DeviceQueue *device_queue, Home *home, int slot, bool owns)
{
    if (home)
        *home = (Home){home->problem, owns ? slot : home->owner, device_queue->slots[slot].model};
}

/* On the way, jobs whose problem has found an owner go to it. */
static Job *claim(DeviceQueue *device_queue, int slot)
{
    for (GList *link = device_queue->unowned.head, *next; link; link = next) {
        next = link->next;
        Job *job = link->data;
        Home *home = home_of(device_queue, job);
        bool is_others = home && home->owner >= 0 && home->owner != slot;
        if (!is_others && !suits(device_queue, home, slot))
            continue;
        g_queue_delete_link(&device_queue->unowned, link);
        if (!is_others) {
            settle(device_queue, home, slot, true);
            return job;
        }
        g_queue_push_tail(&device_queue->slots[home->owner].jobs, job);
    }
    return NULL;
}

/* A point that has begun stays where it is, so that all its samples are of one device. */
static Job *steal(DeviceQueue *device_queue, int slot)
{
    GQueue *longest = NULL;
    if ((int)g_hash_table_size(device_queue->homes) >= device_queue->live)
        return NULL;
    for (Slot *other = device_queue->slots; other < device_queue->slots + device_queue->count;
         other++) {
        const Job *first = g_queue_peek_head(&other->jobs);
        if (first && first->trial->slot < 0 && first->phase != PHASE_FINAL &&
            other->model == device_queue->slots[slot].model &&
            (!longest || other->jobs.length > longest->length))
            longest = &other->jobs;
    }
    return longest ? g_queue_pop_head(longest) : NULL;
}

static bool gather(const DeviceQueue *device_queue, const Job *job, int first, int *slots)
{
    int found = 0;
    for (int i = first; i < device_queue->count && found < job->trial->width; i++) {
        if (device_queue_is_free(device_queue, i) &&
            device_queue->slots[i].model == device_queue->slots[first].model)
            slots[found++] = i;
    }
    return found == job->trial->width;
}

/* One of the first few, so that narrower ones can fill the gaps. */
static Job *place_wide(DeviceQueue *device_queue, int slot, int *slots)
{
    GList *link = device_queue->wide.head;
    for (int looks = 0; link && looks < 64; looks++, link = link->next) {
        Job *job = link->data;
        if (suits(device_queue, home_of(device_queue, job), slot) &&
            gather(device_queue, job, slot, slots)) {
            settle(device_queue, home_of(device_queue, job), slot, false);
            g_queue_delete_link(&device_queue->wide, link);
            return job;
        }
    }
    return NULL;
}

static Job *find_job(DeviceQueue *device_queue, int slot, bool may_steal, int *slots)
{
    Job *job = place_wide(device_queue, slot, slots);
    if (job)
        return job;
    slots[0] = slot;
    if (may_steal)
        return steal(device_queue, slot);
    job = g_queue_pop_head(&device_queue->slots[slot].jobs);
    return job ? job : claim(device_queue, slot);
}

bool device_queue_next(DeviceQueue *device_queue, Job *job, int *slots)
{
    for (int i = 0; device_queue->waiting && i < 2 * device_queue->count; i++) {
        int slot = i % device_queue->count;
        g_autofree Job *found = device_queue_is_free(device_queue, slot)
                                    ? find_job(device_queue, slot, i >= device_queue->count, slots)
                                    : NULL;
        if (!found)
            continue;
        *job = *found;
        device_queue->waiting--;
        for (int s = 0; s < job->trial->width; s++)
            device_queue->slots[slots[s]].busy = true;
        return true;
    }
    return false;
}

bool device_queue_next_hopeless(DeviceQueue *device_queue, Job *job)
{
    int widest = device_queue_widest(device_queue);
    for (GList *link = device_queue->wide.head; link; link = link->next) {
        *job = *(Job *)link->data;
        const Home *home = home_of(device_queue, job);
        int room = home && home->model && count_live(device_queue, home->model)
                       ? count_live(device_queue, home->model)
                       : widest;
        if (job->trial->width > room) {
            g_free(link->data);
            g_queue_delete_link(&device_queue->wide, link);
            device_queue->waiting--;
            return true;
        }
    }
    return false;
}

void device_queue_set_busy(DeviceQueue *device_queue, int slot, bool busy)
{
    device_queue->slots[slot].busy = busy;
}

void device_queue_retire(DeviceQueue *device_queue, int slot)
{
    device_queue->slots[slot].retired = true;
    device_queue->live--;
    GHashTableIter next;
    g_hash_table_iter_init(&next, device_queue->homes);
    for (Home *home; g_hash_table_iter_next(&next, (void **)&home, NULL);) {
        if (home->owner == slot)
            home->owner = -1;
    }
    for (Job *job; (job = g_queue_pop_tail(&device_queue->slots[slot].jobs));)
        g_queue_push_head(&device_queue->unowned, job);
}

int device_queue_live_slots(const DeviceQueue *device_queue)
{
    return device_queue->live;
}
