/* Draws uniformly by rejection sampling.
 *
 * A draw picks a shape and a group in proportion to their weights, and then a value for each axis.
 * It starts again if the filters or the rules reject that combination. A weight is only an upper
 * bound on the size, because a shape may replace some of a group's axes, so one more random
 * rejection corrects for the difference. No combination is ever numbered, so there may be more of
 * them than 64 bits can count. */
#include "mesh/sample.h"

#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "mesh/loop_nest.h"

/* We give up after this many misses in a row. A small mesh needs fewer: after 40 misses for each
 * combination, the chance of having missed a valid one is e^-40. */
enum { MAX_MISSES = 4000000, MISSES_PER_RAW_POINT = 40, TRIES_PER_SLICE = 4096 };

struct MeshSampler {
    LoopNest nest;
    int64_t entered; /* the nest's number, or -1 */
    bool has_points; /* as far as that nest's axes tell */
    Filter *filter;  /* of the late terms; NULL if there are none */
    Point *point;
    Value *wanted; /* by column */

    double *group_ends, *shape_ends; /* running sums of the weights */
    uint64_t random;
    double tries, hits, misses;
};

static const Range *box_range(const Mesh *mesh, Box box, unsigned i)
{
    return &g_array_index(mesh->ranges, Range, box.first + i);
}

/* Returns the running sums of the boxes' weights. A weight is at least the factor that the box
 * contributes to the size of any nest. `in_shapes` counts, by column, the shapes that replace a
 * box's values. */
static double *sum_weights(const Mesh *mesh, const GArray *boxes, const unsigned *in_shapes)
{
    double *ends = g_new0(double, boxes->len + 1);
    for (unsigned b = 0; b < boxes->len; b++) {
        Box box = g_array_index(boxes, Box, b);
        double weight = 1;
        for (unsigned i = 0; i < box.count; i++) {
            const Range *range = box_range(mesh, box, i);
            unsigned replaced = in_shapes ? in_shapes[range->column] : 0;
            if (replaced < mesh->shapes->len)
                weight *= replaced ? MAX(range->count, 1) : range->count;
        }
        ends[b + 1] = ends[b] + weight;
    }
    return ends;
}

MeshSampler *mesh_sampler_new(const Mesh *mesh, uint64_t seed)
{
    g_autofree unsigned *in_shapes = g_new0(unsigned, mesh->params->len + 1);
    for (unsigned s = 0; s < mesh->shapes->len; s++) {
        Box shape = g_array_index(mesh->shapes, Box, s);
        for (unsigned i = 0; i < shape.count; i++)
            in_shapes[box_range(mesh, shape, i)->column]++;
    }
    MeshSampler *sampler = g_new(MeshSampler, 1);
    *sampler = (MeshSampler){
        .entered = -1,
        .filter = *mesh->late_terms ? mesh_filter_new(mesh, mesh->late_terms, NULL) : NULL,
        .point = point_new((int)mesh->params->len),
        .wanted = g_new(Value, mesh->params->len + 1),
        .group_ends = sum_weights(mesh, mesh->groups, in_shapes),
        .shape_ends = sum_weights(mesh, mesh->shapes, NULL),
        .random = hash_scramble(seed),
    };
    loop_nest_init(&sampler->nest, mesh);
    return sampler;
}

void mesh_sampler_free(MeshSampler *sampler)
{
    if (!sampler)
        return;
    loop_nest_clear(&sampler->nest);
    g_clear_pointer(&sampler->filter, filter_free);
    point_free(sampler->point);
    g_free(sampler->wanted);
    g_free(sampler->group_ends);
    g_free(sampler->shape_ends);
    g_free(sampler);
}

static bool enter(MeshSampler *sampler, unsigned group, unsigned shape)
{
    const Mesh *mesh = sampler->nest.mesh;
    int64_t number = (int64_t)shape * mesh->groups->len + group;
    if (number != sampler->entered)
        sampler->has_points =
            loop_nest_enter(&sampler->nest, g_array_index(mesh->groups, Box, group),
                            g_array_index(mesh->shapes, Box, shape));
    sampler->entered = number;
    return sampler->has_points;
}

static Value read_column(const void *nest, size_t row G_GNUC_UNUSED, int column)
{
    return ((const LoopNest *)nest)->values[column];
}

static void report(MeshSampler *sampler, int check, GError **error)
{
    const Formula *formula = sampler->nest.rule_set->checks[check].formula;
    g_autofree char *at = point_describe(sampler->point);
    bool passes;
    loop_nest_evaluate(&sampler->nest, check, &passes, error);
    fail_within(error, "%s: %s fails at %s", formula->where, expr_source(formula->expr), at);
}

/* Checks the values that the nest's axes have now, in the order of plain loops: the filters, the
 * rules, and then errors of derived values. Returns MESH_BUSY if they are rejected. */
static MeshStep judge(MeshSampler *sampler, GError **error)
{
    LoopNest *nest = &sampler->nest;
    int failed = -1;
    bool passes = true;
    for (int i = 0; i < nest->rule_set->derived_count; i++) {
        if (loop_nest_evaluate(nest, i, &passes, NULL) == EXPR_FAILED && failed < 0)
            failed = i;
    }
    if (sampler->filter && !filter_matches(sampler->filter, read_column, nest, 0))
        return MESH_BUSY;
    for (int i = nest->rule_set->derived_count; i < nest->rule_set->count; i++) {
        ExprOutcome outcome = loop_nest_evaluate(nest, i, &passes, NULL);
        if (outcome == EXPR_OK && !passes)
            return MESH_BUSY;
        if (outcome == EXPR_FAILED) {
            failed = i;
            break;
        }
    }
    loop_nest_fill_point(nest, sampler->point);
    if (failed >= 0 && error)
        report(sampler, failed, error);
    return failed >= 0 ? MESH_FAILED : MESH_POINT;
}

