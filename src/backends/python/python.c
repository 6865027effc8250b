/* The Python back end. Its device is the child process of backends/python/child.h.
 *
 * A buffer is a region of shared memory. The child may keep the kernel's own array elsewhere, such
 * as on a GPU, and a kernel returns its outputs in arrays of its own. So a buffer that has been
 * written is marked for the child to copy before the next launch, and one that a launch has made
 * stale is fetched before it is read. A module is nothing, since the child sets a config up when it
 * is first launched, and keeps it for as long as memory allows. */
#include <string.h>

#include "backends/python/child.h"
#include "backends/python/triton.h"
#include "base/error.h"
#include "base/json.h"
#include "base/units.h"

/* Waiting for an idle GPU takes some microseconds, and a busy host adds to that. */
static const double LEFT_OVER_MS = 0.05, LEFT_OVER_SHARE = 0.1;

typedef struct PythonBuffer {
    struct PythonBuffer *whole; /* itself, unless it is a view */
    size_t start;               /* in the region */
    /* The rest is set only in a whole buffer. */
    SharedRegion *region;
    bool is_dirty;
    char *stale; /* the argument to fetch, as JSON; NULL if the region is up to date */
    size_t array_start, array_bytes; /* of that argument */
} PythonBuffer;

static GPtrArray *stale_buffers; /* since the latest launch */
static bool is_next_cold;

static bool open_python(int ordinal G_GNUC_UNUSED, Device *device, GError **error G_GNUC_UNUSED)
{
    *device = device_cpu();
    stale_buffers = g_ptr_array_new();
    return true;
}

static void *allocate(size_t bytes, GError **error)
{
    SharedRegion *region = python_region_new(bytes, error);
    if (!region)
        return NULL;
    PythonBuffer *buffer = g_new(PythonBuffer, 1);
    *buffer = (PythonBuffer){.whole = buffer, .region = region, .is_dirty = true};
    return buffer;
}

static void mark_fresh(PythonBuffer *buffer)
{
    g_clear_pointer(&buffer->stale, g_free);
    g_ptr_array_remove_fast(stale_buffers, buffer);
}

static void release(void *self, size_t bytes G_GNUC_UNUSED)
{
    g_autofree PythonBuffer *buffer = self;
    mark_fresh(buffer);
    python_region_free(buffer->region);
}

static void *view(void *self, size_t offset, size_t bytes G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED)
{
    PythonBuffer *buffer = self;
    PythonBuffer part = {.whole = buffer->whole, .start = buffer->start + offset};
    return g_memdup2(&part, sizeof part);
}

static bool fetch(PythonBuffer *whole, GError **error)
{
    if (!whole->stale)
        return true;
    g_autoptr(GString) request = python_request_new("fetch");
    json_append_key(request, "args");
    g_string_append(request, whole->stale);
    mark_fresh(whole);
    g_autoptr(json_object) reply = python_ask(request, error);
    return reply != NULL;
}

static bool write_buffer(void *self, size_t offset, const void *from, size_t bytes, GError **error)
{
    const PythonBuffer *buffer = self;
    PythonBuffer *whole = buffer->whole;
    size_t start = buffer->start + offset;
    bool covers_array =
        start <= whole->array_start && start + bytes >= whole->array_start + whole->array_bytes;
    if (covers_array)
        mark_fresh(whole);
    if (!fetch(whole, error))
        return false;
    memcpy(whole->region->data + start, from, bytes);
    whole->is_dirty = true;
    return true;
}

static bool read_buffer(void *self, size_t offset, void *to, size_t bytes, GError **error)
{
    const PythonBuffer *buffer = self;
    if (!fetch(buffer->whole, error))
        return false;
    memcpy(to, buffer->whole->region->data + buffer->start + offset, bytes);
    return true;
}

static void *load(const KernelEntry *entry G_GNUC_UNUSED, const GPtrArray *args G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED)
{
    return (void *)&backend_python;
}

static void unload(void *module G_GNUC_UNUSED)
{
}

static bool flush_cache(GError **error G_GNUC_UNUSED)
{
    is_next_cold = true;
    return true;
}

static PythonBuffer *buffer_of(const LaunchArg *arg, void *value)
{
    return arg->is_array ? *(PythonBuffer **)value : NULL;
}

static void append_buffer(GString *list, const LaunchArg *arg, const PythonBuffer *buffer)
{
    python_append_arg(list, arg, buffer->whole->region, buffer->start, buffer->whole->is_dirty);
}

static void mark_stale(const LaunchArg *arg, const PythonBuffer *buffer)
{
    GString *list = g_string_new("[");
    append_buffer(list, arg, buffer);
    PythonBuffer *whole = buffer->whole;
    whole->stale = g_string_free(g_string_append_c(list, ']'), false);
    whole->array_start = buffer->start;
    whole->array_bytes = launch_arg_bytes(arg);
    g_ptr_array_add(stale_buffers, whole);
}

