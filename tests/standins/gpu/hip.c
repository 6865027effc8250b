/* The stand-in for libamdhip64.so, which also contains hiprtc, as in ROCm 5. */
#define __HIP_PLATFORM_AMD__ /* NOLINT */
#include <glib.h>            /* first, since HIP makes __noinline__ a macro */
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#define RTC(name) hiprtc##name
#define CODE hiprtcGetCode
#define CODE_SIZE hiprtcGetCodeSize
#define STRINGS const char **
#define REAL "STANDIN_HIPRTC"
#include "compiler.h"

/* HIP needs no call to initialise it. The tests set only one visibility mask at a time. */
__attribute__((constructor)) static void start(void)
{
    const char *mask = getenv("ROCR_VISIBLE_DEVICES");
    mask = mask ? mask : getenv("HIP_VISIBLE_DEVICES");
    machine_init(mask ? mask : getenv("CUDA_VISIBLE_DEVICES"));
    machine_select(0);
}

hipError_t hipRuntimeGetVersion(int *version)
{
    *version = HIP_VERSION;
    return 0;
}

hipError_t hipGetDeviceCount(int *count)
{
    return machine_count(count);
}

hipError_t hipSetDevice(int device)
{
    return machine_select(device);
}

hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device)
{
    return machine_describe(device, name, size, NULL);
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
    *properties = (hipDeviceProp_t){.gcnArchName = "gfx90a:sramecc+:xnack-"};
    return hipDeviceGetName(properties->name, sizeof properties->name, device);
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    static const int values[][2] = {
        {hipDeviceAttributeMaxThreadsPerBlock, MACHINE_THREADS},
        {hipDeviceAttributeMaxSharedMemoryPerBlock, MACHINE_SHARED},
        {hipDeviceAttributeWarpSize, 64},
        {hipDeviceAttributeMultiprocessorCount, MACHINE_CORES},
        {hipDeviceAttributeL2CacheSize, MACHINE_L2},
    };
    return machine_gpu(device) < 0
               ? FAULT_DEVICE
               : machine_look_up(values, sizeof values / sizeof *values, attribute, value);
}

hipError_t hipDeviceSynchronize(void)
{
    return machine_wait();
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t function, void *data,
                                unsigned flags)
{
    return stream || flags ? FAULT_VALUE : machine_callback((Callback)(void *)function, data);
}

hipError_t hipMalloc(void **buffer, size_t bytes)
{
    return machine_allocate(buffer, bytes);
}

hipError_t hipFree(void *buffer)
{
    return machine_free(buffer);
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t to, void *from, size_t bytes)
{
    return machine_copy(to, from, bytes);
}

hipError_t hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t bytes)
{
    return machine_copy(to, from, bytes);
}

hipError_t hipMemsetD8(hipDeviceptr_t buffer, unsigned char byte, size_t bytes)
{
    return machine_set(buffer, byte, bytes);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    return machine_load((Module **)module, image);
}

hipError_t hipModuleUnload(hipModule_t module)
{
    return machine_unload((Module *)module);
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name)
{
    return machine_function((Module **)function, (Module *)module, name);
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *symbol, size_t *bytes, hipModule_t module,
                              const char *name)
{
    return machine_symbol(symbol, bytes, (Module *)module, name);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared,
                                 hipStream_t stream, void **values, void **extra)
{
    return stream || extra ? FAULT_VALUE
                           : machine_launch((Module *)function,
                                            (unsigned[]){gx, gy, gz, bx, by, bz}, shared, values);
}

/* The header of ROCm 5.2 does not declare this. */
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned gx, unsigned gy,
                                            unsigned gz, unsigned bx, unsigned by, unsigned bz,
                                            unsigned shared, hipStream_t stream, void **values)
{
    machine_call("cooperative", 1);
    return hipModuleLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, values, NULL);
}

hipError_t hipEventCreate(hipEvent_t *event)
{
    return machine_event((double **)event);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    return stream ? FAULT_HANDLE : machine_record((double *)event);
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
    return event ? hipDeviceSynchronize() : FAULT_HANDLE;
}

hipError_t hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t end)
{
    return machine_elapsed(ms, (double *)start, (double *)end);
}

hipError_t hipDeviceGetPCIBusId(char *bus, int size, int device)
{
    return machine_bus(device, bus, size);
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t function)
{
    *value = attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? MACHINE_THREADS : 0;
    return function ? 0 : FAULT_HANDLE;
}
