/* How far a result's time can be trusted, going by its samples. All is in log time, where a
 * deviation of 0.01 is 1%. */
#pragma once

#include "results/table.h"

/* Fewer say nothing about noise. */
enum { NOISE_MIN_SAMPLES = 2 };

typedef struct {
    double variance;
    double freedom; /* its degrees of freedom; 0 if nothing is known */
} Noise;

/* Of one of the row's samples. A spike barely moves the median, so it counts for little here. */
Noise noise_of_samples(const Table *table, size_t row);
/* Whether the level of the row's samples shifted as they were taken, beyond what their noise
 * explains. */
bool noise_wanders(const Table *table, size_t row);
/* What is usual among several results of noise_of_samples. */
Noise noise_typical(const Noise *noises, size_t count);
/* Of the median of a row's samples, whose noise is `own`. A few samples may agree by luck, so no
 * row is taken to be quieter than is `typical`. */
Noise noise_of_median(Noise own, Noise typical);
/* Of the sum or the difference of two independent values. */
Noise noise_add(Noise a, Noise b);

/* Student's t for one tail, remembered by whole degrees of freedom. Start it as {.tail = ...}. */
typedef struct {
    double tail;
    double critical[128];
} NoiseLevel;

/* The error that is exceeded, in one direction, with the level's chance. */
double noise_margin(Noise noise, NoiseLevel *level);
