#include "engine/device_queue.h"

typedef struct {
    const char *model;
    bool busy, retired;
    GQueue jobs; /* of Job: those of its problems */
} Slot;

/* Where a problem is measured. */
typedef struct {
    uint64_t problem;
    int owner;         /* a slot, or -1 */
    const char *model; /* NULL until it has had an owner */
} Placement;

struct DeviceQueue {
    GQueue unowned, wide;   /* of Job */
    GHashTable *placements; /* a set of Placement; empty where there is one slot */
    int waiting, live, count;
    Slot slots[];
};

DeviceQueue *device_queue_new(const char *const *models, int slots)
{
    DeviceQueue *self = g_malloc0(sizeof(DeviceQueue) + slots * sizeof(Slot));
    self->placements = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    self->count = self->live = slots;
    for (int i = 0; i < slots; i++)
        self->slots[i].model = models[i];
    return self;
}

void device_queue_free(DeviceQueue *self)
{
    for (int i = 0; i < self->count; i++)
        g_queue_clear_full(&self->slots[i].jobs, g_free);
    g_queue_clear_full(&self->unowned, g_free);
    g_queue_clear_full(&self->wide, g_free);
    g_hash_table_unref(self->placements);
    g_free(self);
}

void device_queue_expect(DeviceQueue *self, uint64_t problem)
{
    if (self->count > 1 && !g_hash_table_contains(self->placements, &problem))
        g_hash_table_add(self->placements,
                         g_memdup2(&(Placement){problem, -1, NULL}, sizeof(Placement)));
}

static Placement *placement_of(const DeviceQueue *self, const Job *job)
{
    return g_hash_table_lookup(self->placements, &job->trial->problem);
}

static int count_live(const DeviceQueue *self, const char *model)
{
    int count = 0;
    for (int i = 0; i < self->count; i++)
        count += !self->slots[i].retired && self->slots[i].model == model;
    return count;
}

int device_queue_widest(const DeviceQueue *self)
{
    int widest = 0;
    for (int i = 0; i < self->count; i++)
        widest = MAX(widest, count_live(self, self->slots[i].model));
    return widest;
}

/* A race sets its own order. Otherwise a trial that has begun goes first. The others wait in mesh
 * order, whichever build was done first, as far as a look at the last 256 jobs can tell. */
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

void device_queue_add(DeviceQueue *self, Job job)
{
    const Placement *placement = placement_of(self, &job);
    GQueue *queue =
        placement && placement->owner >= 0 ? &self->slots[placement->owner].jobs : &self->unowned;
    /* A point stays where it began, but finalists meet on their problem's own slot. */
    int began = job.trial->slot;
    if (began >= 0 && job.phase != PHASE_FINAL && !self->slots[began].retired && self->count > 1)
        queue = &self->slots[began].jobs;
    enqueue(job.trial->width > 1 ? &self->wide : queue, g_memdup2(&job, sizeof job));
    self->waiting++;
}

int device_queue_waiting(const DeviceQueue *self)
{
    return self->waiting;
}

bool device_queue_is_free(const DeviceQueue *self, int slot)
{
    return !self->slots[slot].busy && !self->slots[slot].retired;
}

static bool suits(const DeviceQueue *self, const Placement *placement, int slot)
{
    return !placement || !placement->model || placement->model == self->slots[slot].model ||
           !count_live(self, placement->model);
}

static void assign(DeviceQueue *self, Placement *placement, int slot, bool owns)
{
    if (placement)
        *placement = (Placement){placement->problem, owns ? slot : placement->owner,
                                 self->slots[slot].model};
}

/* Gives the slot the first job of a problem that has no other owner. Jobs that it passes move to
 * their owners. */
static Job *claim(DeviceQueue *self, int slot)
{
    for (GList *link = self->unowned.head, *next; link; link = next) {
        next = link->next;
        Job *job = link->data;
        Placement *placement = placement_of(self, job);
        bool is_others = placement && placement->owner >= 0 && placement->owner != slot;
        if (!is_others && !suits(self, placement, slot))
            continue;
        g_queue_delete_link(&self->unowned, link);
        if (!is_others) {
            assign(self, placement, slot, true);
            return job;
        }
        g_queue_push_tail(&self->slots[placement->owner].jobs, job);
    }
    return NULL;
}