/* Returns a random number that is at least 0 and below 1. */
static double draw_share(MeshSampler *sampler)
{
    return (double)(hash_scramble(sampler->random += 0x9e3779b97f4a7c15U) >> 11) * 0x1p-53;
}

/* Multiplies `*weight` by that of the box that is drawn. */
static unsigned draw_box(MeshSampler *sampler, const double *ends, unsigned count, double *weight)
{
    double at = draw_share(sampler) * ends[count];
    unsigned low = 0;
    for (unsigned high = count; high - low > 1;) {
        unsigned middle = low + (high - low) / 2;
        if (ends[middle] <= at)
            low = middle;
        else
            high = middle;
    }
    *weight *= ends[low + 1] - ends[low];
    return low;
}

static MeshStep try_once(MeshSampler *sampler, GError **error)
{
    LoopNest *nest = &sampler->nest;
    double weight = 1, size = 1;
    unsigned group = draw_box(sampler, sampler->group_ends, nest->mesh->groups->len, &weight);
    if (!enter(sampler, group,
               draw_box(sampler, sampler->shape_ends, nest->mesh->shapes->len, &weight)))
        return MESH_BUSY;
    for (int i = 0; i < nest->axis_count; i++) {
        const Range *axis = &nest->axes[i];
        nest->values[axis->column] = axis->values[(unsigned)(draw_share(sampler) * axis->count)];
        size *= axis->count;
    }
    /* A nest that is smaller than its weight would otherwise be drawn too often. */
    return draw_share(sampler) * weight > size ? MESH_BUSY : judge(sampler, error);
}

static double total_weight(const MeshSampler *sampler)
{
    const Mesh *mesh = sampler->nest.mesh;
    return sampler->group_ends[mesh->groups->len] * sampler->shape_ends[mesh->shapes->len];
}

MeshStep mesh_sampler_draw(MeshSampler *sampler, const Point **point, GError **error)
{
    double most_misses = MIN(MAX_MISSES, MISSES_PER_RAW_POINT * total_weight(sampler));
    for (int i = 0; i < TRIES_PER_SLICE; i++) {
        if (sampler->misses >= most_misses)
            return MESH_END;
        MeshStep step = try_once(sampler, error);
        sampler->tries++;
        sampler->misses = step == MESH_BUSY ? sampler->misses + 1 : 0;
        if (step != MESH_BUSY) {
            sampler->hits++;
            *point = sampler->point;
            return step;
        }
    }
    return MESH_BUSY;
}

double mesh_sampler_estimate(const MeshSampler *sampler)
{
    return total_weight(sampler) * (sampler->tries > 0 ? sampler->hits / sampler->tries : 1);
}

/* Returns how many axes are given, or -1 if the mesh lacks one. */
static int note_wanted(MeshSampler *sampler, const Point *values)
{
    const Mesh *mesh = sampler->nest.mesh;
    memset(sampler->wanted, 0, mesh->params->len * sizeof(Value));
    int given = 0;
    for (int i = 0; i < values->count; i++) {
        const Binding *binding = &values->bindings[i];
        if (binding->param.flags & PARAM_DERIVED)
            continue;
        int found = GPOINTER_TO_INT(g_hash_table_lookup(mesh->index, binding->param.name));
        if (!found)
            return -1;
        sampler->wanted[found - 1] = binding->value;
        given++;
    }
    return given;
}

static bool has_column(const Mesh *mesh, Box box, int column)
{
    for (unsigned i = 0; i < box.count; i++) {
        if (box_range(mesh, box, i)->column == column)
            return true;
    }
    return false;
}

/* Returns whether each axis of `box` that `shape` does not replace has the wanted value. If so,
 * that value is changed to the axis's own spelling, such as 1 for 1.0. */
static bool offers_wanted(MeshSampler *sampler, Box box, Box shape)
{
    const Mesh *mesh = sampler->nest.mesh;
    for (unsigned i = 0; i < box.count; i++) {
        const Range *range = box_range(mesh, box, i);
        if (has_column(mesh, shape, range->column) || range->flags & PARAM_DERIVED)
            continue;
        const Value *value = mesh_range_find(range, sampler->wanted[range->column]);
        if (!value)
            return false;
        sampler->wanted[range->column] = *value;
    }
    return true;
}

/* A shape's weight is an axis of one value, and is not among the `given` ones. */
static bool accepts_wanted(MeshSampler *sampler, int given)
{
    LoopNest *nest = &sampler->nest;
    for (int i = 0; i < nest->axis_count; i++) {
        const Range *axis = &nest->axes[i];
        bool is_weight = axis->flags & PARAM_DERIVED;
        nest->values[axis->column] = is_weight ? axis->values[0] : sampler->wanted[axis->column];
        given += is_weight;
    }
    return nest->axis_count == given && judge(sampler, NULL) == MESH_POINT;
}

const Point *mesh_sampler_find(MeshSampler *sampler, const Point *values)
{
    const Mesh *mesh = sampler->nest.mesh;
    int given = note_wanted(sampler, values);
    for (unsigned s = 0; given >= 0 && s < mesh->shapes->len; s++) {
        Box shape = g_array_index(mesh->shapes, Box, s);
        if (!offers_wanted(sampler, shape, (Box){0}))
            continue;
        for (unsigned g = 0; g < mesh->groups->len; g++) {
            if (offers_wanted(sampler, g_array_index(mesh->groups, Box, g), shape) &&
                enter(sampler, g, s) && accepts_wanted(sampler, given))
                return sampler->point;
        }
    }
    return NULL;
}
