#include "engine/health.h"

/* So many failures in a row are more likely the device's doing. */
enum { SUSPICIOUS_STREAK = 3 };

typedef struct {
    GQueue suspects; /* of Candidate */
    bool hung;
    guint patience; /* the streak that calls for a probe; it doubles with each that passes */
    Candidate *canary;
} Record;

struct Health {
    int count;
    Record slots[];
};

Health *health_new(int slots)
{
    Health *health = g_malloc0(sizeof(Health) + slots * sizeof(Record));
    health->count = slots;
    for (int i = 0; i < slots; i++)
        health->slots[i].patience = SUSPICIOUS_STREAK;
    return health;
}

void health_free(Health *health)
{
    for (int i = 0; i < health->count; i++) {
        g_queue_clear(&health->slots[i].suspects);
        g_clear_pointer(&health->slots[i].canary, candidate_free);
    }
    g_free(health);
}

/* Each slot has a copy, with a folder of its own, so that probes may run side by side. */
static void adopt_canary(Health *health, const Candidate *good)
{
    for (int i = 0; i < health->count; i++) {
        Candidate *canary = candidate_new(good->point, good->ref, good->position);
        canary->build = good->build;
        canary->dir = g_strdup_printf("%s/probe_%d", good->dir, i);
        health->slots[i].canary = canary;
    }
}

void health_note_success(Health *health, int slot, const Candidate *candidate)
{
    Record *record = &health->slots[slot];
    bool probed = candidate == record->canary;
    record->patience = probed ? MIN(record->patience * 2, 64) : SUSPICIOUS_STREAK;
    if (health->count > 1 && !record->canary && candidate->width == 1)
        adopt_canary(health, candidate);
}

void health_suspect(Health *health, int slot, Candidate *candidate)
{
    g_queue_push_tail(&health->slots[slot].suspects, candidate);
    health->slots[slot].hung |= candidate->status == STATUS_TIMEOUT;
}

Candidate *health_take_suspect(Health *health, int slot)
{
    health->slots[slot].hung = false;
    return g_queue_pop_head(&health->slots[slot].suspects);
}

HealthAdvice health_advise(const Health *health, int slot, bool last_call)
{
    const Record *record = &health->slots[slot];
    if (!record->suspects.length)
        return HEALTH_WAIT;
    bool doubtful = record->hung || record->suspects.length >= record->patience || last_call;
    if (doubtful && record->canary)
        return HEALTH_PROBE;
    return last_call ? HEALTH_BLAME : HEALTH_WAIT;
}

Candidate *health_canary(const Health *health, int slot)
{
    return health->slots[slot].canary;
}
