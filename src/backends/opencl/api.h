/* The part of OpenCL 1.2 that kbench uses is declared here, so that it builds without the headers.
 * tests/cli/test_kernel_opencl.py compares each line with those headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The tags are OpenCL's own, which makes the types the same. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
typedef struct _cl_platform_id *ClPlatform;
typedef struct _cl_device_id *ClDevice;
typedef struct _cl_context *ClContext;
typedef struct _cl_command_queue *ClQueue;
typedef struct _cl_mem *ClMemory;
typedef struct _cl_program *ClProgram;
typedef struct _cl_kernel *ClKernel;
typedef struct _cl_event *ClEvent;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* clang-format off */
#define OPENCL_CONSTANTS(X) \
    X(DEVICE_TYPE_CPU, 2) \
    X(DEVICE_TYPE, 0x1000) \
    X(DEVICE_MAX_COMPUTE_UNITS, 0x1002) \
    X(DEVICE_MAX_WORK_GROUP_SIZE, 0x1004) \
    X(DEVICE_GLOBAL_MEM_CACHE_SIZE, 0x101E) \
    X(DEVICE_LOCAL_MEM_SIZE, 0x1023) \
    X(DEVICE_NAME, 0x102B) \
    X(DRIVER_VERSION, 0x102D) \
    X(DEVICE_VERSION, 0x102F) \
    X(DEVICE_UUID_KHR, 0x106A) \
    X(DEVICE_WARP_SIZE_NV, 0x4003) \
    X(DEVICE_WAVEFRONT_WIDTH_AMD, 0x4043) \
    X(QUEUE_PROFILING_ENABLE, 2) \
    X(COMPLETE, 0) \
    X(MEM_READ_WRITE, 1) \
    X(BUFFER_CREATE_TYPE_REGION, 0x1220) \
    X(PROGRAM_BINARY_SIZES, 0x1165) \
    X(PROGRAM_BINARIES, 0x1166) \
    X(PROGRAM_BUILD_LOG, 0x1183) \
    X(KERNEL_NUM_ARGS, 0x1191) \
    X(KERNEL_ARG_ADDRESS_QUALIFIER, 0x1196) \
    X(KERNEL_ARG_TYPE_NAME, 0x1198) \
    X(KERNEL_ARG_ADDRESS_LOCAL, 0x119C) \
    X(KERNEL_ARG_ADDRESS_PRIVATE, 0x119E) \
    X(KERNEL_LOCAL_MEM_SIZE, 0x11B2) \
    X(PROFILING_COMMAND_START, 0x1282) \
    X(PROFILING_COMMAND_END, 0x1283)

#define OPENCL_ERRORS(X) \
    X(DEVICE_NOT_AVAILABLE, -2) \
    X(COMPILER_NOT_AVAILABLE, -3) \
    X(MEM_OBJECT_ALLOCATION_FAILURE, -4) \
    X(OUT_OF_RESOURCES, -5) \
    X(OUT_OF_HOST_MEMORY, -6) \
    X(BUILD_PROGRAM_FAILURE, -11) \
    X(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) \
    X(INVALID_VALUE, -30) \
    X(INVALID_COMMAND_QUEUE, -36) \
    X(INVALID_BINARY, -42) \
    X(INVALID_BUILD_OPTIONS, -43) \
    X(INVALID_KERNEL_NAME, -46) \
    X(INVALID_ARG_VALUE, -50) \
    X(INVALID_ARG_SIZE, -51) \
    X(INVALID_KERNEL_ARGS, -52) \
    X(INVALID_WORK_GROUP_SIZE, -54) \
    X(INVALID_WORK_ITEM_SIZE, -55) \
    X(INVALID_BUFFER_SIZE, -61) \
    X(INVALID_GLOBAL_WORK_SIZE, -63)
/* clang-format on */

