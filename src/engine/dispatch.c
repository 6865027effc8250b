#include "engine/dispatch.h"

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

struct Dispatch {
    GQueue unowned, wide; /* of Job */
    GHashTable *homes;    /* a set of Home; empty where there is one slot */
    int waiting, live, count;
    Slot slots[];
};

Dispatch *dispatch_new(const char *const *models, int slots)
{
    Dispatch *dispatch = g_malloc0(sizeof(Dispatch) + slots * sizeof(Slot));
    dispatch->homes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    dispatch->count = dispatch->live = slots;
    for (int i = 0; i < slots; i++)
        dispatch->slots[i].model = models[i];
    return dispatch;
}

void dispatch_free(Dispatch *dispatch)
{
    for (int i = 0; i < dispatch->count; i++)
        g_queue_clear_full(&dispatch->slots[i].jobs, g_free);
    g_queue_clear_full(&dispatch->unowned, g_free);
    g_queue_clear_full(&dispatch->wide, g_free);
    g_hash_table_unref(dispatch->homes);
    g_free(dispatch);
}

void dispatch_expect(Dispatch *dispatch, uint64_t problem)
{
    if (dispatch->count > 1 && !g_hash_table_contains(dispatch->homes, &problem))
        g_hash_table_add(dispatch->homes, g_memdup2(&(Home){problem, -1, NULL}, sizeof(Home)));
}

static Home *home_of(const Dispatch *dispatch, const Job *job)
{
    return g_hash_table_lookup(dispatch->homes, &job->candidate->problem);
}

static int count_live(const Dispatch *dispatch, const char *model)
{
    int count = 0;
    for (int i = 0; i < dispatch->count; i++)
        count += !dispatch->slots[i].retired && dispatch->slots[i].model == model;
    return count;
}

int dispatch_widest(const Dispatch *dispatch)
{
    int widest = 0;
    for (int i = 0; i < dispatch->count; i++)
        widest = MAX(widest, count_live(dispatch, dispatch->slots[i].model));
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
    GList *before = job->candidate->count ? NULL : queue->tail;
    for (int looks = 0; before && looks < 256 &&
                        ((Job *)before->data)->candidate->position > job->candidate->position;
         looks++)
        before = before->prev;
    g_queue_insert_after(queue, before, job);
}

void dispatch_add(Dispatch *dispatch, Job job)
{
    const Home *home = home_of(dispatch, &job);
    GQueue *queue =
        home && home->owner >= 0 ? &dispatch->slots[home->owner].jobs : &dispatch->unowned;
    /* A point stays where it began, but finalists meet on their problem's own slot. */
    int began = job.candidate->slot;
    if (began >= 0 && job.phase != PHASE_FINAL && !dispatch->slots[began].retired &&
        dispatch->count > 1)
        queue = &dispatch->slots[began].jobs;
    enqueue(job.candidate->width > 1 ? &dispatch->wide : queue, g_memdup2(&job, sizeof job));
    dispatch->waiting++;
}

int dispatch_waiting(const Dispatch *dispatch)
{
    return dispatch->waiting;
}

bool dispatch_is_free(const Dispatch *dispatch, int slot)
{
    return !dispatch->slots[slot].busy && !dispatch->slots[slot].retired;
}

static bool suits(const Dispatch *dispatch, const Home *home, int slot)
{
    return !home || !home->model || home->model == dispatch->slots[slot].model ||
           !count_live(dispatch, home->model);
}

static void settle(Dispatch *dispatch, Home *home, int slot, bool owns)
{
    if (home)
        *home = (Home){home->problem, owns ? slot : home->owner, dispatch->slots[slot].model};
}

/* On the way, jobs whose problem has found an owner go to it. */
static Job *claim(Dispatch *dispatch, int slot)
{
    for (GList *link = dispatch->unowned.head, *next; link; link = next) {
        next = link->next;
        Job *job = link->data;
        Home *home = home_of(dispatch, job);
        bool is_others = home && home->owner >= 0 && home->owner != slot;
        if (!is_others && !suits(dispatch, home, slot))
            continue;
        g_queue_delete_link(&dispatch->unowned, link);
        if (!is_others) {
            settle(dispatch, home, slot, true);
            return job;
        }
        g_queue_push_tail(&dispatch->slots[home->owner].jobs, job);
    }
    return NULL;
}

