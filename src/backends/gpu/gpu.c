#include "backends/gpu/gpu.h"

#include <inttypes.h>

#include "backends/gpu/hold.h"
#include "backends/gpu/rtc.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

/* Some devices do not report the size of their L2 cache, and AMD's have a larger cache behind
 * it. */
enum { MIN_FLUSH_BYTES = 8 << 20, AMD_FLUSH_BYTES = 512 << 20 };

typedef struct {
    Handle handle, function;
    char *image; /* a driver that loads lazily may read it later */
    int max_threads, fixed_shared;
} Module;

static const GpuVendor *current_vendor;
static const GpuCalls *calls;
static bool has_sticky_error;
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
    has_sticky_error |= !known->name || known->sticky;
    return fail_work(error, "cannot %s: %s (%d)", doing, known->name ? known->name : "error", code);
}

bool gpu_is_usable(void)
{
    return !has_sticky_error;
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

static bool check_arguments(const char *name, const GArray *sizes, const GPtrArray *args,
                            GError **error)
{
    guint count = 0;
    while (count < args->len && !((LaunchArg *)args->pdata[count])->symbol)
        count++;
    if (count != sizes->len)
        return fail_work(error, "%s takes %u arguments, but the spec gives %u", name, sizes->len,
                         count);
    for (guint i = 0; i < count; i++) {
        const LaunchArg *arg = args->pdata[i];
        int given = (int)(arg->is_array ? sizeof(GpuAddress) : dtype_size(arg->type));
        int taken = g_array_index(sizes, int, i);
        if (given != taken)
            return fail_work(error, "argument %u of %s has %d bytes, but %s (%s) has %d", i + 1,
                             name, taken, arg->name,
                             arg->is_array ? "a pointer" : dtype_name(arg->type), given);
    }
    return true;
}

static bool load_function(Module *module, const KernelEntry *entry, const GPtrArray *args,
                          GError **error)
{
    g_auto(Signature) signature = {0};
    size_t size;
    module->image = file_read(entry->binary, G_MAXINT, &size, error);
    if (!module->image || !signature_read(entry->binary, &signature, error) ||
        !gpu_check(calls->load(&module->handle, module->image), "load the build", error) ||
        !gpu_check(calls->function(&module->function, module->handle, signature.symbol),
                   "find the kernel in its build", error))
        return false;
    G_STATIC_ASSERT(GPU_CUDA_KERNEL_THREADS == GPU_HIP_KERNEL_THREADS &&
                    GPU_CUDA_KERNEL_SHARED == GPU_HIP_KERNEL_SHARED);
    calls->function_attribute(&module->max_threads, GPU_CUDA_KERNEL_THREADS, module->function);
    calls->function_attribute(&module->fixed_shared, GPU_CUDA_KERNEL_SHARED, module->function);
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(int));
    if (current_vendor->parameter_sizes && current_vendor->parameter_sizes(module->function, sizes))
        return check_arguments(entry->name, sizes, args, error);
    return !signature.sizes || check_arguments(entry->name, signature.sizes, args, error);
}

void *gpu_load(const KernelEntry *entry, const GPtrArray *args, GError **error)
{
    Module *module = g_new0(Module, 1);
    if (load_function(module, entry, args, error))
        return module;
    gpu_unload(module);
    return NULL;
}

void gpu_unload(void *module)
{
    Module *loaded = module;
    if (loaded->handle)
        gpu_check(calls->unload(loaded->handle), "unload a build", NULL);
    g_free(loaded->image);
    g_free(loaded);
}

/* A driver says only that some value is invalid, so this names the limit that was exceeded. */
static bool check_launch(int code, const Module *module, const KernelEntry *entry, GError **error)
{
    if (gpu_check(code, "launch the kernel", error))
        return true;
    double threads = (double)entry->block[0] * (double)entry->block[1] * (double)entry->block[2];
    int64_t shared = module->fixed_shared + entry->shared;
    if (module->max_threads && threads > module->max_threads)
        return fail_within(error, "a block has %.0f threads, and this kernel allows %d", threads,
                           module->max_threads);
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

static int enqueue(const Module *module, const KernelEntry *entry, void **values, int times)
{
    const int64_t *grid = entry->grid, *block = entry->block;
    int code = 0;
    if (current_vendor->allow_shared)
        code = current_vendor->allow_shared(module->function, module->fixed_shared,
                                            (int)entry->shared);
    if (!code)
        code = hold_begin(calls);
    if (!code)
        code = calls->record(start_event, NULL);
    for (int i = 0; i < times && !code; i++) {
        if (i == HOLD_ROUNDS)
            hold_release();
        code = calls->launch(module->function, grid[0], grid[1], grid[2], block[0], block[1],
                             block[2], entry->shared, NULL, values, NULL);
    }
    if (!code)
        code = calls->record(stop_event, NULL);
    hold_release();
    return code;
}

/* The symbols come last in `values`, so the driver never reaches them. */
bool gpu_launch(void *module, const KernelEntry *entry, G_GNUC_UNUSED const GPtrArray *args,
                void **values, int times, double *ms, GError **error)
{
    if (!check_range(entry, error) ||
        !check_launch(enqueue(module, entry, values, times), module, entry, error))
        return false;
    if (!gpu_check(calls->wait(stop_event), "finish the kernel", error)) {
        has_sticky_error = true;
        return false;
    }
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
