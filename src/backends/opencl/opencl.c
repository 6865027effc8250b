/* The OpenCL back end's buffers and launches. A module is a list of ClKernel, with one for each
 * entry of a chain, and a buffer is a ClMemory. */
#include "backends/opencl/opencl.h"

#include <inttypes.h>

#include "backends/opencl/pocl.h"
#include "base/error.h"
#include "base/words.h"

/* Some drivers report only the first level of cache. */
enum { MIN_FLUSH_BYTES = 64 << 20 };

static OpenclDevice current;
static ClQueue queue;
static bool has_sticky_error;

static bool open_device(int ordinal, Device *device, GError **error)
{
    if (!opencl_connect(ordinal, &current, error))
        return false;
    int code = 0;
    *device = current.device;
    queue =
        cl.CreateCommandQueue(current.context, current.id, OPENCL_QUEUE_PROFILING_ENABLE, &code);
    return opencl_check(code, "make a command queue", error);
}

static bool is_usable(void)
{
    return !has_sticky_error;
}

/* OpenCL leaves a context undefined once a command has failed in it. */
static bool check_command(int code, const char *doing, GError **error)
{
    has_sticky_error |= code != 0;
    return opencl_check(code, doing, error);
}

static void *allocate(size_t bytes, GError **error)
{
    int code = 0;
    ClMemory buffer =
        cl.CreateBuffer(current.context, OPENCL_MEM_READ_WRITE, MAX(bytes, 1), NULL, &code);
    g_autofree char *doing = g_strdup_printf("allocate %zu bytes", bytes);
    return opencl_check(code, doing, error) ? buffer : NULL;
}

static void release(void *buffer, size_t bytes G_GNUC_UNUSED)
{
    cl.ReleaseMemObject(buffer);
}

static void *view(void *buffer, size_t offset, size_t bytes, GError **error)
{
    int code = 0;
    const size_t region[] = {offset, bytes};
    ClMemory part = cl.CreateSubBuffer(buffer, OPENCL_MEM_READ_WRITE,
                                       OPENCL_BUFFER_CREATE_TYPE_REGION, region, &code);
    return opencl_check(code, "make a sub-buffer", error) ? part : NULL;
}

static void release_view(void *part)
{
    cl.ReleaseMemObject(part);
}

static bool write_buffer(void *buffer, size_t offset, const void *from, size_t bytes,
                         GError **error)
{
    return !bytes || check_command(cl.EnqueueWriteBuffer(queue, buffer, true, offset, bytes, from,
                                                         0, NULL, NULL),
                                   "copy to the device", error);
}

static bool read_buffer(void *buffer, size_t offset, void *to, size_t bytes, GError **error)
{
    return !bytes || check_command(cl.EnqueueReadBuffer(queue, buffer, true, offset, bytes, to, 0,
                                                        NULL, NULL),
                                   "copy from the device", error);
}

/* When a launch exceeds these limits, drivers give only an error code, or abort. */
static bool check_limits(ClKernel kernel, const KernelEntry *entry, GError **error)
{
    const Limits *limits = &current.device.limits;
    double threads = (double)entry->block[0] * (double)entry->block[1] * (double)entry->block[2];
    if (threads > (double)limits->max_threads)
        return fail_work(error, "a block of %.0f threads is over the device's limit of %" PRId64,
                         threads, limits->max_threads);
    int64_t bytes = opencl_local_memory(&current, kernel);
    return bytes <= limits->max_shared ||
           fail_work(error,
                     "%" PRId64 " bytes of local memory are over the device's limit of %" PRId64,
                     bytes, limits->max_shared);
}

static void unload(void *module)
{
    g_ptr_array_unref(module);
}

static void *load(const KernelEntry *entry, const GPtrArray *args, GError **error)
{
    g_autoptr(GPtrArray) kernels = opencl_load_kernels(&current, entry, error);
    for (guint i = 0; kernels && entry; entry = entry->next, i++) {
        g_autoptr(GPtrArray) passed = kernel_entry_pick(entry, args, args->pdata);
        if (!opencl_fit_arguments(kernels->pdata[i], entry, passed, error))
            return NULL;
    }
    return g_steal_pointer(&kernels);
}

/* One module may serve launches whose arguments differ, so they are fitted each time. */
static bool set_arguments(ClKernel kernel, const KernelEntry *entry, const GPtrArray *all,
                          void **all_values, GError **error)
{
    g_autoptr(GPtrArray) args = kernel_entry_pick(entry, all, all->pdata);
    g_autoptr(GPtrArray) values = kernel_entry_pick(entry, all, all_values);
    if (!opencl_fit_arguments(kernel, entry, args, error))
        return false;
    for (guint i = 0; i < args->len; i++) {
        const LaunchArg *arg = args->pdata[i];
        int code = arg->role == ROLE_LOCAL
                       ? cl.SetKernelArg(kernel, i, arg->count * dtype_size(arg->type), NULL)
                       : cl.SetKernelArg(kernel, i, launch_arg_passed_bytes(arg), values->pdata[i]);
        if (!opencl_check(code, "pass it", error))
            return fail_within(error, "argument %u (%s) of %s", i + 1, arg->name, entry->name);
    }
    return true;
}

