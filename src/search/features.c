#include "search/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PRODUCTS = 12, LONGEST_ORDER = 24 };
/* A derived feature is expected to matter less than a parameter, so its distances are shorter. */
static const float product_share = 0.25F, aspect_share = 0.14F;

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

static void mark_extremes(Feature *feature)
{
    feature->is_wide_size = is_size(feature) && feature->count >= 5;
    for (int level = 1; is_numeric(feature) && feature->count > 2 && level < feature->levels;
         level++) {
        float from_middle = 2 * (float)(level - 1) / (float)(feature->levels - 2) - 1;
        feature->extremity[level] = from_middle * from_middle - 0.4F;
    }
}

/* The square makes the model smooth. */
static float ordinal_distance(const Feature *feature, int a, int b)
{
    float gap = (float)(a - b) / (float)(feature->levels - 2);
    return gap * gap;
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
    mark_extremes(feature);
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
                a && b ? product_share * ordinal_distance(feature, a, b) : 0;
    }
    return feature;
}

static void add_products(Features *features)
{
    int most = MIN(features->count + MOST_PRODUCTS, MOST_FEATURES);
    for (int i = 0; i < features->params; i++) {
        for (int j = 0; j < i && features->count < most; j++) {
            if (are_tile_sides(features->all[j], features->all[i]))
                features->all[features->count++] = product_feature_new(j, i);
        }
    }
}

static int compare_characters(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

/* An order, such as that of some loops, is a text whose values all have the same characters. */
static bool is_order(const Feature *feature)
{
    char first[LONGEST_ORDER + 1], sorted[LONGEST_ORDER + 1];
    for (int i = 0; i < feature->count; i++) {
        Value value = feature->values[i];
        char *own = i ? sorted : first;
        if (value.type != VALUE_TEXT || g_strlcpy(own, value.text, sizeof sorted) > LONGEST_ORDER)
            return false;
        qsort(own, strlen(own), 1, compare_characters);
        if (!g_str_equal(own, first))
            return false;
    }
    return feature->count > 2;
}

/* An aspect is either the place of the character that the first value has at `index`, or the
 * character at that index. It is left out if it is the same in all values. */
static void add_aspect(Features *features, int param, int index, bool is_place)
{
    const Feature *order = features->all[param];
    const char *first = order->values[0].text;
    g_autofree uint8_t *levels = g_new(uint8_t, order->count);
    bool varies = false;
    for (int i = 0; i < order->count; i++) {
        const char *text = order->values[i].text;
        levels[i] = (uint8_t)(1 + (is_place ? strchr(text, first[index]) - text
                                            : strchr(first, text[index]) - first));
        varies |= levels[i] != levels[0];
    }
    if (!varies || features->count == MOST_FEATURES)
        return;
    Feature *feature = features->all[features->count++] = g_new0(Feature, 1);
    feature->factors[0] = param;
    feature->levels_of_orders = g_steal_pointer(&levels);
    feature->levels = (int)strlen(first) + 1;
    for (int a = 1; a < feature->levels; a++) {
        for (int b = 1; b < feature->levels; b++) {
            float *distances = feature->distances[a][b];
            distances[DISTANCE_ORDINAL] =
                is_place ? aspect_share * ordinal_distance(feature, a, b) : 0;
            distances[DISTANCE_CATEGORICAL] = a != b ? aspect_share : 0;
        }
    }
}

static void add_aspects_of_orders(Features *features)
{
    for (int param = 0; param < features->params; param++) {
        if (!is_order(features->all[param]))
            continue;
        const char *first = features->all[param]->values[0].text;
        for (int index = 0; first[index]; index++) {
            if (strchr(first, first[index]) == first + index)
                add_aspect(features, param, index, true);
            add_aspect(features, param, index, false);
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
    features->params = features->count;
    add_aspects_of_orders(features);
    add_products(features);
    return features;
}

void features_free(Features *features)
{
    for (int i = 0; i < features->count; i++) {
        g_free(features->all[i]->values);
        g_free(features->all[i]->levels_of_orders);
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
    for (int i = features->params; i < features->count; i++) {
        const Feature *feature = features->all[i];
        int order = indices[feature->factors[0]];
        if (!feature->levels_of_orders)
            encoding.levels[i] = level_of_product(features, feature, indices);
        else if (order >= 0)
            encoding.levels[i] = feature->levels_of_orders[order];
    }
    return encoding;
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

int features_count_changes(const Features *features, const Encoding *a, const Encoding *b)
{
    int changes = 0;
    for (int i = 0; i < features->params; i++)
        changes += a->levels[i] != b->levels[i];
    return changes;
}
