#include "backends/backend.h"

#include "backends/cpu.h"
#include "backends/gpu/gpu.h"
#include "backends/opencl/opencl.h"

const Backend *const backends[] = {
    &backend_cpu, &backend_opencl, &backend_cuda, &backend_hip, NULL,
};

const Backend *backend_find(const char *name)
{
    const Backend *const *backend = backends;
    while (*backend && !g_str_equal((*backend)->name, name))
        backend++;
    return *backend;
}
