#include "search/warmth.h"

#include <glib.h>
#include <math.h>

/* Times have settled once the last few are not falling by more than this share. */
static const double tolerance = 0.03;
enum { WINDOW = 3, MOST_STEPS = 12 };
/* It gives up after this long, in ms. */
static const double patience = 3000;
/* An idle device has lowered its clocks after this long, in ms. */
static const double cooling = 2000;

struct Warmth {
    double least_ms, spent_ms;
    double recent[WINDOW]; /* a ring */
    int steps, steps_since_least;
    bool again; /* its times have settled once, so it only has its clocks to raise */
};

Warmth *warmth_new(double least_ms)
{
    Warmth *warmth = g_new0(Warmth, 1);
    warmth->least_ms = least_ms;
    return warmth;
}

void warmth_free(Warmth *warmth)
{
    g_free(warmth);
}

void warmth_observe(Warmth *warmth, double ms, double wall_ms)
{
    warmth->recent[warmth->steps++ % WINDOW] = ms;
    /* The first step also loads the kernel and checks it, and only its run warms. */
    bool loads = warmth->steps == 1 && wall_ms <= patience;
    warmth->spent_ms += loads ? fmin(ms, wall_ms) : wall_ms;
    warmth->steps_since_least += warmth->spent_ms >= warmth->least_ms;
}

void warmth_idle(Warmth *warmth, double ms)
{
    if (ms >= cooling && warmth_is_enough(warmth))
        *warmth = (Warmth){.least_ms = warmth->least_ms, .again = true};
}

bool warmth_is_enough(const Warmth *warmth)
{
    if (warmth->again)
        return warmth->steps_since_least > 0;
    if (warmth->spent_ms > patience || warmth->steps_since_least >= MOST_STEPS)
        return true;
    if (warmth->steps < WINDOW || !warmth->steps_since_least)
        return false;
    double oldest = warmth->recent[warmth->steps % WINDOW], least = oldest;
    for (int i = 0; i < WINDOW; i++)
        least = fmin(least, warmth->recent[i]);
    return !(least < oldest * (1 - tolerance));
}
