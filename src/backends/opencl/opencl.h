/* The files of the OpenCL back end share these declarations. A process uses only one device. */
#pragma once

#include "backends/backend.h"
#include "backends/opencl/api.h"

extern const DeviceKind device_kind_opencl;

/* The first call of opencl_list or opencl_connect fills this. */
extern OpenclApi cl;

typedef struct {
    ClDevice id;
    ClContext context;
    Device device;
} OpenclDevice;

/* Returns true if `code` is success. Otherwise the error is "cannot DOING: CL_NAME". */
bool opencl_check(int code, const char *doing, GError **error);

/* Ordinals run through the devices of all platforms. */
bool opencl_list(GArray *devices, GError **error);
bool opencl_connect(int ordinal, OpenclDevice *device, GError **error);

char *opencl_compiler_version(const KernelCompilation *compilation, GError **error);
bool opencl_compile(const KernelCompilation *compilation, GError **error);
void opencl_warm_compiler(const KernelCompilation *compilation);
/* Loads a ClKernel for each entry of a chain, from the binary that opencl_compile wrote. */
GPtrArray *opencl_load_kernels(const OpenclDevice *device, const KernelEntry *entry,
                               GError **error);
/* Returns the kernel's local memory in bytes, including what its __local arguments were given. */
int64_t opencl_local_memory(const OpenclDevice *device, ClKernel kernel);

/* Checks the `args` that it gets against the kernel's parameters. The kernel may have one more, a
 * __local pointer, and this gives it the entry's `shared` bytes. */
bool opencl_fit_arguments(ClKernel kernel, const KernelEntry *entry, const GPtrArray *args,
                          GError **error);
