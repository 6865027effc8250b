#include "engine/device_health.h"

/* After this many failures in a row, the device is the more likely cause. */
enum { SUSPICIOUS_STREAK = 3 };

typedef struct {
    GQueue suspects; /* of Trial */
    bool hung;
    guint streak_limit; /* So many suspects call for a probe. It doubles with each that passes. */
    Trial *probe;
} SlotHealth;

struct DeviceHealth {
    int count;
    SlotHealth slots[];
};

DeviceHealth *device_health_new(int slots)
{
    DeviceHealth *health = g_malloc0(sizeof(DeviceHealth) + slots * sizeof(SlotHealth));
    health->count = slots;
    for (int i = 0; i < slots; i++)
        health->slots[i].streak_limit = SUSPICIOUS_STREAK;
    return health;
}

void device_health_free(DeviceHealth *health)
{
    for (int i = 0; i < health->count; i++) {
        g_queue_clear(&health->slots[i].suspects);
        g_clear_pointer(&health->slots[i].probe, trial_free);
    }
    g_free(health);
}

/* Each slot has a copy, with a folder of its own, so that probes may run side by side. */
static void make_probes(DeviceHealth *health, const Trial *good)
{
    for (int i = 0; i < health->count; i++) {
        Trial *probe = trial_new(good->plan, good->point, good->ref, good->position);
        trial_set_state(probe, TRIAL_READY);
        probe->build = good->build;
        probe->dir = g_strdup_printf("%s/probe_%d", good->dir, i);
        health->slots[i].probe = probe;
    }
}

void device_health_note_success(DeviceHealth *health, int slot, const Trial *trial)
{
    SlotHealth *record = &health->slots[slot];
    bool probed = trial == record->probe;
    record->streak_limit = probed ? MIN(record->streak_limit * 2, 64) : SUSPICIOUS_STREAK;
    if (health->count > 1 && !record->probe && trial->width == 1)
        make_probes(health, trial);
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

HealthAdvice device_health_advise(const DeviceHealth *health, int slot, bool is_idle)
{
    const SlotHealth *record = &health->slots[slot];
    if (!record->suspects.length)
        return HEALTH_WAIT;
    bool doubtful = record->hung || record->suspects.length >= record->streak_limit || is_idle;
    if (doubtful && record->probe)
        return HEALTH_PROBE;
    return is_idle ? HEALTH_CONFIRM : HEALTH_WAIT;
}

Trial *device_health_probe(const DeviceHealth *health, int slot)
{
    return health->slots[slot].probe;
}
