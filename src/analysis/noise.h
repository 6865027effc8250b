/* Estimates from a result's samples how far its time can be trusted. Everything is in log time,
 * where a deviation of 0.01 is 1%. */
#pragma once

#include "results/table.h"

/* Fewer samples than this say nothing about noise. */
enum { NOISE_MIN_SAMPLES = 2 };

typedef struct {
    double variance;
    double freedom; /* its degrees of freedom; 0 if nothing is known */
} Noise;

/* Positive values, in the order in which they were measured. It borrows them. */
typedef struct {
    const double *values;
    size_t count;
} Series;

static inline Series noise_samples(const Table *table, size_t row)
{
    return (Series){table_samples(table, row), table_row(table, row)->sample_count};
}

/* Returns the noise of a single sample. A spike barely moves the median, so it counts for little
 * here. */
Noise noise_of_values(Series samples);
/* Does the same for a row's times. */
Noise noise_of_samples(const Table *table, size_t row);
/* Whether the level of the samples shifted as they were taken, beyond what their noise explains. */
bool noise_has_level_shift(Series samples);
/* Returns what is typical among several results of noise_of_samples. */
Noise noise_typical(const Noise *noises, size_t count);
/* Returns the noise of the median of a row's samples, whose noise is `own`. A few samples may
 * agree by luck, so no row is taken to be quieter than `typical`. */
Noise noise_of_median(Noise own, Noise typical);
/* Returns the noise of the sum or the difference of two independent values. */
Noise noise_add(Noise a, Noise b);

/* A one-tailed confidence level. It caches Student's t by whole degrees of freedom. Initialise
 * it as {.tail = ...}. */
typedef struct {
    double tail;
    double critical[128];
} ConfidenceLevel;

/* Returns the half-width of the confidence interval: the error that is exceeded, in one
 * direction, with the chance `tail`. */
double noise_margin(Noise noise, ConfidenceLevel *level);
