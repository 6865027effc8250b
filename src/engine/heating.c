#include "engine/heating.h"

#include "base/stats.h"
#include "base/units.h"
#include "search/warmth.h"

/* Clocks take about this long to rise, in ms. */
static const double gpu_ramp = 250, cpu_ramp = 75;

struct Heating {
    int count;
    bool cools; /* builds keep a CPU warm, and a program lets its device idle at every start */
    struct {
        Warmth *warmth;
        double idle_since;
        Job held; /* it has no candidate if there is none */
    } slots[];
};

Heating *heating_new(const Plan *plan)
{
    int count = (int)plan->devices->len;
    Heating *heating = g_malloc0(sizeof(Heating) + count * sizeof heating->slots[0]);
    heating->count = count;
    heating->cools = plan->spec->kernel && !plan_device(plan, 0)->is_cpu;
    for (int slot = 0; slot < count; slot++)
        heating->slots[slot].warmth =
            warmth_new(plan_device(plan, slot)->is_cpu ? cpu_ramp : gpu_ramp);
    return heating;
}

void heating_free(Heating *heating)
{
    for (int slot = 0; slot < heating->count; slot++)
        warmth_free(heating->slots[slot].warmth);
    g_free(heating);
}

void heating_note_idle(Heating *heating, int slot)
{
    heating->slots[slot].idle_since = clock_now();
}

void heating_consider(Heating *heating, int slot, Job *job)
{
    if (heating->cools)
        warmth_idle(heating->slots[slot].warmth,
                    1e3 * (clock_now() - heating->slots[slot].idle_since));
    job->heats = job->in_race && job->candidate->width == 1 &&
                 !warmth_is_enough(heating->slots[slot].warmth);
}

void heating_observe(Heating *heating, int slot, Job job, const Attempt *attempt)
{
    const GArray *samples = ((Reading *)attempt->readings->pdata[0])->samples;
    double ms = stats_median((const double *)samples->data, samples->len);
    warmth_observe(heating->slots[slot].warmth, ms, attempt->wall_ms);
    heating->slots[slot].held = job;
}

int heating_waiting(const Heating *heating)
{
    int waiting = 0;
    for (int slot = 0; slot < heating->count; slot++)
        waiting += heating->slots[slot].held.candidate != NULL;
    return waiting;
}

bool heating_take_job(Heating *heating, Job *job, int *slot)
{
    for (*slot = 0; *slot < heating->count; ++*slot) {
        *job = heating->slots[*slot].held;
        heating->slots[*slot].held.candidate = NULL;
        if (job->candidate)
            return true;
    }
    return false;
}