/* Takes a job from the longest queue of a slot with the same model. A point that has begun stays
 * where it is, so that all its samples are of one device. */
static Job *steal(DeviceQueue *self, int slot)
{
    GQueue *longest = NULL;
    if ((int)g_hash_table_size(self->placements) >= self->live)
        return NULL;
    for (Slot *other = self->slots; other < self->slots + self->count; other++) {
        const Job *first = g_queue_peek_head(&other->jobs);
        if (first && first->trial->slot < 0 && first->phase != PHASE_FINAL &&
            other->model == self->slots[slot].model &&
            (!longest || other->jobs.length > longest->length))
            longest = &other->jobs;
    }
    return longest ? g_queue_pop_head(longest) : NULL;
}

static bool find_free_slots(const DeviceQueue *self, const Job *job, int first, int *slots)
{
    int found = 0;
    for (int i = first; i < self->count && found < job->trial->width; i++) {
        if (device_queue_is_free(self, i) && self->slots[i].model == self->slots[first].model)
            slots[found++] = i;
    }
    return found == job->trial->width;
}

/* Takes any of the first few jobs that fits, so that narrower jobs can fill the gaps. */
static Job *place_wide(DeviceQueue *self, int slot, int *slots)
{
    GList *link = self->wide.head;
    for (int looks = 0; link && looks < 64; looks++, link = link->next) {
        Job *job = link->data;
        if (suits(self, placement_of(self, job), slot) && find_free_slots(self, job, slot, slots)) {
            assign(self, placement_of(self, job), slot, false);
            g_queue_delete_link(&self->wide, link);
            return job;
        }
    }
    return NULL;
}

static Job *find_job(DeviceQueue *self, int slot, bool may_steal, int *slots)
{
    Job *job = place_wide(self, slot, slots);
    if (job)
        return job;
    slots[0] = slot;
    if (may_steal)
        return steal(self, slot);
    job = g_queue_pop_head(&self->slots[slot].jobs);
    return job ? job : claim(self, slot);
}

bool device_queue_next(DeviceQueue *self, Job *job, int *slots)
{
    for (int i = 0; self->waiting && i < 2 * self->count; i++) {
        int slot = i % self->count;
        g_autofree Job *found =
            device_queue_is_free(self, slot) ? find_job(self, slot, i >= self->count, slots) : NULL;
        if (!found)
            continue;
        *job = *found;
        self->waiting--;
        for (int s = 0; s < job->trial->width; s++)
            self->slots[slots[s]].busy = true;
        return true;
    }
    return false;
}

bool device_queue_next_unplaceable(DeviceQueue *self, Job *job)
{
    int widest = device_queue_widest(self);
    for (GList *link = self->wide.head; link; link = link->next) {
        *job = *(Job *)link->data;
        const Placement *placement = placement_of(self, job);
        int room = placement && placement->model && count_live(self, placement->model)
                       ? count_live(self, placement->model)
                       : widest;
        if (job->trial->width > room) {
            g_free(link->data);
            g_queue_delete_link(&self->wide, link);
            self->waiting--;
            return true;
        }
    }
    return false;
}

void device_queue_set_busy(DeviceQueue *self, int slot, bool busy)
{
    self->slots[slot].busy = busy;
}

void device_queue_retire(DeviceQueue *self, int slot)
{
    self->slots[slot].retired = true;
    self->live--;
    GHashTableIter next;
    g_hash_table_iter_init(&next, self->placements);
    for (Placement *placement; g_hash_table_iter_next(&next, (void **)&placement, NULL);) {
        if (placement->owner == slot)
            placement->owner = -1;
    }
    for (Job *job; (job = g_queue_pop_tail(&self->slots[slot].jobs));)
        g_queue_push_head(&self->unowned, job);
}

int device_queue_live_slots(const DeviceQueue *self)
{
    return self->live;
}
