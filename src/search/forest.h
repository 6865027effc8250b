/* Predicts a matrix of scores, by config and problem, from some of its cells. The model is an
 * ensemble of extremely randomised trees over the features of both. */
#pragma once

#include "search/features.h"

/* The problems, or the configs. */
typedef struct {
    const Encoding *encodings;
    int count, features;
} ForestAxis;

typedef struct {
    int problem, config;
    float score;
} ForestSample;

typedef struct {
    float mean, deviation; /* over the trees */
} ForestPrediction;

/* Returns a prediction for each cell, by config and then by problem, for the caller to free. It
 * reorders `samples`, of which there is at least one. */
ForestPrediction *forest_predict(ForestAxis problems, ForestAxis configs, ForestSample *samples,
                                 int count, uint64_t seed);