#define OPENCL_ENUMERATOR(name, value) OPENCL_##name = (value),
enum { OPENCL_CONSTANTS(OPENCL_ENUMERATOR) OPENCL_ERRORS(OPENCL_ENUMERATOR) };
#define OPENCL_DEVICE_TYPE_ALL 0xFFFFFFFFU

/* These are the last parameters of every clGet...Info and of every clEnqueue... function. */
#define OPENCL_QUERY uint32_t, size_t, void *, size_t *
#define OPENCL_EVENTS uint32_t, const ClEvent *, ClEvent *

#define OPENCL_FUNCTIONS(X)                                                                        \
    X(int, GetPlatformIDs, uint32_t, ClPlatform *, uint32_t *)                                     \
    X(int, GetDeviceIDs, ClPlatform, uint64_t, uint32_t, ClDevice *, uint32_t *)                   \
    X(int, GetDeviceInfo, ClDevice, OPENCL_QUERY)                                                  \
    X(ClContext, CreateContext, const intptr_t *, uint32_t, const ClDevice *,                      \
      void (*)(const char *, const void *, size_t, void *), void *, int *)                         \
    X(ClQueue, CreateCommandQueue, ClContext, ClDevice, uint64_t, int *)                           \
    X(ClMemory, CreateBuffer, ClContext, uint64_t, size_t, void *, int *)                          \
    X(ClMemory, CreateSubBuffer, ClMemory, uint64_t, uint32_t, const void *, int *)                \
    X(int, ReleaseMemObject, ClMemory)                                                             \
    X(ClProgram, CreateProgramWithSource, ClContext, uint32_t, const char **, const size_t *,      \
      int *)                                                                                       \
    X(ClProgram, CreateProgramWithBinary, ClContext, uint32_t, const ClDevice *, const size_t *,   \
      const unsigned char **, int *, int *)                                                        \
    X(int, BuildProgram, ClProgram, uint32_t, const ClDevice *, const char *,                      \
      void (*)(ClProgram, void *), void *)                                                         \
    X(int, GetProgramInfo, ClProgram, OPENCL_QUERY)                                                \
    X(int, GetProgramBuildInfo, ClProgram, ClDevice, OPENCL_QUERY)                                 \
    X(int, ReleaseProgram, ClProgram)                                                              \
    X(ClKernel, CreateKernel, ClProgram, const char *, int *)                                      \
    X(int, GetKernelInfo, ClKernel, OPENCL_QUERY)                                                  \
    X(int, GetKernelArgInfo, ClKernel, uint32_t, OPENCL_QUERY)                                     \
    X(int, GetKernelWorkGroupInfo, ClKernel, ClDevice, OPENCL_QUERY)                               \
    X(int, SetKernelArg, ClKernel, uint32_t, size_t, const void *)                                 \
    X(int, ReleaseKernel, ClKernel)                                                                \
    X(int, EnqueueWriteBuffer, ClQueue, ClMemory, uint32_t, size_t, size_t, const void *,          \
      OPENCL_EVENTS)                                                                               \
    X(int, EnqueueReadBuffer, ClQueue, ClMemory, uint32_t, size_t, size_t, void *, OPENCL_EVENTS)  \
    X(int, EnqueueFillBuffer, ClQueue, ClMemory, const void *, size_t, size_t, size_t,             \
      OPENCL_EVENTS)                                                                               \
    X(int, EnqueueNDRangeKernel, ClQueue, ClKernel, uint32_t, const size_t *, const size_t *,      \
      const size_t *, OPENCL_EVENTS)                                                               \
    X(ClEvent, CreateUserEvent, ClContext, int *)                                                  \
    X(int, SetUserEventStatus, ClEvent, int)                                                       \
    X(int, WaitForEvents, uint32_t, const ClEvent *)                                               \
    X(int, GetEventProfilingInfo, ClEvent, OPENCL_QUERY)                                           \
    X(int, ReleaseEvent, ClEvent)                                                                  \
    X(int, Finish, ClQueue)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define OPENCL_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct {
    OPENCL_FUNCTIONS(OPENCL_MEMBER)
} OpenclApi;
