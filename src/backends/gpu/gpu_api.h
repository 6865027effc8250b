/* The parts of CUDA, HIP and NVML that kbench uses are declared here, so that it builds without
 * their headers. tests/cli/gpu_api_check.cpp compares all of this with those headers.
 *
 * Every function returns an int, which is zero for success. The names are those that the libraries
 * export: without its _v2, cuMemAlloc is another function, with 32-bit sizes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void *Handle;
/* CUDA uses an unsigned long long for an address, which is passed in the same way. */
typedef void *GpuAddress;
typedef struct {
    unsigned char bytes[16];
} GpuUuid;
typedef void (*GpuCallback)(Handle stream, int status, void *data);
typedef struct {
    unsigned field, scope;
    long long microseconds, latency;
    int type, status;
    unsigned long long value;
} NvmlField;

/* CUlaunchAttribute. A cluster's size and the flag of a cooperative launch both start the value. */
typedef struct {
    int id, padding;
    union {
        unsigned numbers[16];
        void *alignment;
    } value;
} CudaLaunchAttribute;

/* CUlaunchConfig */
typedef struct {
    unsigned grid[3], block[3], shared;
    Handle stream;
    CudaLaunchAttribute *attributes;
    unsigned attribute_count;
} CudaLaunchConfig;

/* X(our name, parameters, CUDA's name, HIP's name) */
#define GPU_CALLS(X)                                                                               \
    X(count, (int *), cuDeviceGetCount, hipGetDeviceCount)                                         \
    X(version, (int *), cuDriverGetVersion, hipRuntimeGetVersion)                                  \
    X(model, (char *, int, int), cuDeviceGetName, hipDeviceGetName)                                \
    X(bus, (char *, int, int), cuDeviceGetPCIBusId, hipDeviceGetPCIBusId)                          \
    X(attribute, (int *, int, int), cuDeviceGetAttribute, hipDeviceGetAttribute)                   \
    X(allocate, (GpuAddress *, size_t), cuMemAlloc_v2, hipMalloc)                                  \
    X(release, (GpuAddress), cuMemFree_v2, hipFree)                                                \
    X(fill, (GpuAddress, unsigned char, size_t), cuMemsetD8_v2, hipMemsetD8)                       \
    X(write, (GpuAddress, const void *, size_t), cuMemcpyHtoD_v2, hipMemcpyHtoD)                   \
    X(read, (void *, GpuAddress, size_t), cuMemcpyDtoH_v2, hipMemcpyDtoH)                          \
    X(load, (Handle *, const void *), cuModuleLoadData, hipModuleLoadData)                         \
    X(unload, (Handle), cuModuleUnload, hipModuleUnload)                                           \
    X(function, (Handle *, Handle, const char *), cuModuleGetFunction, hipModuleGetFunction)       \
    X(global, (GpuAddress *, size_t *, Handle, const char *), cuModuleGetGlobal_v2,                \
      hipModuleGetGlobal)                                                                          \
    X(function_attribute, (int *, int, Handle), cuFuncGetAttribute, hipFuncGetAttribute)           \
    X(launch,                                                                                      \
      (Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,       \
       void **, void **),                                                                          \
      cuLaunchKernel, hipModuleLaunchKernel)                                                       \
    X(callback, (Handle, GpuCallback, void *, unsigned), cuStreamAddCallback,                      \
      hipStreamAddCallback)                                                                        \
    X(record, (Handle, Handle), cuEventRecord, hipEventRecord)                                     \
    X(wait, (Handle), cuEventSynchronize, hipEventSynchronize)

#define RTC_CALLS(X)                                                                               \
    X(version, (int *, int *), nvrtcVersion, hiprtcVersion)                                        \
    X(create, (Handle *, const char *, const char *, int, const char **, const char **),           \
      nvrtcCreateProgram, hiprtcCreateProgram)                                                     \
    X(destroy, (Handle *), nvrtcDestroyProgram, hiprtcDestroyProgram)                              \
    X(add_name, (Handle, const char *), nvrtcAddNameExpression, hiprtcAddNameExpression)           \
    X(compile, (Handle, int, const char **), nvrtcCompileProgram, hiprtcCompileProgram)            \
    X(lowered_name, (Handle, const char *, const char **), nvrtcGetLoweredName,                    \
      hiprtcGetLoweredName)                                                                        \
    X(log_size, (Handle, size_t *), nvrtcGetProgramLogSize, hiprtcGetProgramLogSize)               \
    X(log, (Handle, char *), nvrtcGetProgramLog, hiprtcGetProgramLog)                              \
    X(code_size, (Handle, size_t *), nvrtcGetCUBINSize, hiprtcGetCodeSize)                         \
    X(code, (Handle, char *), nvrtcGetCUBIN, hiprtcGetCode)

