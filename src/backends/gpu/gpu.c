#include "backends/gpu/gpu.h"

#include <inttypes.h>

#include "backends/gpu/hold.h"
#include "backends/gpu/signature.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

/* Some devices do not report the size of their L2 cache, and AMD's have a larger cache behind
 * it. */
enum { MIN_FLUSH_BYTES = 8 << 20, AMD_FLUSH_BYTES = 512 << 20 };

typedef struct {
    Handle handle;
    int max_threads, fixed_shared;
    int allowed_shared; /* the most dynamic bytes that any launch of the chain gives it */
    GPtrArray *values;  /* for the launch that is under way; or NULL */
} Function;

typedef struct {
    Handle handle;
    char *image;       /* a driver that loads lazily may read it later */
    int expired_holds; /* in a row */
    guint count;
    Function functions[]; /* one for each entry of the chain */
} Module;

static const GpuVendor *current_vendor;
static const GpuCalls *calls;
static bool needs_restart;
static Limits limits;
static Handle start_event, stop_event;
static GpuAddress flush_buffer;

bool gpu_check(int code, const char *doing, GError **error)
{
    if (!code)
        return true;
    const GpuError *known = current_vendor->errors;
    while (known->name && known->code != code)
        known++;
    /* Earlier problems may have filled the device. A caller that takes no error has another way,
     * and for any other the config is tried again in a new worker. */
    G_STATIC_ASSERT(GPU_CUDA_OUT_OF_MEMORY == GPU_HIP_OUT_OF_MEMORY);
    needs_restart |= !known->name || known->sticky || (error && code == GPU_CUDA_OUT_OF_MEMORY);
    return fail_work(error, "cannot %s: %s (%d)", doing, known->name ? known->name : "error", code);
}

bool gpu_is_usable(void)
{
    return !needs_restart;
}

int gpu_attribute(int device, int attribute)
{
    int value = 0;
    return calls->attribute(&value, attribute, device) ? 0 : value;
}

const char *gpu_bus(int device)
{
    char bus[64] = "";
    return calls->bus(bus, sizeof bus - 1, device) ? NULL : text_intern(bus);
}

bool gpu_read_model(int id, Device *device, GError **error)
{
    char model[256] = "";
    if (!gpu_check(calls->model(model, sizeof model - 1, id), "name the GPU", error))
        return false;
    /* Some AMD devices have no name. */
    device->model = *model ? text_intern(model) : device->limits.arch;
    return true;
}

static bool count_devices(const GpuVendor *vendor, int *count, GError **error)
{
    current_vendor = vendor;
    calls = vendor->calls;
    return vendor->start(error) && gpu_check(calls->count(count), "find a GPU", error);
}

bool gpu_describe(const GpuVendor *vendor, int ordinal, Device *device, GError **error)
{
    int count = 0;
    if (!count_devices(vendor, &count, error))
        return false;
    if (ordinal >= count)
        return fail_work(error, "there is no %s:%d; the driver sees %d", vendor->kind->name,
                         ordinal, count);
    g_autofree char *name = g_strdup_printf("%s:%d", vendor->kind->name, ordinal);
    *device = (Device){.name = text_intern(name), .kind = vendor->kind, .ordinal = ordinal};
    return vendor->describe(ordinal, device, error);
}

bool gpu_list(const GpuVendor *vendor, GArray *devices, GError **error)
{
    int count = 0;
    if (!count_devices(vendor, &count, error))
        return false;
    for (int i = 0; i < count; i++) {
        Device device;
        if (!gpu_describe(vendor, i, &device, error))
            return false;
        g_array_append_val(devices, device);
    }
    return true;
}

bool gpu_open(const GpuVendor *vendor, int ordinal, Device *device, GError **error)
{
    if (!gpu_describe(vendor, ordinal, device, error) || !vendor->enter(device, error))
        return false;
    limits = device->limits;
    return gpu_check(vendor->new_event(&start_event), "make an event", error) &&
           gpu_check(vendor->new_event(&stop_event), "make an event", error);
}

void *gpu_allocate(size_t bytes, GError **error)
{
    GpuAddress buffer = NULL;
    g_autofree char *doing = g_strdup_printf("allocate %zu bytes on the GPU", bytes);
    return gpu_check(calls->allocate(&buffer, MAX(bytes, 1)), doing, error) ? buffer : NULL;
}

void gpu_release(void *buffer, G_GNUC_UNUSED size_t bytes)
{
    gpu_check(calls->release(buffer), "free a buffer", NULL);
}

void *gpu_view(void *buffer, size_t offset, G_GNUC_UNUSED size_t bytes,
               G_GNUC_UNUSED GError **error)
{
    return (char *)buffer + offset;
}

bool gpu_write(void *buffer, size_t offset, const void *from, size_t bytes, GError **error)
{
    return !bytes ||
           gpu_check(calls->write((char *)buffer + offset, from, bytes), "copy to the GPU", error);
}

bool gpu_read(void *buffer, size_t offset, void *to, size_t bytes, GError **error)
{
    return !bytes ||
           gpu_check(calls->read(to, (char *)buffer + offset, bytes), "copy from the GPU", error);
}