/* A wider type of the same kind holds all that the reference's does, and only costs time. */
static bool can_stand_for(Dtype type, Dtype wanted)
{
    bool is_same_kind = dtype_is_float(type) == dtype_is_float(wanted);
    bool is_wider = dtype_size(type) > dtype_size(wanted);
    bool is_as_wide = !dtype_is_float(type) && dtype_size(type) == dtype_size(wanted);
    return type == wanted || (is_same_kind && (is_wider || is_as_wide));
}

static bool check_types(const LaunchArg *arg, json_object *names, GError **error)
{
    for (size_t i = 0; i < json_length(names); i++) {
        const char *name = json_as_text(json_at(names, i));
        Dtype type;
        if (!dtype_parse(name, &type) || !can_stand_for(type, arg->type))
            return fail_backend(error, BACKEND_WRONG,
                                "%s is %s, but the reference's is %s (if that is meant, make the "
                                "reference return %s)",
                                arg->name, name, dtype_name(arg->type), name);
    }
    return true;
}

static bool launch(void *module G_GNUC_UNUSED, const KernelEntry *entry, const GPtrArray *args,
                   void **values, int times, double *ms, GError **error)
{
    g_autoptr(GString) request = python_request_new("launch");
    python_put_function(request, "kernel", entry);
    json_put_value(request, "times", value_int(times));
    json_put_value(request, "cold", value_bool(is_next_cold));
    json_append_key(request, "args");
    g_string_append_c(request, '[');
    for (guint i = 0; i < args->len; i++) {
        const PythonBuffer *buffer = buffer_of(args->pdata[i], values[i]);
        if (buffer)
            append_buffer(request, args->pdata[i], buffer);
    }
    g_string_append_c(request, ']');
    is_next_cold = false;
    while (stale_buffers->len)
        mark_fresh(stale_buffers->pdata[0]);
    g_autoptr(json_object) reply = python_ask(request, error);
    *ms = json_get_number(reply, "ms");
    /* A launch that has failed may have left anything in the child's copies. */
    for (guint i = 0; i < args->len; i++) {
        const PythonBuffer *buffer = buffer_of(args->pdata[i], values[i]);
        if (buffer)
            buffer->whole->is_dirty = !reply;
    }
    for (guint i = 0; i < args->len; i++) {
        const LaunchArg *arg = args->pdata[i];
        const PythonBuffer *buffer = buffer_of(arg, values[i]);
        json_object *types = json_get(json_get(reply, "stale"), arg->name);
        if (buffer && types)
            mark_stale(arg, buffer);
        if (!check_types(arg, types, error))
            return false;
    }
    return reply != NULL;
}

static bool probe(GError **error)
{
    g_autoptr(GString) request = python_request_new("probe");
    g_autoptr(json_object) reply = python_ask(request, error);
    const char *stored = json_get_text(reply, "stored");
    const char *late = json_get_text(reply, "late");
    double left_over_ms = json_get_number(reply, "left_over_ms");
    double ms = json_get_number(reply, "ms");
    if (stored)
        return fail_backend(error, BACKEND_WRONG,
                            "%s is a stored answer, which a call does not compute", stored);
    if (late)
        return fail_backend(error, BACKEND_WRONG,
                            "another thread writes %s after the call has returned", late);
    if (left_over_ms > LEFT_OVER_MS + LEFT_OVER_SHARE * ms) {
        g_autofree char *time = units_format_time(left_over_ms);
        return fail_backend(error, BACKEND_WRONG,
                            "it leaves %s of work on another stream, where it is not timed (make "
                            "the current stream wait for that one)",
                            time);
    }
    return reply != NULL;
}

/* The build makes this list from python/kbench/_child. */
extern const char *const python_child_files[];

static const WorkerScript script = {
    .variable = "PYTHON",
    .program = "python3",
    .folder = "kbench_child",
    .main = "__main__.py",
    .files = python_child_files,
};

#define PYTHON_DEVICE                                                                              \
    .open = open_python, .is_usable = python_is_usable, .allocate = allocate, .release = release,  \
    .view = view, .release_view = g_free, .write = write_buffer, .read = read_buffer,              \
    .load = load, .unload = unload, .launch = launch, .probe = probe, .flush_cache = flush_cache

const Backend backend_python = {
    .name = "python",
    .language = "Python",
    .extensions = {".py"},
    .makes_inputs = true,
    .script = &script,
    PYTHON_DEVICE,
};

/* These are Python kernels whose configs are compiled first, in the build pool. */
const Backend backend_triton = {
    .name = "triton",
    .language = "Python",
    .extensions = {".triton.py"},
    .makes_inputs = true,
    .script = &triton_script,
    .can_fork_compiler = triton_can_fork_compiler,
    .compiler_version = triton_compiler_version,
    .compile = triton_compile,
    .warm_compiler = triton_serve_compilations,
    PYTHON_DEVICE,
};
