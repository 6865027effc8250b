/* Whether a device has been busy for long enough that its times have settled. */
#pragma once

#include <stdbool.h>

typedef struct Warmth Warmth;

/* Times that are flat may still be those of low clocks, so it takes `least_ms` in any case. */
Warmth *warmth_new(double least_ms);
void warmth_free(Warmth *warmth);

/* A time of one and the same config, and the wall time that taking it kept the device. */
void warmth_observe(Warmth *warmth, double ms, double wall_ms);
/* The device has had nothing to do for so long. */
void warmth_idle(Warmth *warmth, double ms);
/* It becomes true within a bounded time and count, settled or not. */
bool warmth_is_enough(const Warmth *warmth);
