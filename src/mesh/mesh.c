#include "mesh/mesh.h"

#include "base/error.h"
#include "mesh/layout.h"
#include "spec/values.h"

/* Shapes are held as a list, since a partition cuts them by their number. */
enum { MAX_SHAPES = 1000000 };

static const MeshOptions no_options;

/* Shapes that follow one another mostly have the same values, and share them. */
static GArray *shape_values(const GArray *previous, Binding binding)
{
    const Axis *axis = previous ? group_find(previous, binding.param.name) : NULL;
    const Value *same = axis && axis->values->len == 1 ? (const void *)axis->values->data : NULL;
    if (same && same->type == binding.value.type && same->type != VALUE_FLOAT &&
        value_equal(*same, binding.value))
        return g_array_ref(axis->values);
    return values_of_one(binding.value);
}

static bool add_shape(GPtrArray *shapes, const Point *point, GError **error)
{
    if (shapes->len == MAX_SHAPES)
        return fail_input(error, "--shapes: more than %d shapes, which is the limit", MAX_SHAPES);
    const GArray *previous = shapes->len ? shapes->pdata[shapes->len - 1] : NULL;
    GArray *shape = group_new();
    g_ptr_array_add(shapes, shape);
    for (int i = 0; i < point->count; i++) {
        Param param = point->bindings[i].param;
        param.flags = (param.flags & PARAM_RUNTIME) | PARAM_SHAPE;
        g_autoptr(GArray) values = shape_values(previous, point->bindings[i]);
        group_add(shape, param, values);
    }
    return true;
}

/* Each point of the shapes files, as a group. */
static GPtrArray *list_shapes(const Space *space, const Value *limits, GError **error)
{
    g_autoptr(Mesh) mesh = layout_new(space->shapes, NULL, &(MeshOptions){.limits = limits}, error);
    if (!mesh)
        return NULL;
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    g_autoptr(GPtrArray) shapes = group_list_new();
    const Point *point;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, error)) != MESH_END;) {
        if (step == MESH_FAILED || (step == MESH_POINT && !add_shape(shapes, point, error)))
            return NULL;
    }
    return space_override(space, shapes, false, error) ? g_steal_pointer(&shapes) : NULL;
}

Mesh *mesh_new(const Spec *spec, const MeshOptions *options, GError **error)
{
    options = options ? options : &no_options;
    g_autoptr(GPtrArray) shapes = NULL;
    if (spec->space->shapes->len && !(shapes = list_shapes(spec->space, options->limits, error)))
        return NULL;
    Mesh *mesh = layout_new(spec->space->blocks, shapes, options, error);
    if (mesh)
        mesh->spec = spec;
    return mesh;
}

const Param *mesh_params(const Mesh *mesh, int *count)
{
    *count = (int)mesh->params->len;
    return (const void *)mesh->params->data;
}

const Value *mesh_param_values(const Mesh *mesh, int param, int *count)
{
    const GArray *values = mesh->values->pdata[param];
    *count = (int)values->len;
    return (const void *)values->data;
}

Split *mesh_split(const Mesh *mesh, const char *const *problem, const char *const *tune,
                  GError **error)
{
    int count;
    const Param *params = mesh_params(mesh, &count);
    if (problem || tune)
        return split_new(params, count, problem, tune, error);
    const Spec *spec = mesh->spec;
    Split *split = split_new(params, count, (const char *const *)spec->problem,
                             (const char *const *)spec->tune, error);
    if (!split && spec->split_where)
        fail_within(error, "%s", spec->split_where);
    return split;
}

int mesh_rule_count(const Mesh *mesh)
{
    return (int)mesh->rules->len;
}

const char *mesh_rule_source(const Mesh *mesh, int rule)
{
    return expr_source(((const Formula *)mesh->rules->pdata[rule])->expr);
}
