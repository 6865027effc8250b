#include "worker/workspace.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "worker/verify.h"

struct Workspace {
    const KernelEntry *entry;
    Buffers *problem, *own;
    GPtrArray *args; /* of LaunchArg, by slot */
    void **values;   /* by slot */
    Image **images;  /* for each private argument: its fill or its encoded bytes; or NULL */
};

static const InputSet usual_set = {SET_USUAL, false};

static GBytes *make_values(const Workspace *workspace, GPtrArray *args, guint index, GError **error)
{
    Launch launch = {.args = args, .params = workspace->entry->index_params};
    return inputs_make(&launch, index, usual_set, error);
}

static const Operand *operand_at(const Workspace *workspace, guint slot)
{
    guint shared = workspace->problem->args->len;
    return slot < shared ? &workspace->problem->operands[slot]
                         : &workspace->own->operands[slot - shared];
}

static GBytes *encode_struct(const Workspace *workspace, const LaunchArg *arg, GError **error)
{
    g_autofree char *bytes = g_malloc0(arg->count);
    for (guint i = 0; i < arg->fields->len; i++) {
        const LaunchArg *field = arg->fields->pdata[i];
        if (field->form == FORM_POINTER)
            memcpy(bytes + field->offset,
                   (const void *)&operand_at(workspace, field->target)->buffer, sizeof(void *));
        if (field->form != FORM_DATA)
            continue;
        g_autoptr(GBytes) number = make_values(workspace, arg->fields, i, error);
        if (!number)
            return NULL;
        memcpy(bytes + field->offset, g_bytes_get_data(number, NULL), launch_arg_bytes(field));
    }
    return g_bytes_new_take(g_steal_pointer(&bytes), arg->count);
}

/* The hardware trusts a map, so one that reaches past its array is refused. */
static GBytes *encode_tensor_map(const Workspace *workspace, const LaunchArg *arg, GError **error)
{
    const Operand *array = operand_at(workspace, arg->target);
    const TensorMap *map = &arg->map;
    double span = (double)map->dims[0] * (double)dtype_size(arg->type);
    for (int i = 1; i < map->rank; i++)
        span += (double)(map->dims[i] - 1) * (double)map->strides[i - 1];
    if (span > (double)array->bytes) {
        fail_work(error, "it spans %.0f bytes, but %s has %zu", span,
                  ((const LaunchArg *)workspace->args->pdata[arg->target])->name, array->bytes);
        return NULL;
    }
    void *room = aligned_alloc(TENSOR_MAP_BYTES, TENSOR_MAP_BYTES);
    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(room, TENSOR_MAP_BYTES, free, room);
    const Backend *backend = workspace->problem->backend;
    return backend->encode_tensor_map(room, map, arg->type, array->buffer, error)
               ? g_steal_pointer(&bytes)
               : NULL;
}

static bool make_image(Workspace *workspace, guint index, GError **error)
{
    const LaunchArg *arg = workspace->own->args->pdata[index];
    GBytes *bytes = NULL;
    if (arg->form == FORM_STRUCT)
        bytes = encode_struct(workspace, arg, error);
    else if (arg->form == FORM_TENSOR_MAP)
        bytes = encode_tensor_map(workspace, arg, error);
    else if (arg->is_array && inputs_has_values(arg))
        bytes = make_values(workspace, workspace->own->args, index, error);
    else
        return true;
    workspace->images[index] = image_new(bytes);
    return bytes || fail_within(error, "%s", arg->name);
}

Workspace *workspace_new(Buffers *buffers, const KernelEntry *entry, GError **error)
{
    g_autoptr(GPtrArray) args =
        entry->private_args ? g_ptr_array_ref(entry->private_args) : launch_args_new();
    Buffers *own = buffers_new(buffers->backend, args, error);
    if (!own)
        return NULL;
    g_autoptr(Workspace) workspace = g_new(Workspace, 1);
    *workspace = (Workspace){entry,
                             buffers,
                             own,
                             launch_list_args(buffers->args, entry),
                             g_new0(void *, buffers->args->len + args->len),
                             g_new0(Image *, args->len)};
    for (guint i = 0; i < args->len; i++) {
        if (!make_image(workspace, i, error))
            return NULL;
    }
    return g_steal_pointer(&workspace);
}

void workspace_free(Workspace *workspace)
{
    for (guint i = 0; i < workspace->own->args->len; i++)
        g_clear_pointer(&workspace->images[i], image_unref);
    buffers_free(workspace->own);
    g_ptr_array_unref(workspace->args);
    g_free((void *)workspace->values);
    g_free((void *)workspace->images);
    g_free(workspace);
}

void *workspace_load(const Workspace *workspace, GError **error)
{
    return workspace->problem->backend->load(workspace->entry, workspace->args, error);
}

bool workspace_prepare(Workspace *workspace, bool poisons, GError **error)
{
    Buffers *own = workspace->own;
    for (guint i = 0; i < own->args->len; i++) {
        const LaunchArg *arg = own->args->pdata[i];
        Image *image = workspace->images[i];
        if (image && !buffers_load(own, i, image, error))
            return false;
        if (!image && poisons && arg->is_array &&
            !buffers_fill(own, i, verify_poison(arg->type, usual_set), error))
            return false;
    }
    return true;
}

bool workspace_restores(const Workspace *workspace)
{
    for (guint i = 0; i < workspace->own->args->len; i++) {
        if (workspace->images[i] && workspace->own->operands[i].buffer)
            return true;
    }
    return false;
}

/* Without private arguments the problem's own list is passed, by which the CPU knows a launch that
 * it has seen before. */
bool workspace_launch(Workspace *workspace, void *module, int times, double *ms, GError **error)
{
    Buffers *problem = workspace->problem, *own = workspace->own;
    guint shared = problem->args->len;
    for (guint i = 0; i < workspace->args->len; i++)
        workspace->values[i] = i < shared ? problem->values[i] : own->values[i - shared];
    buffers_mark_changed(problem);
    buffers_mark_changed(own);
    return problem->backend->launch(module, workspace->entry, workspace->args,
                                    own->args->len ? workspace->values : problem->values, times, ms,
                                    error);
}

bool workspace_check_margins(Workspace *workspace, GError **error)
{
    return buffers_check_margins(workspace->problem, error) &&
           buffers_check_margins(workspace->own, error);
}