bool gpu_write_symbol(void *module, const char *name, const void *from, size_t bytes,
                      GError **error)
{
    GpuAddress address = NULL;
    size_t room = 0;
    g_autofree char *doing = g_strdup_printf("find the symbol %s", name);
    if (!gpu_check(calls->global(&address, &room, ((Module *)module)->handle, name), doing, error))
        return false;
    if (bytes > room)
        return fail_work(error, "the symbol %s holds %zu bytes, but the spec gives it %zu", name,
                         room, bytes);
    return gpu_write(address, 0, from, bytes, error);
}

static const char *name_kind(const LaunchArg *arg)
{
    if (arg->form == FORM_STRUCT || arg->form == FORM_TENSOR_MAP)
        return arg->form == FORM_STRUCT ? "a struct" : "a tensor map";
    return arg->is_array || arg->form == FORM_NULL ? "a pointer" : dtype_name(arg->type);
}

static bool check_arguments(const KernelEntry *entry, const GArray *sizes, const GPtrArray *all,
                            GError **error)
{
    g_autoptr(GPtrArray) args = kernel_entry_pick(entry, all, all->pdata);
    if (args->len != sizes->len)
        return fail_work(error, "%s takes %u arguments, but the spec gives %u", entry->name,
                         sizes->len, args->len);
    for (guint i = 0; i < args->len; i++) {
        const LaunchArg *arg = args->pdata[i];
        int given = (int)launch_arg_passed_bytes(arg), taken = g_array_index(sizes, int, i);
        if (given != taken)
            return fail_work(error, "argument %u of %s has %d bytes, but %s (%s) has %d", i + 1,
                             entry->name, taken, arg->name, name_kind(arg), given);
    }
    return true;
}

static bool load_function(Function *function, Handle module, const Signature *signature,
                          const KernelEntry *entry, const GPtrArray *args, GError **error)
{
    if (!gpu_check(calls->function(&function->handle, module, signature->symbol),
                   "find the kernel in its build", error))
        return false;
    G_STATIC_ASSERT(GPU_CUDA_KERNEL_THREADS == GPU_HIP_KERNEL_THREADS &&
                    GPU_CUDA_KERNEL_SHARED == GPU_HIP_KERNEL_SHARED);
    calls->function_attribute(&function->max_threads, GPU_CUDA_KERNEL_THREADS, function->handle);
    calls->function_attribute(&function->fixed_shared, GPU_CUDA_KERNEL_SHARED, function->handle);
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(int));
    if (current_vendor->parameter_sizes && current_vendor->parameter_sizes(function->handle, sizes))
        return check_arguments(entry, sizes, args, error);
    return !signature->sizes || check_arguments(entry, signature->sizes, args, error);
}

/* A driver loads code from any toolkit of its own major release or an earlier one. */
static bool check_toolkit(const Signature *signature, GError **error)
{
    int driver = 0;
    if (!signature->cuda_major || calls->version(&driver) || signature->cuda_major <= driver / 1000)
        return true;
    return fail_backend(error, BACKEND_FATAL,
                        "the kernel was compiled by CUDA %d, but the driver is for CUDA %d.%d (set "
                        "CUDA_HOME to a toolkit of release %d, or update the driver)",
                        signature->cuda_major, driver / 1000, driver % 1000 / 10, driver / 1000);
}

static bool load_module(Module *module, const KernelEntry *first, const GPtrArray *args,
                        GError **error)
{
    g_assert(first);
    size_t size;
    module->image = file_read(first->binary, G_MAXINT, &size, error);
    g_autoptr(GArray) signatures =
        module->image ? signatures_read(first->binary, module->count, error) : NULL;
    if (!signatures || !check_toolkit(&g_array_index(signatures, Signature, 0), error) ||
        !gpu_check(calls->load(&module->handle, module->image), "load the build", error))
        return false;
    guint i = 0;
    for (const KernelEntry *entry = first; entry; entry = entry->next, i++) {
        Function *function = &module->functions[i];
        if (!load_function(function, module->handle, &g_array_index(signatures, Signature, i),
                           entry, args, error))
            return false;
        int64_t most = 0;
        for (const KernelEntry *other = first; other; other = other->next)
            most = MAX(most, g_str_equal(other->name, entry->name) ? other->shared : 0);
        function->allowed_shared = (int)MIN(most, G_MAXINT);
    }
    return true;
}

void *gpu_load(const KernelEntry *entry, const GPtrArray *args, GError **error)
{
    guint count = 0;
    for (const KernelEntry *other = entry; other; other = other->next)
        count++;
    Module *module = g_malloc0(sizeof *module + count * sizeof(Function));
    module->count = count;
    if (load_module(module, entry, args, error))
        return module;
    gpu_unload(module);
    return NULL;
}

void gpu_unload(void *module)
{
    Module *loaded = module;
    if (loaded->handle)
        gpu_check(calls->unload(loaded->handle), "unload a build", NULL);
    for (guint i = 0; i < loaded->count; i++)
        g_clear_pointer(&loaded->functions[i].values, g_ptr_array_unref);
    g_free(loaded->image);
    g_free(loaded);
}

