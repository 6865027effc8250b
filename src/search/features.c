#include "search/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PRODUCTS = 12 };

static bool is_power_of_two(Value value)
{
    int exponent;
    return frexp(value_as_double(value), &exponent) == 0.5;
}

static bool is_numeric(const Feature *feature)
{
    return value_is_number(feature->values[0]) &&
           value_is_number(feature->values[feature->count - 1]);
}

static bool is_size(const Feature *feature)
{
    return feature->count > 1 && is_numeric(feature) && value_as_double(feature->values[0]) >= 1 &&
           isfinite(value_as_double(feature->values[feature->count - 1]));
}

static bool tells_powers_apart(const Feature *feature)
{
    return is_numeric(feature) && feature->count >= 5 && feature->count < MOST_LEVELS;
}

static void mark_non_powers(Feature *feature)
{
    if (!tells_powers_apart(feature) || !is_size(feature))
        return;
    bool any = false;
    for (int i = 0; i < feature->count; i++)
        any |= is_power_of_two(feature->values[i]);
    for (int i = 0; any && i < feature->count; i++)
        feature->non_power[i + 1] = !is_power_of_two(feature->values[i]);
}

/* An exponent over 1 makes the model smoother. */
static float ordinal_distance(const Feature *feature, int a, int b)
{
    return powf((float)abs(a - b) / (float)(feature->levels - 2), 1.25F);
}

static void measure_distances(Feature *feature, int a, int b, float *distances)
{
    bool ordered = a && b && is_numeric(feature);
    /* Two values are a switch, not the ends of a range. */
    if (ordered)
        distances[DISTANCE_ORDINAL] = feature->count == 2 ? 0.8F : ordinal_distance(feature, a, b);
    if (!ordered || feature->count >= 3)
        distances[DISTANCE_CATEGORICAL] = 1;
    if (ordered && tells_powers_apart(feature) &&
        is_power_of_two(feature->values[a - 1]) != is_power_of_two(feature->values[b - 1]))
        distances[DISTANCE_POWER_OF_TWO] = 1;
}

static Feature *param_feature_new(const char *name, const Value *values, int count)
{
    Feature *feature = g_new0(Feature, 1);
    feature->name = name;
    feature->values = g_memdup2(values, count * sizeof *values);
    feature->count = count;
    feature->levels = MIN(count + 1, MOST_LEVELS);
    qsort(feature->values, count, sizeof *values, value_compare_at);
    for (int a = 0; a < feature->levels; a++) {
        for (int b = 0; b < feature->levels; b++) {
            if (a != b)
                measure_distances(feature, a, b, feature->distances[a][b]);
        }
    }
    mark_non_powers(feature);
    return feature;
}

/* Sizes whose names differ in one character, as BM and BN do, tend to matter by their product:
 * a tile's area, or the threads of a block. */
static bool are_tile_sides(const Feature *a, const Feature *b)
{
    size_t length = strlen(a->name), differences = 0;
    if (length < 2 || length != strlen(b->name) || !is_size(a) || !is_size(b))
        return false;
    for (size_t i = 0; i < length; i++)
        differences += a->name[i] != b->name[i];
    return differences == 1;
}

static Feature *product_feature_new(int first, int second)
{
    Feature *feature = g_new0(Feature, 1);
    feature->factors[0] = first;
    feature->factors[1] = second;
    feature->levels = MOST_LEVELS;
    for (int a = 0; a < feature->levels; a++) {
        for (int b = 0; b < feature->levels; b++)
            feature->distances[a][b][DISTANCE_ORDINAL] =
                a && b ? 1.5F * ordinal_distance(feature, a, b) : 0;
    }
    return feature;
}

static void add_products(Features *features)
{
    features->params = features->count;
    int most = MIN(features->params + MOST_PRODUCTS, MOST_FEATURES);
    for (int i = 0; i < features->params; i++) {
        for (int j = 0; j < i && features->count < most; j++) {
            if (are_tile_sides(features->all[j], features->all[i]))
                features->all[features->count++] = product_feature_new(j, i);
        }
    }
}

