#include "search/coding.h"

#include <math.h>
#include <stdlib.h>

static int compare_values(const void *a, const void *b)
{
    return value_compare(*(const Value *)a, *(const Value *)b);
}

static bool is_power_of_two(Value value)
{
    int exponent;
    return frexp(value_as_double(value), &exponent) == 0.5;
}

static void measure_gaps(Axis *axis, int a, int b, float *gaps)
{
    bool ordered = a && b && value_is_number(axis->values[0]) &&
                   value_is_number(axis->values[axis->count - 1]);
    if (ordered)
        gaps[0] = (float)abs(a - b) / (float)(axis->levels - 2);
    if (!ordered || axis->count >= 3)
        gaps[1] = 1;
    if (ordered && axis->count >= 5 && axis->count < MOST_LEVELS &&
        is_power_of_two(axis->values[a - 1]) != is_power_of_two(axis->values[b - 1]))
        gaps[2] = 1;
}

static Axis *axis_new(const char *name, const Value *values, int count)
{
    Axis *axis = g_new0(Axis, 1);
    axis->name = name;
    axis->values = g_memdup2(values, count * sizeof *values);
    axis->count = count;
    axis->levels = MIN(count + 1, MOST_LEVELS);
    qsort(axis->values, count, sizeof *values, compare_values);
    for (int a = 0; a < axis->levels; a++) {
        for (int b = 0; b < axis->levels; b++) {
            if (a != b)
                measure_gaps(axis, a, b, axis->gaps[a][b]);
        }
    }
    return axis;
}

Coding *coding_new(const Mesh *mesh, const Split *split)
{
    Coding *coding = g_new0(Coding, 1);
    int param_count;
    const Param *params = mesh_params(mesh, &param_count);
    /* One value still tells apart the groups that have it, but such axes get only spare room. */
    for (int single = 0; single <= 1; single++) {
        for (int i = 0; i < param_count && coding->count < MOST_AXES; i++) {
            int count;
            const Value *values = mesh_param_values(mesh, i, &count);
            if (count && (count == 1) == single && !split_is_problem(split, params[i].name))
                coding->axes[coding->count++] = axis_new(params[i].name, values, count);
        }
    }
    return coding;
}

void coding_free(Coding *coding)
{
    for (int i = 0; i < coding->count; i++) {
        g_free(coding->axes[i]->values);
        g_free(coding->axes[i]);
    }
    g_free(coding);
}

int coding_place(const Axis *axis, Value value)
{
    const Value *found = bsearch(&value, axis->values, axis->count, sizeof value, compare_values);
    return found ? (int)(found - axis->values) : -1;
}

Code coding_encode(const Coding *coding, const Point *point)
{
    Code code = {0};
    for (int i = 0; i < coding->count; i++) {
        const Axis *axis = coding->axes[i];
        int64_t place = coding_place(axis, point_get(point, axis->name));
        if (place >= 0)
            code.levels[i] = (uint8_t)(1 + place * (axis->levels - 1) / axis->count);
    }
    return code;
}

bool coding_adjacent(const Coding *coding, const Code *a, const Code *b)
{
    int differences = 0;
    for (int i = 0; i < coding->count && differences < 2; i++)
        differences += a->levels[i] != b->levels[i];
    return differences < 2;
}