/* A point that has begun stays where it is, so that all its samples are of one device. */
static Job *steal(Dispatch *dispatch, int slot)
{
    GQueue *longest = NULL;
    if ((int)g_hash_table_size(dispatch->homes) >= dispatch->live)
        return NULL;
    for (Slot *other = dispatch->slots; other < dispatch->slots + dispatch->count; other++) {
        const Job *first = g_queue_peek_head(&other->jobs);
        if (first && first->candidate->slot < 0 && first->phase != PHASE_FINAL &&
            other->model == dispatch->slots[slot].model &&
            (!longest || other->jobs.length > longest->length))
            longest = &other->jobs;
    }
    return longest ? g_queue_pop_head(longest) : NULL;
}

static bool gather(const Dispatch *dispatch, const Job *job, int first, int *slots)
{
    int found = 0;
    for (int i = first; i < dispatch->count && found < job->candidate->width; i++) {
        if (dispatch_is_free(dispatch, i) &&
            dispatch->slots[i].model == dispatch->slots[first].model)
            slots[found++] = i;
    }
    return found == job->candidate->width;
}

/* One of the first few, so that narrower ones can fill the gaps. */
static Job *place_wide(Dispatch *dispatch, int slot, int *slots)
{
    GList *link = dispatch->wide.head;
    for (int looks = 0; link && looks < 64; looks++, link = link->next) {
        Job *job = link->data;
        if (suits(dispatch, home_of(dispatch, job), slot) && gather(dispatch, job, slot, slots)) {
            settle(dispatch, home_of(dispatch, job), slot, false);
            g_queue_delete_link(&dispatch->wide, link);
            return job;
        }
    }
    return NULL;
}

static Job *find_job(Dispatch *dispatch, int slot, bool may_steal, int *slots)
{
    Job *job = place_wide(dispatch, slot, slots);
    if (job)
        return job;
    slots[0] = slot;
    if (may_steal)
        return steal(dispatch, slot);
    job = g_queue_pop_head(&dispatch->slots[slot].jobs);
    return job ? job : claim(dispatch, slot);
}

bool dispatch_next(Dispatch *dispatch, Job *job, int *slots)
{
    for (int i = 0; dispatch->waiting && i < 2 * dispatch->count; i++) {
        int slot = i % dispatch->count;
        g_autofree Job *found = dispatch_is_free(dispatch, slot)
                                    ? find_job(dispatch, slot, i >= dispatch->count, slots)
                                    : NULL;
        if (!found)
            continue;
        *job = *found;
        dispatch->waiting--;
        for (int s = 0; s < job->candidate->width; s++)
            dispatch->slots[slots[s]].busy = true;
        return true;
    }
    return false;
}

bool dispatch_next_hopeless(Dispatch *dispatch, Job *job)
{
    int widest = dispatch_widest(dispatch);
    for (GList *link = dispatch->wide.head; link; link = link->next) {
        *job = *(Job *)link->data;
        const Home *home = home_of(dispatch, job);
        int room = home && home->model && count_live(dispatch, home->model)
                       ? count_live(dispatch, home->model)
                       : widest;
        if (job->candidate->width > room) {
            g_free(link->data);
            g_queue_delete_link(&dispatch->wide, link);
            dispatch->waiting--;
            return true;
        }
    }
    return false;
}

void dispatch_set_busy(Dispatch *dispatch, int slot, bool busy)
{
    dispatch->slots[slot].busy = busy;
}

void dispatch_retire(Dispatch *dispatch, int slot)
{
    dispatch->slots[slot].retired = true;
    dispatch->live--;
    GHashTableIter next;
    g_hash_table_iter_init(&next, dispatch->homes);
    for (Home *home; g_hash_table_iter_next(&next, (void **)&home, NULL);) {
        if (home->owner == slot)
            home->owner = -1;
    }
    for (Job *job; (job = g_queue_pop_tail(&dispatch->slots[slot].jobs));)
        g_queue_push_head(&dispatch->unowned, job);
}

int dispatch_live_slots(const Dispatch *dispatch)
{
    return dispatch->live;
}