/* X(our name, parameters, the vendor's name, an older name or the same) */
#define PTX_CALLS(X)                                                                               \
    X(ptx_size, (Handle, size_t *), nvrtcGetPTXSize, nvrtcGetPTXSize)                              \
    X(ptx, (Handle, char *), nvrtcGetPTX, nvrtcGetPTX)

#define CUDA_CALLS(X)                                                                              \
    X(init, (unsigned), cuInit, cuInit)                                                            \
    X(device, (int *, int), cuDeviceGet, cuDeviceGet)                                              \
    X(uuid, (GpuUuid *, int), cuDeviceGetUuid_v2, cuDeviceGetUuid)                                 \
    X(retain, (Handle *, int), cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain)                 \
    X(enter, (Handle), cuCtxSetCurrent, cuCtxSetCurrent)                                           \
    X(event, (Handle *, unsigned), cuEventCreate, cuEventCreate)                                   \
    X(elapsed, (float *, Handle, Handle), cuEventElapsedTime_v2, cuEventElapsedTime)               \
    X(set_attribute, (Handle, int, int), cuFuncSetAttribute, cuFuncSetAttribute)

#define CUDA_OPTIONAL_CALLS(X)                                                                     \
    X(parameter, (Handle, size_t, size_t *, size_t *), cuFuncGetParamInfo, cuFuncGetParamInfo)     \
    X(launch_with, (const CudaLaunchConfig *, Handle, void **, void **), cuLaunchKernelEx,         \
      cuLaunchKernelEx)                                                                            \
    X(encode_tensor_map,                                                                           \
      (void *, int, uint32_t, void *, const uint64_t *, const uint64_t *, const uint32_t *,        \
       const uint32_t *, int, int, int, int),                                                      \
      cuTensorMapEncodeTiled, cuTensorMapEncodeTiled)

#define HIP_CALLS(X)                                                                               \
    X(enter, (int), hipSetDevice, hipSetDevice)                                                    \
    X(event, (Handle *), hipEventCreate, hipEventCreate)                                           \
    X(elapsed, (float *, Handle, Handle), hipEventElapsedTime, hipEventElapsedTime)

/* ROCm 5.5 added this, with the parameters of cuLaunchCooperativeKernel. */
#define HIP_COOPERATIVE_CALLS(X)                                                                   \
    X(launch_cooperative,                                                                          \
      (Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,       \
       void **),                                                                                   \
      hipModuleLaunchCooperativeKernel, hipModuleLaunchCooperativeKernel)

/* ROCm 6 changed the layout of a device's properties, and kept the old name for the old one. */
#define HIP_OPTIONAL_CALLS(X)                                                                      \
    X(uuid, (GpuUuid *, int), hipDeviceGetUuid, hipDeviceGetUuid)                                  \
    X(properties_5, (void *, int), hipGetDeviceProperties, hipGetDeviceProperties)                 \
    X(properties_6, (void *, int), hipGetDevicePropertiesR0600, hipGetDevicePropertiesR0600)
enum { HIP_5_ARCH_OFFSET = 396, HIP_6_ARCH_OFFSET = 1160, HIP_PROPERTIES_ROOM = 8192 };

#define NVML_CALLS(X)                                                                              \
    X(init, (void), nvmlInit_v2, nvmlInit_v2)                                                      \
    X(by_uuid, (const char *, Handle *), nvmlDeviceGetHandleByUUID, nvmlDeviceGetHandleByUUID)

#define NVML_OPTIONAL_CALLS(X)                                                                     \
    X(by_bus, (const char *, Handle *), nvmlDeviceGetHandleByPciBusId_v2,                          \
      nvmlDeviceGetHandleByPciBusId_v2)                                                            \
    X(clock, (Handle, int, unsigned *), nvmlDeviceGetClockInfo, nvmlDeviceGetClockInfo)            \
    X(temperature, (Handle, int, unsigned *), nvmlDeviceGetTemperature, nvmlDeviceGetTemperature)  \
    X(reasons, (Handle, unsigned long long *), nvmlDeviceGetCurrentClocksEventReasons,             \
      nvmlDeviceGetCurrentClocksThrottleReasons)                                                   \
    X(max_clock, (Handle, int, unsigned *), nvmlDeviceGetMaxClockInfo, nvmlDeviceGetMaxClockInfo)  \
    X(fields, (Handle, int, NvmlField *), nvmlDeviceGetFieldValues, nvmlDeviceGetFieldValues)

