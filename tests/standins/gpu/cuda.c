/* The stand-in for libcuda.so.1. The vendor's header gives the functions their versioned names. */
#include <cuda.h>
#include <stdlib.h>

#include "machine.h"

static void *address(CUdeviceptr pointer)
{
    return (void *)pointer; /* NOLINT(performance-no-int-to-ptr) */
}

CUresult cuInit(unsigned flags)
{
    return flags ? FAULT_VALUE : machine_init(getenv("CUDA_VISIBLE_DEVICES"));
}

CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    /* NVRTC crashes on a driver that lacks this. */
    (void)id;
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDriverGetVersion(int *version)
{
    const char *given = getenv("STANDIN_DRIVER");
    *version = given ? (int)strtol(given, NULL, 10) : CUDA_VERSION;
    return 0;
}

CUresult cuDeviceGetCount(int *count)
{
    return machine_count(count);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return machine_describe(ordinal, NULL, 0, NULL);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    return machine_describe(device, name, size, NULL);
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    return machine_describe(device, NULL, 0, uuid->bytes);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    static const int values[][2] = {
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MACHINE_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, MACHINE_SHARED},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, MACHINE_SHARED_OPT_IN},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, MACHINE_CORES},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, MACHINE_L2},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 6},
    };
    return machine_gpu(device) < 0
               ? FAULT_DEVICE
               : machine_look_up(values, sizeof values / sizeof *values, attribute, value);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    int *ordinal = malloc(sizeof *ordinal);
    *ordinal = device;
    *context = (CUcontext)ordinal;
    return machine_describe(device, NULL, 0, NULL);
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    return machine_select(*(int *)context);
}

CUresult cuCtxSynchronize(void)
{
    return machine_wait();
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void *data, unsigned flags)
{
    return stream || flags ? FAULT_VALUE : machine_callback((Callback)(void *)function, data);
}

CUresult cuMemAlloc(CUdeviceptr *buffer, size_t bytes)
{
    return machine_allocate((void **)buffer, bytes);
}

CUresult cuMemFree(CUdeviceptr buffer)
{
    return machine_free(address(buffer));
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes)
{
    return machine_copy(address(to), from, bytes);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes)
{
    return machine_copy(to, address(from), bytes);
}

CUresult cuMemsetD8(CUdeviceptr buffer, unsigned char byte, size_t bytes)
{
    return machine_set(address(buffer), byte, bytes);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return machine_load((Module **)module, image);
}

CUresult cuModuleUnload(CUmodule module)
{
    return machine_unload((Module *)module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    return machine_function((Module **)function, (Module *)module, name);
}

CUresult cuModuleGetGlobal(CUdeviceptr *symbol, size_t *bytes, CUmodule module, const char *name)
{
    return machine_symbol((void **)symbol, bytes, (Module *)module, name);
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *bytes)
{
    return machine_parameter((Module *)function, index, offset, bytes);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        value > MACHINE_SHARED_OPT_IN)
        return CUDA_ERROR_INVALID_VALUE;
    ((Module *)function)->shared_limit = value;
    return 0;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream, void **values,
                        void **extra)
{
    return stream || extra ? FAULT_VALUE
                           : machine_launch((Module *)function,
                                            (unsigned[]){gx, gy, gz, bx, by, bz}, shared, values);
}

/* Blocks run one after another, so a cluster and a cooperative launch are only logged. */
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **values,
                          void **extra)
{
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttributeValue *value = &config->attrs[i].value;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            machine_call("cluster", 100 * value->clusterDim.x + 10 * value->clusterDim.y +
                                        value->clusterDim.z);
        else if (config->attrs[i].id != CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            return CUDA_ERROR_INVALID_VALUE;
        else if (config->gridDimX * config->gridDimY * config->gridDimZ > 2 * MACHINE_CORES)
            return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
        else
            machine_call("cooperative", value->cooperative);
    }
    return cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ,
                          config->blockDimX, config->blockDimY, config->blockDimZ,
                          config->sharedMemBytes, config->hStream, values, extra);
}

/* A map of two dimensions holds its arguments in the order below, for a kernel to read. */
CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                void *start, const cuuint64_t *dims, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    if ((size_t)map % 64 || (size_t)start % 16 || rank != 2 || steps[0] != 1 || steps[1] != 1 ||
        interleave || fill || promotion > CU_TENSOR_MAP_L2_PROMOTION_L2_256B)
        return CUDA_ERROR_INVALID_VALUE;
    *map =
        (CUtensorMap){{(size_t)start, type, dims[0], dims[1], strides[0], box[0], box[1], swizzle}};
    return 0;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    return flags & CU_EVENT_DISABLE_TIMING ? FAULT_VALUE : machine_event((double **)event);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    return stream ? FAULT_HANDLE : machine_record((double *)event);
}

CUresult cuEventSynchronize(CUevent event)
{
    return event ? cuCtxSynchronize() : FAULT_HANDLE;
}

CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end)
{
    return machine_elapsed(ms, (double *)start, (double *)end);
}

CUresult cuDeviceGetPCIBusId(char *bus, int size, CUdevice device)
{
    return machine_bus(device, bus, size);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? MACHINE_THREADS : 0;
    return function ? 0 : FAULT_HANDLE;
}