/* A driver says only that some value is invalid, so this names the limit that was exceeded. */
static bool check_launch(int code, const Function *function, const KernelEntry *entry,
                         GError **error)
{
    if (!code)
        return true;
    g_autofree char *doing = g_strconcat("launch ", entry->name, NULL);
    gpu_check(code, doing, error);
    double threads = (double)entry->block[0] * (double)entry->block[1] * (double)entry->block[2];
    int64_t shared = function->fixed_shared + entry->shared;
    if (function->max_threads && threads > function->max_threads)
        return fail_within(error, "a block has %.0f threads, and this kernel allows %d", threads,
                           function->max_threads);
    if (limits.max_shared && shared > limits.max_shared)
        return fail_within(error,
                           "a block has %" PRId64 " bytes of shared memory, and the device"
                           " allows %" PRId64,
                           shared, limits.max_shared);
    return false;
}

static bool check_range(const KernelEntry *entry, GError **error)
{
    int64_t largest = entry->shared;
    for (int i = 0; i < 3; i++)
        largest = MAX(largest, MAX(entry->grid[i], entry->block[i]));
    return largest <= G_MAXINT ||
           fail_work(error, "%" PRId64 " is too large for a grid, a block or shared memory",
                     largest);
}

/* Does all that can be done before the start event. */
static bool prepare_chain(Module *module, const KernelEntry *entry, const GPtrArray *args,
                          void **values, GError **error)
{
    for (Function *function = module->functions; entry; entry = entry->next, function++) {
        g_clear_pointer(&function->values, g_ptr_array_unref);
        function->values = kernel_entry_pick(entry, args, values);
        if (!check_range(entry, error))
            return false;
        int code = current_vendor->allow_shared
                       ? current_vendor->allow_shared(function->handle, function->fixed_shared,
                                                      function->allowed_shared)
                       : 0;
        if (!check_launch(code, function, entry, error))
            return false;
    }
    return true;
}

/* Queues each launch of a prepared chain once. */
static bool enqueue_chain(const Module *module, const KernelEntry *entry, Handle stream,
                          GError **error)
{
    for (const Function *function = module->functions; entry; entry = entry->next, function++) {
        const int64_t *grid = entry->grid, *block = entry->block;
        void **values = function->values->pdata;
        int code = entry->cluster[0] || entry->cooperative
                       ? current_vendor->launch_special(function->handle, entry, stream, values)
                       : calls->launch(function->handle, grid[0], grid[1], grid[2], block[0],
                                       block[1], block[2], entry->shared, stream, values, NULL);
        if (!check_launch(code, function, entry, error))
            return false;
    }
    return true;
}

static bool record(Handle event, GError **error)
{
    return gpu_check(calls->record(event, NULL), "launch the kernel", error);
}

/* A kernel whose every launch waits for the stream, as under a profiler, is no longer held. */
static bool is_held(const Module *module)
{
    enum { MOST_EXPIRED_HOLDS = 3 };
    return module->expired_holds < MOST_EXPIRED_HOLDS;
}

static bool enqueue(const Module *module, const KernelEntry *entry, int times, GError **error)
{
    bool is_queued =
        (!is_held(module) || gpu_check(hold_begin(calls), "launch the kernel", error)) &&
        record(start_event, error);
    for (int i = 0; is_queued && i < times; i++) {
        if (i && (guint)i * module->count >= HOLD_ROUNDS)
            hold_release();
        is_queued = enqueue_chain(module, entry, NULL, error);
    }
    is_queued = is_queued && record(stop_event, error);
    hold_release();
    return is_queued;
}

bool gpu_launch(void *module, const KernelEntry *entry, const GPtrArray *args, void **values,
                int times, double *ms, GError **error)
{
    if (!prepare_chain(module, entry, args, values, error) || !enqueue(module, entry, times, error))
        return false;
    if (!gpu_check(calls->wait(stop_event), "finish the kernel", error)) {
        needs_restart = true;
        return false;
    }
    Module *own = module;
    if (is_held(own))
        own->expired_holds = hold_has_expired() ? own->expired_holds + 1 : 0;
    float elapsed = 0;
    if (!gpu_check((*current_vendor->elapsed)(&elapsed, start_event, stop_event), "time the kernel",
                   error))
        return false;
    *ms = (double)elapsed / times;
    return true;
}

/* The fill comes before the start event in the same stream, so there is no need to wait for it. */
bool gpu_flush_cache(GError **error)
{
    size_t bytes = MAX(2 * limits.l2, MIN_FLUSH_BYTES);
    if (limits.arch && g_regex_match_simple("^gfx(9[45].|1...)$", limits.arch, 0, 0))
        bytes = AMD_FLUSH_BYTES;
    if (!flush_buffer)
        flush_buffer = gpu_allocate(bytes, error);
    return flush_buffer && gpu_check(calls->fill(flush_buffer, 0, bytes), "flush the cache", error);
}