Features *features_new(const Mesh *mesh, const Split *split)
{
    Features *features = g_new0(Features, 1);
    int param_count;
    const Param *params = mesh_params(mesh, &param_count);
    /* A parameter with one value still tells apart the groups that have it, but it gets a
     * feature only if there is room to spare. */
    for (int single = 0; single <= 1; single++) {
        for (int i = 0; i < param_count && features->count < MOST_FEATURES; i++) {
            int count;
            const Value *values = mesh_param_values(mesh, i, &count);
            if (count && (count == 1) == single && !split_is_problem(split, params[i].name))
                features->all[features->count++] = param_feature_new(params[i].name, values, count);
        }
    }
    add_products(features);
    return features;
}

void features_free(Features *features)
{
    for (int i = 0; i < features->count; i++) {
        g_free(features->all[i]->values);
        g_free(features->all[i]);
    }
    g_free(features);
}

int features_index_of(const Feature *feature, Value value)
{
    const Value *found =
        bsearch(&value, feature->values, feature->count, sizeof value, value_compare_at);
    return found ? (int)(found - feature->values) : -1;
}

/* Returns VALUE_MISSING if the feature has no value like it. */
static Value nearest_value(const Feature *feature, Value value)
{
    if (features_index_of(feature, value) >= 0)
        return value;
    if (!value_is_number(value) || !is_numeric(feature))
        return value_missing();
    int index = 0;
    while (index + 1 < feature->count &&
           value_as_double(feature->values[index]) + value_as_double(feature->values[index + 1]) <
               2 * value_as_double(value))
        index++;
    return feature->values[index];
}

Point *features_adopt_values(const Features *features, const Point *point, const Point *source)
{
    Point *copy = point_copy(point);
    for (int i = 0; i < features->params; i++) {
        const Feature *feature = features->all[i];
        Value value = nearest_value(feature, point_get(source, feature->name));
        for (int b = 0; value.type != VALUE_MISSING && b < copy->count; b++) {
            if (copy->bindings[b].param.name == feature->name)
                copy->bindings[b].value = value;
        }
    }
    return copy;
}

/* A product's levels are even steps in its logarithm. `indices` has the index of each feature's
 * value. */
static uint8_t level_of_product(const Features *features, const Feature *product,
                                const int *indices)
{
    double ratio = 1, range = 1;
    for (int i = 0; i < 2; i++) {
        const Feature *feature = features->all[product->factors[i]];
        int index = indices[product->factors[i]];
        if (index < 0)
            return 0;
        ratio *= value_as_double(feature->values[index]) / value_as_double(feature->values[0]);
        range *= value_as_double(feature->values[feature->count - 1]) /
                 value_as_double(feature->values[0]);
    }
    return (uint8_t)(1.5 + fmin(log(ratio) / log(range), 1) * (MOST_LEVELS - 2));
}

Encoding features_encode(const Features *features, const Point *point)
{
    Encoding encoding = {0};
    int indices[MOST_FEATURES] = {0};
    for (int i = 0; i < features->params; i++) {
        const Feature *feature = features->all[i];
        indices[i] = features_index_of(feature, point_get(point, feature->name));
        if (indices[i] >= 0)
            encoding.levels[i] =
                (uint8_t)(1 + (int64_t)indices[i] * (feature->levels - 1) / feature->count);
    }
    for (int i = features->params; i < features->count; i++)
        encoding.levels[i] = level_of_product(features, features->all[i], indices);
    return encoding;
}

int features_count_non_powers(const Features *features, const Encoding *encoding)
{
    int count = 0;
    for (int i = 0; i < features->count; i++)
        count += features->all[i]->non_power[encoding->levels[i]];
    return count;
}

uint64_t features_varying(const Features *features, const Encoding *encodings, int count)
{
    uint64_t varying = 0;
    for (int c = 1; c < count; c++) {
        for (int i = 0; i < features->count; i++)
            varying |= (uint64_t)(encodings[c].levels[i] != encodings[0].levels[i]) << i;
    }
    return varying;
}

bool features_are_close(const Features *features, const Encoding *a, const Encoding *b,
                        int most_changes)
{
    int differences = 0;
    for (int i = 0; i < features->params && differences <= most_changes; i++)
        differences += a->levels[i] != b->levels[i];
    return differences <= most_changes;
}
