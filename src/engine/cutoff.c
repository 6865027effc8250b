#include "engine/cutoff.h"

#include <math.h>

#include "racing/race.h"
#include "results/objective.h"

/* A launch is far behind once it has taken this many times the leader's longest. The first
 * execution of a program may also fill caches, so it is given more. */
static const double kernel_factor = 5, program_factor = 10;
/* This is added, so that a stall of the machine or a driver's first use of a kernel ends no race.
 */
static const double kernel_grace_ms = 500, program_grace_ms = 1000;
/* A timeout that is under this many times the cutoff comes soon enough, and tells more. */
static const double least_saving = 4;

double cutoff_ms(const Trial *trial, const Trial *leader)
{
    const Plan *plan = trial->plan;
    const Spec *spec = plan->spec;
    RaceSettings settings = race_complete_settings(spec->tuning->race);
    /* How long a program runs says nothing of the time that it reports. */
    bool is_timed_here = spec->kernel || spec->measure.from == MEASURE_WALL;
    /* The leader may break a constraint, and a launch that is cut off shows no metric. */
    if (!is_timed_here || spec->tuning->constraints || settings.fixed || !isfinite(settings.cutoff))
        return 0;
    double factor = fmax(spec->kernel ? kernel_factor : program_factor, settings.cutoff);
    double ms = factor * leader->longest_ms + (spec->kernel ? kernel_grace_ms : program_grace_ms);
    bool is_behind = objective_cost(spec, trial->point, ms, NULL) >
                     factor * objective_cost(spec, leader->point, leader->longest_ms, NULL);
    bool saves = !(plan->timeout > 0) || least_saving * ms < 1e3 * plan->timeout;
    return is_behind && saves ? ms : 0;
}
