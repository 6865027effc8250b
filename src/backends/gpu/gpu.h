/* What the CUDA and HIP back ends have in common. A process uses only one of them. */
#pragma once

#include "backends/backend.h"
#include "backends/dynload.h"
#include "backends/gpu/gpu_api.h"

/* For the lists of gpu_api.h. */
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
    const GpuError *errors; /* up to one with no name */
    /* Loads the driver, and with it `calls`. */
    bool (*start)(GError **error);
    bool (*describe)(int ordinal, Device *device, GError **error);
    /* Makes the device that of all later calls. */
    bool (*enter)(const Device *device, GError **error);
    int (*new_event)(Handle *event);
    int (**elapsed)(float *ms, Handle start, Handle stop); /* where `start` puts it */
    /* Optional. Adds the size of each parameter, as an int; false if there is no telling. */
    bool (*parameter_sizes)(Handle function, GArray *sizes);
    /* Optional. Comes before a launch with that much shared memory. */
    int (*allow_shared)(Handle function, int fixed, int dynamic);
} GpuVendor;

/* True if `code` is zero. Else the error is "cannot DOING: NAME (CODE)". */
bool gpu_check(int code, const char *doing, GError **error);
/* Zero if the device does not say. */
int gpu_attribute(int device, int attribute);

/* The device's address on its bus, interned; or NULL. */
const char *gpu_bus(int device);
/* Fills in its model. */
bool gpu_read_model(int id, Device *device, GError **error);

/* Needs no context. */
bool gpu_describe(const GpuVendor *vendor, int ordinal, Device *device, GError **error);

/* These are as in Backend. */
bool gpu_list(const GpuVendor *vendor, GArray *devices, GError **error);
bool gpu_open(const GpuVendor *vendor, int ordinal, Device *device, GError **error);
bool gpu_is_usable(void);
void *gpu_allocate(size_t bytes, GError **error);
void gpu_release(void *buffer, size_t bytes);
bool gpu_write(void *buffer, const void *from, size_t bytes, GError **error);
bool gpu_read(void *buffer, void *to, size_t bytes, GError **error);
bool gpu_write_symbol(void *module, const char *name, const void *from, size_t bytes,
                      GError **error);
void *gpu_load(const KernelEntry *entry, const GPtrArray *args, GError **error);
void gpu_unload(void *module);
bool gpu_launch(void *module, const KernelEntry *entry, const GPtrArray *args, void **values,
                int times, double *ms, GError **error);
bool gpu_flush_cache(GError **error);

#define GPU_BACKEND_FUNCTIONS                                                                      \
    .is_usable = gpu_is_usable, .allocate = gpu_allocate, .release = gpu_release,                  \
    .write = gpu_write, .read = gpu_read, .write_symbol = gpu_write_symbol, .load = gpu_load,      \
    .unload = gpu_unload, .launch = gpu_launch, .flush_cache = gpu_flush_cache

/* The programs that nvcc and hipcc build run on these too. */
extern const DeviceKind device_kind_cuda, device_kind_hip;
