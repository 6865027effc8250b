/* Encodes configs as small integers for the Gaussian process, and gives the distances between
 * them. */
#pragma once

#include "mesh/mesh.h"

/* Parameters beyond MOST_FEATURES are searched at random. Values beyond MOST_LEVELS share a
 * level with their neighbours. */
enum { MOST_FEATURES = 64, MOST_LEVELS = 65 };

/* The ways in which two levels of a feature can differ. Each distance is about 0 to 1. */
enum {
    DISTANCE_ORDINAL,      /* how far apart they are in sorted order */
    DISTANCE_CATEGORICAL,  /* whether they differ at all */
    DISTANCE_POWER_OF_TWO, /* whether only one of them is a power of two */
    DISTANCE_KINDS,
};

/* A config's level on each feature: the position of its value in sorted order, from 1, or 0 if
 * the config lacks the parameter. */
typedef struct {
    uint8_t levels[MOST_FEATURES];
} Encoding;

/* A feature is a tuned parameter, the product of two, or one aspect of a parameter that is an
 * order, such as "ikj". Only a parameter has a name and values. */
typedef struct {
    int factors[2]; /* the indices of a product's two features, or first that of an order */
    uint8_t *levels_of_orders; /* of an aspect: its level for each value of the order */
    const char *name;
    Value *values; /* sorted */
    int count;
    int levels; /* how many there are, with level 0 */
    float distances[MOST_LEVELS][MOST_LEVELS][DISTANCE_KINDS]; /* between each two levels */
    bool non_power[MOST_LEVELS]; /* the level is no power of two, while other sizes here are */
    bool is_wide_size;           /* it is a size with five values or more */
    float
        extremity[MOST_LEVELS]; /* 0.6 at the ends of a range of numbers, and -0.4 in its middle */
} Feature;

typedef struct {
    int params, count; /* the first `params` are parameters */
    Feature *all[MOST_FEATURES];
} Features;

Features *features_new(const Mesh *mesh, const Split *split);
void features_free(Features *features);

/* Returns the value's index in `feature->values`, or -1. */
int features_index_of(const Feature *feature, Value value);
/* Returns a copy of `point` in which each feature has the value of `source`, or the nearest
 * number that the feature offers. */
Point *features_adopt_values(const Features *features, const Point *point, const Point *source);
Encoding features_encode(const Features *features, const Point *point);
/* Returns a bit for each feature on which the encodings do not all agree. */
uint64_t features_varying(const Features *features, const Encoding *encodings, int count);
/* Counts the parameters that differ. */
int features_count_changes(const Features *features, const Encoding *a, const Encoding *b);