/* `gate` may be NULL. The command's event is added to `events`. */
static bool enqueue(ClKernel kernel, const KernelEntry *entry, ClEvent gate, GPtrArray *events,
                    GError **error)
{
    size_t local[3], global[3];
    for (int i = 0; i < 3; i++) {
        local[i] = (size_t)entry->block[i];
        if (!g_size_checked_mul(&global[i], local[i], (size_t)entry->grid[i]))
            return fail_work(error, "the grid is too large");
    }
    ClEvent event = NULL;
    int code = cl.EnqueueNDRangeKernel(queue, kernel, (uint32_t)MAX(entry->dimensions, 1), NULL,
                                       global, local, gate != NULL, gate ? &gate : NULL, &event);
    if (!code)
        g_ptr_array_add(events, event);
    return opencl_check(code, "launch the kernel", error);
}

/* Waits for the commands, and adds the time from the first one's start to the last one's end. */
static int add_time(const GPtrArray *events, double *ms)
{
    uint64_t start = 0, end = 0;
    int code = cl.WaitForEvents(events->len, (const ClEvent *)events->pdata);
    if (!code)
        code = cl.GetEventProfilingInfo(events->pdata[0], OPENCL_PROFILING_COMMAND_START,
                                        sizeof start, &start, NULL);
    if (!code)
        code = cl.GetEventProfilingInfo(events->pdata[events->len - 1],
                                        OPENCL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    *ms += (double)(int64_t)(end - start) / 1e6;
    return code;
}

static void release_event(void *event)
{
    cl.ReleaseEvent(event);
}

/* A chain is held back until all of it is queued, so that the device never waits for the host. */
static bool run_chain(const GPtrArray *kernels, const KernelEntry *entry, double *ms,
                      GError **error)
{
    g_assert(entry);
    int code = 0;
    ClEvent gate = entry->next ? cl.CreateUserEvent(current.context, &code) : NULL;
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(release_event);
    bool is_queued = opencl_check(code, "make an event", error);
    for (guint i = 0; is_queued && entry; entry = entry->next, i++)
        is_queued = enqueue(kernels->pdata[i], entry, i ? NULL : gate, events, error);
    if (gate)
        code = cl.SetUserEventStatus(gate, OPENCL_COMPLETE);
    if (!code && events->len)
        code = add_time(events, ms);
    if (gate)
        cl.ReleaseEvent(gate);
    return check_command(code, "finish the kernel", is_queued ? error : NULL) && is_queued;
}

static bool launch(void *module, const KernelEntry *first, const GPtrArray *args, void **values,
                   int times, double *ms, GError **error)
{
    const GPtrArray *kernels = module;
    guint index = 0;
    for (const KernelEntry *entry = first; entry; entry = entry->next) {
        ClKernel kernel = kernels->pdata[index++];
        if (!set_arguments(kernel, entry, args, values, error) ||
            !check_limits(kernel, entry, error))
            return false;
    }
    *ms = 0;
    for (int i = 0; i < times; i++) {
        if (!run_chain(kernels, first, ms, error))
            return false;
    }
    *ms /= times;
    return true;
}

static bool flush_cache(GError **error)
{
    static void *scratch;
    static const uint32_t pattern = 0x01020304;
    size_t bytes = MAX((size_t)current.device.limits.l2 * 2, MIN_FLUSH_BYTES);
    if (!scratch && !(scratch = allocate(bytes, error)))
        return false;
    int code =
        cl.EnqueueFillBuffer(queue, scratch, &pattern, sizeof pattern, 0, bytes, 0, NULL, NULL);
    return check_command(code ? code : cl.Finish(queue), "flush the cache", error);
}

/* OpenCL optimises fully or not at all, and has one level of debugging. */
static void add_levels(GPtrArray *words, const char *optimization, const char *debug)
{
    if (g_strcmp0(optimization, "0") == 0)
        words_add(words, "-cl-opt-disable");
    if (g_strcmp0(debug, "full") == 0 || g_strcmp0(debug, "line-tables") == 0)
        words_add(words, "-g");
}

const Backend backend_opencl = {
    .name = "opencl",
    .language = "OpenCL",
    .extensions = {".cl"},
    .kind = &device_kind_opencl,
    .has_grid = true,
    .has_local = true,
    .add_levels = add_levels,
    .wants_launch_shape = true,
    .can_fork_compiler = pocl_is_compiler,
    .list = opencl_list,
    .compiler_version = opencl_compiler_version,
    .compile = opencl_compile,
    .digest_code = pocl_digest_code,
    .warm_compiler = opencl_warm_compiler,
    .open = open_device,
    .is_usable = is_usable,
    .allocate = allocate,
    .release = release,
    .view = view,
    .release_view = release_view,
    .write = write_buffer,
    .read = read_buffer,
    .load = load,
    .unload = unload,
    .launch = launch,
    .flush_cache = flush_cache,
};
