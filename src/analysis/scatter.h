/* On a busy machine the samples of one execution may agree while executions differ widely. That
 * shows only in how the points move between two runs. */
#pragma once

#include "analysis/noise.h"

typedef struct {
    double change;   /* the log of a point's ratio */
    double variance; /* what a steady machine would give it; above 0 */
} Move;

/* The drift, if the points went both ways by more than `least`, and a restless machine explains
 * that better than changes to some of them do. Otherwise zero. */
Noise scatter_drift(const Move *moves, size_t count, double least);
/* The drift of a machine that is known to be restless: all the scatter about the common change. */
Noise scatter_about(const Move *moves, size_t count, double common);
