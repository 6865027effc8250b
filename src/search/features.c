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

static bool is_numeric(const Feature *axis)
{
    return value_is_number(axis->values[0]) && value_is_number(axis->values[axis->count - 1]);
}

static bool is_size(const Feature *axis)
{
    return axis->count > 1 && is_numeric(axis) && value_as_double(axis->values[0]) >= 1 &&
           isfinite(value_as_double(axis->values[axis->count - 1]));
}

static bool tells_powers_apart(const Feature *axis)
{
    return is_numeric(axis) && axis->count >= 5 && axis->count < MOST_LEVELS;
}

static void mark_awkward(Feature *axis)
{
    if (!tells_powers_apart(axis) || !is_size(axis))
        return;
    bool any = false;
    for (int i = 0; i < axis->count; i++)
        any |= is_power_of_two(axis->values[i]);
    for (int i = 0; any && i < axis->count; i++)
        axis->awkward[i + 1] = !is_power_of_two(axis->values[i]);
}

/* A power over 1 makes the model smoother. */
static float gap_in_order(const Feature *axis, int a, int b)
{
    return powf((float)abs(a - b) / (float)(axis->levels - 2), 1.25F);
}

static void measure_gaps(Feature *axis, int a, int b, float *gaps)
{
    bool ordered = a && b && is_numeric(axis);
    /* Two values are a switch, not the ends of a range. */
    if (ordered)
        gaps[0] = axis->count == 2 ? 0.8F : gap_in_order(axis, a, b);
    if (!ordered || axis->count >= 3)
        gaps[1] = 1;
    if (ordered && tells_powers_apart(axis) &&
        is_power_of_two(axis->values[a - 1]) != is_power_of_two(axis->values[b - 1]))
        gaps[2] = 1;
}

static Feature *axis_new(const char *name, const Value *values, int count)
{
    Feature *axis = g_new0(Feature, 1);
    axis->name = name;
    axis->values = g_memdup2(values, count * sizeof *values);
    axis->count = count;
    axis->levels = MIN(count + 1, MOST_LEVELS);
    qsort(axis->values, count, sizeof *values, value_compare_at);
    for (int a = 0; a < axis->levels; a++) {
        for (int b = 0; b < axis->levels; b++) {
            if (a != b)
                measure_gaps(axis, a, b, axis->gaps[a][b]);
        }
    }
    mark_awkward(axis);
    return axis;
}

/* Sizes whose names differ in one character, as BM and BN do, tend to matter by their product:
 * a tile's area, or the threads of a block. */
static bool are_sides(const Feature *a, const Feature *b)
{
    size_t length = strlen(a->name), differences = 0;
    if (length < 2 || length != strlen(b->name) || !is_size(a) || !is_size(b))
        return false;
    for (size_t i = 0; i < length; i++)
        differences += a->name[i] != b->name[i];
    return differences == 1;
}

static Feature *product_new(int first, int second)
{
    Feature *axis = g_new0(Feature, 1);
    axis->factors[0] = first;
    axis->factors[1] = second;
    axis->levels = MOST_LEVELS;
    for (int a = 0; a < axis->levels; a++) {
        for (int b = 0; b < axis->levels; b++)
            axis->gaps[a][b][0] = a && b ? 1.5F * gap_in_order(axis, a, b) : 0;
    }
    return axis;
}

static void add_products(Features *features)
{
    features->params = features->count;
    int most = MIN(features->params + MOST_PRODUCTS, MOST_FEATURES);
    for (int i = 0; i < features->params; i++) {
        for (int j = 0; j < i && features->count < most; j++) {
            if (are_sides(features->axes[j], features->axes[i]))
                features->axes[features->count++] = product_new(j, i);
        }
    }
}

