/* What the files of the OpenCL back end share. A process uses one device. */
#pragma once

#include "backends/backend.h"
#include "backends/opencl/api.h"

extern const DeviceKind device_kind_opencl;

/* Filled by whichever of opencl_list and opencl_connect is called first. */
extern OpenclApi cl;

typedef struct {
    ClDevice id;
    ClContext context;
    Device device;
} OpenclDevice;

/* True if `code` is success. Else the error is "cannot DOING: CL_NAME". */
bool opencl_check(int code, const char *doing, GError **error);

/* Ordinals run through the devices of all platforms. */
bool opencl_list(GArray *devices, GError **error);
bool opencl_connect(int ordinal, OpenclDevice *device, GError **error);

char *opencl_compiler_version(int ordinal, GError **error);
bool opencl_compile(const KernelCompilation *compilation, GError **error);
void opencl_warm_compiler(const KernelCompilation *compilation);
/* From what opencl_compile wrote. */
ClKernel opencl_load_kernel(const OpenclDevice *device, const KernelEntry *entry, GError **error);
/* In bytes, with what its __local arguments have been given. */
int64_t opencl_local_memory(const OpenclDevice *device, ClKernel kernel);

/* Holds `args` against the kernel's parameters. It may have one more, a __local pointer, which is
 * given the entry's `shared` bytes here. */
bool opencl_fit_arguments(ClKernel kernel, const KernelEntry *entry, const GPtrArray *args,
                          GError **error);
