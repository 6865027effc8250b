#include "engine/turns.h"

static const double turn_seconds = 3;

bool turns_allow_builds(Turns *turns, const Load *load, double now)
{
    if (load->jobs_running || !load->builds_waiting) {
        turns->build_until = 0;
        return false;
    }
    if (!load->jobs_waiting && !load->builds_running)
        turns->build_until = now + (turns->turns++ ? turn_seconds : 0);
    return !load->jobs_waiting || now < turns->build_until;
}

bool turns_allow_jobs(const Load *load)
{
    return !load->builds_running;
}
