/* The code that the CUDA and HIP back ends share. Its state is global, since a process uses only
 * one of them. */
#pragma once

#include "backends/backend.h"
#include "backends/dynload.h"
#include "backends/gpu/gpu_api.h"

/* These macros expand the lists of gpu_api.h. */
#define GPU_FIELD(field, parameters, ...) int(*field) parameters; // NOLINT(bugprone-macro-*)
#define GPU_ERROR(name, code, sticky) {#name, code, sticky},

#define GPU_SYMBOL(type, field, name, older, optional)                                             \
    {name, offsetof(type, field), older, optional},

typedef struct {
    GPU_CALLS(GPU_FIELD)
} GpuCalls;

typedef struct {
    const char *name;
    int code;
    bool sticky;
} GpuError;

typedef struct {
    const DeviceKind *kind;
    const GpuCalls *calls;
    const GpuError *errors; /* ends with an entry that has no name */
    /* Loads the driver, which fills `calls`. */
    bool (*start)(GError **error);
    bool (*describe)(int ordinal, Device *device, GError **error);
    /* Makes this the device of all later calls. */
    bool (*enter)(const Device *device, GError **error);
    int (*new_event)(Handle *event);
    int (**elapsed)(float *ms, Handle start, Handle stop); /* where `start` puts it */
    /* This is optional. It adds the size of each parameter as an int, and returns false if the
     * driver cannot tell. */
    bool (*parameter_sizes)(Handle function, GArray *sizes);
    /* This is optional. It is called before a launch with that much shared memory. */
    int (*allow_shared)(Handle function, int fixed, int dynamic);
    /* Launches a function with the entry's cluster, or cooperatively. */
    int (*launch_special)(Handle function, const KernelEntry *entry, Handle stream, void **values);
} GpuVendor;

/* Returns true if `code` is zero. Otherwise the error is "cannot DOING: NAME (CODE)". */
bool gpu_check(int code, const char *doing, GError **error);
/* Returns zero if the device does not report the attribute. */
int gpu_attribute(int device, int attribute);

/* Returns the device's PCI address, interned, or NULL. */
const char *gpu_bus(int device);
/* Sets the model of `device`, whose limits must already be set. */
bool gpu_read_model(int id, Device *device, GError **error);

/* Describes a device without creating a context on it. */
bool gpu_describe(const GpuVendor *vendor, int ordinal, Device *device, GError **error);

/* These implement the functions of the same names in Backend. */
bool gpu_list(const GpuVendor *vendor, GArray *devices, GError **error);
bool gpu_open(const GpuVendor *vendor, int ordinal, Device *device, GError **error);
bool gpu_is_usable(void);
void *gpu_allocate(size_t bytes, GError **error);
void gpu_release(void *buffer, size_t bytes);
void *gpu_view(void *buffer, size_t offset, size_t bytes, GError **error);
bool gpu_write(void *buffer, size_t offset, const void *from, size_t bytes, GError **error);
bool gpu_read(void *buffer, size_t offset, void *to, size_t bytes, GError **error);
bool gpu_write_symbol(void *module, const char *name, const void *from, size_t bytes,
                      GError **error);
void *gpu_load(const KernelEntry *entry, const GPtrArray *args, GError **error);
void gpu_unload(void *module);
bool gpu_launch(void *module, const KernelEntry *entry, const GPtrArray *args, void **values,
                int times, double *ms, GError **error);
bool gpu_flush_cache(GError **error);

#define GPU_BACKEND_FUNCTIONS                                                                      \
    .has_addresses = true, .has_cooperative = true, .is_usable = gpu_is_usable,                    \
    .allocate = gpu_allocate, .release = gpu_release, .view = gpu_view, .write = gpu_write,        \
    .read = gpu_read, .write_symbol = gpu_write_symbol, .load = gpu_load, .unload = gpu_unload,    \
    .launch = gpu_launch, .flush_cache = gpu_flush_cache

/* The programs that nvcc and hipcc build run on these too. */
extern const DeviceKind device_kind_cuda, device_kind_hip;

/* Returns sm_90a for sm_90. From Hopper on, a GPU's own instructions need that letter. */
char *cuda_arch_with_features(const char *arch);