/* X(our name, value, the vendor's name) */
#define GPU_CONSTANTS(X)                                                                           \
    X(GPU_CUDA_THREADS, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                              \
    X(GPU_CUDA_SHARED, 8, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)                         \
    X(GPU_CUDA_WARP, 10, CU_DEVICE_ATTRIBUTE_WARP_SIZE)                                            \
    X(GPU_CUDA_CORES, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)                                \
    X(GPU_CUDA_L2, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)                                          \
    X(GPU_CUDA_MAJOR, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)                            \
    X(GPU_CUDA_MINOR, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)                            \
    X(GPU_CUDA_SHARED_OPT_IN, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)           \
    X(GPU_CUDA_KERNEL_THREADS, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                         \
    X(GPU_CUDA_KERNEL_SHARED, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)                              \
    X(GPU_CUDA_KERNEL_DYNAMIC, 8, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)                 \
    X(GPU_CUDA_KERNEL_LARGE_CLUSTER, 14, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)      \
    X(GPU_CUDA_LAUNCH_COOPERATIVE, 2, CU_LAUNCH_ATTRIBUTE_COOPERATIVE)                             \
    X(GPU_CUDA_LAUNCH_CLUSTER, 4, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)                           \
    X(GPU_CUDA_MAP_U8, 0, CU_TENSOR_MAP_DATA_TYPE_UINT8)                                           \
    X(GPU_CUDA_MAP_U16, 1, CU_TENSOR_MAP_DATA_TYPE_UINT16)                                         \
    X(GPU_CUDA_MAP_U32, 2, CU_TENSOR_MAP_DATA_TYPE_UINT32)                                         \
    X(GPU_CUDA_MAP_I32, 3, CU_TENSOR_MAP_DATA_TYPE_INT32)                                          \
    X(GPU_CUDA_MAP_U64, 4, CU_TENSOR_MAP_DATA_TYPE_UINT64)                                         \
    X(GPU_CUDA_MAP_I64, 5, CU_TENSOR_MAP_DATA_TYPE_INT64)                                          \
    X(GPU_CUDA_MAP_F16, 6, CU_TENSOR_MAP_DATA_TYPE_FLOAT16)                                        \
    X(GPU_CUDA_MAP_F32, 7, CU_TENSOR_MAP_DATA_TYPE_FLOAT32)                                        \
    X(GPU_CUDA_MAP_F64, 8, CU_TENSOR_MAP_DATA_TYPE_FLOAT64)                                        \
    X(GPU_CUDA_MAP_BF16, 9, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16)                                      \
    X(GPU_CUDA_MAP_NO_INTERLEAVE, 0, CU_TENSOR_MAP_INTERLEAVE_NONE)                                \
    X(GPU_CUDA_MAP_NO_SWIZZLE, 0, CU_TENSOR_MAP_SWIZZLE_NONE)                                      \
    X(GPU_CUDA_MAP_SWIZZLE_32, 1, CU_TENSOR_MAP_SWIZZLE_32B)                                       \
    X(GPU_CUDA_MAP_SWIZZLE_64, 2, CU_TENSOR_MAP_SWIZZLE_64B)                                       \
    X(GPU_CUDA_MAP_SWIZZLE_128, 3, CU_TENSOR_MAP_SWIZZLE_128B)                                     \
    X(GPU_CUDA_MAP_L2_128, 2, CU_TENSOR_MAP_L2_PROMOTION_L2_128B)                                  \
    X(GPU_CUDA_MAP_ZERO_FILL, 0, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)                                \
    X(GPU_CUDA_NOT_SUPPORTED, 801, CUDA_ERROR_NOT_SUPPORTED)                                       \
    X(GPU_HIP_NOT_SUPPORTED, 801, hipErrorNotSupported)                                            \
    X(GPU_CUDA_INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE)                                         \
    X(GPU_CUDA_OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY)                                         \
    X(GPU_HIP_OUT_OF_MEMORY, 2, hipErrorOutOfMemory)                                               \
    X(GPU_HIP_THREADS, 56, hipDeviceAttributeMaxThreadsPerBlock)                                   \
    X(GPU_HIP_SHARED, 74, hipDeviceAttributeMaxSharedMemoryPerBlock)                               \
    X(GPU_HIP_WARP, 87, hipDeviceAttributeWarpSize)                                                \
    X(GPU_HIP_CORES, 63, hipDeviceAttributeMultiprocessorCount)                                    \
    X(GPU_HIP_L2, 19, hipDeviceAttributeL2CacheSize)                                               \
    X(GPU_HIP_KERNEL_THREADS, 0, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                         \
    X(GPU_HIP_KERNEL_SHARED, 1, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)                              \
    X(GPU_NVML_SM_CLOCK, 1, NVML_CLOCK_SM)                                                         \
    X(GPU_NVML_DIE, 0, NVML_TEMPERATURE_GPU)                                                       \
    X(GPU_NVML_ENERGY, 83, NVML_FI_DEV_TOTAL_ENERGY_CONSUMPTION)                                   \
    X(GPU_NVML_POWER_CAP, 0x4, nvmlClocksEventReasonSwPowerCap)                                    \
    X(GPU_NVML_SLOWDOWN, 0x8, nvmlClocksThrottleReasonHwSlowdown)                                  \
    X(GPU_NVML_WARM, 0x20, nvmlClocksEventReasonSwThermalSlowdown)                                 \
    X(GPU_NVML_HOT, 0x40, nvmlClocksThrottleReasonHwThermalSlowdown)                               \
    X(GPU_NVML_POWER_BRAKE, 0x80, nvmlClocksThrottleReasonHwPowerBrakeSlowdown)

#define GPU_ENUMERATOR(name, value, theirs) name = (value),
enum { GPU_CONSTANTS(GPU_ENUMERATOR) };

/* X(name, value, whether all later calls fail too). The names are listed here because CUDA's stub
 * library cannot name its errors. */
#define CUDA_ERRORS(X)                                                                             \
    X(CUDA_ERROR_INVALID_VALUE, 1, false)                                                          \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2, false)                                                          \
    X(CUDA_ERROR_NOT_INITIALIZED, 3, true)                                                         \
    X(CUDA_ERROR_DEINITIALIZED, 4, true)                                                           \
    X(CUDA_ERROR_STUB_LIBRARY, 34, true)                                                           \
    X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46, true)                                                     \
    X(CUDA_ERROR_NO_DEVICE, 100, true)                                                             \
    X(CUDA_ERROR_INVALID_DEVICE, 101, false)                                                       \
    X(CUDA_ERROR_INVALID_IMAGE, 200, false)                                                        \
    X(CUDA_ERROR_INVALID_CONTEXT, 201, true)                                                       \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209, false)                                                    \
    X(CUDA_ERROR_ECC_UNCORRECTABLE, 214, true)                                                     \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222, false)                                              \
    X(CUDA_ERROR_CONTAINED, 226, true)                                                             \
    X(CUDA_ERROR_INVALID_HANDLE, 400, false)                                                       \
    X(CUDA_ERROR_NOT_FOUND, 500, false)                                                            \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700, true)                                                       \
    X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701, false)                                              \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702, true)                                                        \
    X(CUDA_ERROR_ASSERT, 710, true)                                                                \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714, true)                                                  \
    X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715, true)                                                   \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716, true)                                                    \
    X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717, true)                                                 \
    X(CUDA_ERROR_INVALID_PC, 718, true)                                                            \
    X(CUDA_ERROR_LAUNCH_FAILED, 719, true)                                                         \
    X(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720, false)                                         \
    X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721, true)                                                    \
    X(CUDA_ERROR_NOT_SUPPORTED, 801, false)                                                        \
    X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803, true)                                                \
    X(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810, true)                                                 \
    X(CUDA_ERROR_EXTERNAL_DEVICE, 911, true)                                                       \
    X(CUDA_ERROR_INVALID_CLUSTER_SIZE, 912, false)                                                 \
    X(CUDA_ERROR_UNKNOWN, 999, true)

