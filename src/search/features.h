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

/* A feature is a tuned parameter, or the product of two. A product has no name and no values. */
typedef struct {
    int factors[2]; /* the indices of a product's two features */
    const char *name;
    Value *values; /* sorted */
    int count;
    int levels; /* how many there are, with level 0 */
    float distances[MOST_LEVELS][MOST_LEVELS][DISTANCE_KINDS]; /* between each two levels */
    bool non_power[MOST_LEVELS]; /* the level is no power of two, while other sizes here are */
} Feature;

typedef struct {
    int params, count; /* the first `params` are parameters, and the rest products */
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
/* Counts the config's sizes that are not powers of two, where a power of two was on offer. */
int features_count_non_powers(const Features *features, const Encoding *encoding);
/* Returns a bit for each feature on which the encodings do not all agree. */
uint64_t features_varying(const Features *features, const Encoding *encodings, int count);
/* Whether at most `most_changes` parameters differ. */
bool features_are_close(const Features *features, const Encoding *a, const Encoding *b,
                        int most_changes);
