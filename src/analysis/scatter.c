#include "analysis/scatter.h"

#include <math.h>

/* Fewer points show no pattern. */
enum { POINTS_TO_SEE_SCATTER = 4 };
/* The drifts that a restless machine may have, held to be equally likely. */
static const double restless_drifts[] = {0.04, 0.08, 0.16, 0.32};
/* Half of all real changes are taken to be larger than this. */
static const double usual_change = 0.5;
/* The chance that a point has really changed even though the machine is restless. */
static const double changed_anyway = 0.05;

static double chance_density(double change, double variance)
{
    return exp(-change * change / (2 * variance)) / sqrt(2 * G_PI * variance);
}

/* Cauchy's, since a real change may have any size. */
static double real_density(double change)
{
    return usual_change / (G_PI * (usual_change * usual_change + change * change));
}

/* The log likelihood of the moves, if this share of the points has really changed. */
static double likelihood(const Move *moves, size_t count, double drift, double changed)
{
    double sum = 0;
    for (const Move *move = moves; move < moves + count; move++)
        sum += log((1 - changed) * chance_density(move->change, move->variance + drift * drift) +
                   changed * real_density(move->change));
    return sum;
}

/* Points that stayed where they were speak for a steady machine. */
static bool is_restless(const Move *moves, size_t count)
{
    double steady =
        MAX(likelihood(moves, count, 0, changed_anyway), likelihood(moves, count, 0, 0.5));
    double odds = 0;
    size_t drifts = G_N_ELEMENTS(restless_drifts);
    for (size_t i = 0; i < drifts; i++)
        odds += exp(likelihood(moves, count, restless_drifts[i], changed_anyway) - steady);
    return odds > (double)drifts;
}

Noise scatter_drift(const Move *moves, size_t count, double least)
{
    bool up = false, down = false;
    double squares = 0;
    for (const Move *move = moves; move < moves + count; move++) {
        up |= move->change > least;
        down |= move->change < -least;
        squares += pow(MIN(fabs(move->change), usual_change), 2);
    }
    if (count < POINTS_TO_SEE_SCATTER || !up || !down || !is_restless(moves, count))
        return (Noise){0};
    return (Noise){squares / (double)count, (double)count};
}

/* The machine needs no more proof, so this has freedom to spare. Its bound lets a point that takes
 * twice as long stand out. */
Noise scatter_about(const Move *moves, size_t count, double common)
{
    static const double most_drift = 0.23, freedom = 100;
    if (count < POINTS_TO_SEE_SCATTER)
        return (Noise){0};
    double squares = 0;
    for (const Move *move = moves; move < moves + count; move++)
        squares += pow(MIN(fabs(move->change - common), usual_change), 2);
    return (Noise){MIN(squares / (double)(count - 1), most_drift * most_drift), freedom};
}