#define HIP_ERRORS(X)                                                                              \
    X(hipErrorInvalidValue, 1, false)                                                              \
    X(hipErrorOutOfMemory, 2, false)                                                               \
    X(hipErrorNotInitialized, 3, true)                                                             \
    X(hipErrorInvalidConfiguration, 9, false)                                                      \
    X(hipErrorInsufficientDriver, 35, true)                                                        \
    X(hipErrorNoDevice, 100, true)                                                                 \
    X(hipErrorInvalidDevice, 101, false)                                                           \
    X(hipErrorInvalidImage, 200, false)                                                            \
    X(hipErrorInvalidContext, 201, true)                                                           \
    X(hipErrorNoBinaryForGpu, 209, false)                                                          \
    X(hipErrorECCNotCorrectable, 214, true)                                                        \
    X(hipErrorInvalidHandle, 400, false)                                                           \
    X(hipErrorNotFound, 500, false)                                                                \
    X(hipErrorIllegalAddress, 700, true)                                                           \
    X(hipErrorLaunchOutOfResources, 701, false)                                                    \
    X(hipErrorLaunchTimeOut, 702, true)                                                            \
    X(hipErrorAssert, 710, true)                                                                   \
    X(hipErrorLaunchFailure, 719, true)                                                            \
    X(hipErrorCooperativeLaunchTooLarge, 720, false)                                               \
    X(hipErrorNotSupported, 801, false)                                                            \
    X(hipErrorUnknown, 999, true)
