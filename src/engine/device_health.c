#include "engine/device_health.h"

/* So many failures in a row are more likely the device's doing. */
enum { SUSPICIOUS_STREAK = 3 };

typedef struct {
    GQueue suspects; /* of Trial */
    bool hung;
    guint patience; /* the streak that calls for a probe; it doubles with each that passes */
    Trial *canary;
} Record;

struct DeviceHealth {
    int count;
    Record slots[];
};

DeviceHealth *device_health_new(int slots)
{
    DeviceHealth *health = g_malloc0(sizeof(DeviceHealth) + slots * sizeof(Record));
    health->count = slots;
    for (int i = 0; i < slots; i++)
        health->slots[i].patience = SUSPICIOUS_STREAK;
    return health;
}

void device_health_free(DeviceHealth *health)
{
    for (int i = 0; i < health->count; i++) {
        g_queue_clear(&health->slots[i].suspects);
        g_clear_pointer(&health->slots[i].canary, trial_free);
    }
    g_free(health);
}

/* Each slot has a copy, with a folder of its own, so that probes may run side by side. */
static void adopt_canary(DeviceHealth *health, const Trial *good)
{
    for (int i = 0; i < health->count; i++) {
        Trial *canary = trial_new(good->point, good->ref, good->position);
        canary->build = good->build;
        canary->dir = g_strdup_printf("%s/probe_%d", good->dir, i);
        health->slots[i].canary = canary;
    }
}

void device_health_note_success(DeviceHealth *health, int slot, const Trial *trial)
{
    Record *record = &health->slots[slot];
    bool probed = trial == record->canary;
    record->patience = probed ? MIN(record->patience * 2, 64) : SUSPICIOUS_STREAK;
    if (health->count > 1 && !record->canary && trial->width == 1)
        adopt_canary(health, trial);
}

void device_health_suspect(DeviceHealth *health, int slot, Trial *trial)
{
    g_queue_push_tail(&health->slots[slot].suspects, trial);
    health->slots[slot].hung |= trial->status == STATUS_TIMEOUT;
}

Trial *device_health_take_suspect(DeviceHealth *health, int slot)
{
    health->slots[slot].hung = false;
    return g_queue_pop_head(&health->slots[slot].suspects);
}

HealthAdvice device_health_advise(const DeviceHealth *health, int slot, bool last_call)
{
    const Record *record = &health->slots[slot];
    if (!record->suspects.length)
        return HEALTH_WAIT;
    bool doubtful = record->hung || record->suspects.length >= record->patience || last_call;
    if (doubtful && record->canary)
        return HEALTH_PROBE;
    return last_call ? HEALTH_BLAME : HEALTH_WAIT;
}

Trial *device_health_canary(const DeviceHealth *health, int slot)
{
    return health->slots[slot].canary;
}