Features *features_new(const Mesh *mesh, const Split *split)
{
    Features *features = g_new0(Features, 1);
    int param_count;
    const Param *params = mesh_params(mesh, &param_count);
    /* One value still tells apart the groups that have it, but such axes get only spare room. */
    for (int single = 0; single <= 1; single++) {
        for (int i = 0; i < param_count && features->count < MOST_FEATURES; i++) {
            int count;
            const Value *values = mesh_param_values(mesh, i, &count);
            if (count && (count == 1) == single && !split_is_problem(split, params[i].name))
                features->axes[features->count++] = axis_new(params[i].name, values, count);
        }
    }
    add_products(features);
    return features;
}

void features_free(Features *features)
{
    for (int i = 0; i < features->count; i++) {
        g_free(features->axes[i]->values);
        g_free(features->axes[i]);
    }
    g_free(features);
}

int features_place(const Feature *axis, Value value)
{
    const Value *found = bsearch(&value, axis->values, axis->count, sizeof value, value_compare_at);
    return found ? (int)(found - axis->values) : -1;
}

/* VALUE_MISSING if the axis has nothing like it. */
static Value nearest_value(const Feature *axis, Value value)
{
    if (features_place(axis, value) >= 0)
        return value;
    if (!value_is_number(value) || !is_numeric(axis))
        return value_missing();
    int place = 0;
    while (place + 1 < axis->count &&
           value_as_double(axis->values[place]) + value_as_double(axis->values[place + 1]) <
               2 * value_as_double(value))
        place++;
    return axis->values[place];
}

Point *features_imitate(const Features *features, const Point *point, const Point *model)
{
    Point *copy = point_copy(point);
    for (int i = 0; i < features->params; i++) {
        const Feature *axis = features->axes[i];
        Value value = nearest_value(axis, point_get(model, axis->name));
        for (int b = 0; value.type != VALUE_MISSING && b < copy->count; b++) {
            if (copy->bindings[b].param.name == axis->name)
                copy->bindings[b].value = value;
        }
    }
    return copy;
}

/* Its levels are even steps in the logarithm. `places` are by axis. */
static uint8_t level_of_product(const Features *features, const Feature *product, const int *places)
{
    double ratio = 1, range = 1;
    for (int i = 0; i < 2; i++) {
        const Feature *axis = features->axes[product->factors[i]];
        int place = places[product->factors[i]];
        if (place < 0)
            return 0;
        ratio *= value_as_double(axis->values[place]) / value_as_double(axis->values[0]);
        range *= value_as_double(axis->values[axis->count - 1]) / value_as_double(axis->values[0]);
    }
    return (uint8_t)(1.5 + fmin(log(ratio) / log(range), 1) * (MOST_LEVELS - 2));
}

Encoding features_encode(const Features *features, const Point *point)
{
    Encoding code = {0};
    int places[MOST_FEATURES] = {0};
    for (int i = 0; i < features->params; i++) {
        const Feature *axis = features->axes[i];
        places[i] = features_place(axis, point_get(point, axis->name));
        if (places[i] >= 0)
            code.levels[i] = (uint8_t)(1 + (int64_t)places[i] * (axis->levels - 1) / axis->count);
    }
    for (int i = features->params; i < features->count; i++)
        code.levels[i] = level_of_product(features, features->axes[i], places);
    return code;
}

int features_count_awkward(const Features *features, const Encoding *code)
{
    int count = 0;
    for (int i = 0; i < features->count; i++)
        count += features->axes[i]->awkward[code->levels[i]];
    return count;
}

uint64_t features_varying(const Features *features, const Encoding *codes, int count)
{
    uint64_t varying = 0;
    for (int c = 1; c < count; c++) {
        for (int i = 0; i < features->count; i++)
            varying |= (uint64_t)(codes[c].levels[i] != codes[0].levels[i]) << i;
    }
    return varying;
}

bool features_are_close(const Features *features, const Encoding *a, const Encoding *b, int reach)
{
    int differences = 0;
    for (int i = 0; i < features->params && differences <= reach; i++)
        differences += a->levels[i] != b->levels[i];
    return differences <= reach;
}
