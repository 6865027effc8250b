/* Compiles only if src/backends/gpu/gpu_api.h agrees with the vendors' headers. */
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <cuda.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <nvml.h>
#include <nvrtc.h>

#include <string_view>
#include <type_traits>

#include "backends/gpu/gpu_api.h"

template <class Ours, class Theirs> constexpr bool alike();

template <class... Ours, class... Theirs>
constexpr bool callbacks_alike(void (*)(Ours...), void (*)(Theirs...))
{
    return (alike<Ours, Theirs>() && ...);
}

/* Checks that our type is passed in the same way as the vendor's, and points to a matching type. */
template <class Ours, class Theirs> constexpr bool alike()
{
    using O = std::remove_cv_t<Ours>;
    using T = std::remove_cv_t<Theirs>;
    if constexpr (std::is_same_v<O, void *>)
        return std::is_pointer_v<T> || (std::is_same_v<T, CUdeviceptr> && sizeof(O) == sizeof(T));
    else if constexpr (std::is_pointer_v<O> && std::is_pointer_v<T>)
        return alike<std::remove_pointer_t<O>, std::remove_pointer_t<T>>();
    else if constexpr (std::is_function_v<O> && std::is_function_v<T>)
        return callbacks_alike((O *)nullptr, (T *)nullptr);
    else if constexpr (std::is_enum_v<T>)
        return std::is_same_v<O, int> && sizeof(T) == sizeof(int);
    else if constexpr (std::is_class_v<O> && std::is_class_v<T>)
        return sizeof(O) == sizeof(T);
    else
        return std::is_same_v<O, T>;
}

template <class... Ours, class Result, class... Theirs>
constexpr bool agrees(int (*)(Ours...), Result (*)(Theirs...))
{
    return alike<int, Result>() && (alike<Ours, Theirs>() && ...);
}

#define AGREES(parameters, name) static_assert(agrees((int(*) parameters) nullptr, &name), #name);

/* A header that maps a name to another has left the first with an old ABI. */
#define TEXT(name) #name
#define BOTH(field, parameters, cuda, hip)                                                         \
    AGREES(parameters, cuda)                                                                       \
    AGREES(parameters, hip)                                                                        \
    static_assert(std::string_view(#cuda) == TEXT(cuda), #cuda);
#define EITHER(field, parameters, name, older) AGREES(parameters, name) AGREES(parameters, older)
#define CONSTANT(ours, value, theirs) static_assert(ours == (long long)theirs, #theirs);
#define ERROR(name, value, sticky) static_assert(name == value, #name);

GPU_CALLS(BOTH)
RTC_CALLS(BOTH)
PTX_CALLS(EITHER)
CUDA_CALLS(EITHER)
CUDA_OPTIONAL_CALLS(EITHER)
HIP_CALLS(EITHER)
NVML_CALLS(EITHER)
NVML_OPTIONAL_CALLS(EITHER)
GPU_CONSTANTS(CONSTANT)
CUDA_ERRORS(ERROR)
HIP_ERRORS(ERROR)

static_assert(offsetof(NvmlField, microseconds) == offsetof(nvmlFieldValue_t, timestamp));
static_assert(offsetof(NvmlField, status) == offsetof(nvmlFieldValue_t, nvmlReturn));
static_assert(offsetof(NvmlField, value) == offsetof(nvmlFieldValue_t, value));

#if HIP_VERSION >= 50500000
HIP_COOPERATIVE_CALLS(EITHER)
#else
#define AS_CUDA(field, parameters, name, older) AGREES(parameters, cuLaunchCooperativeKernel)
HIP_COOPERATIVE_CALLS(AS_CUDA)
#endif

#define SAME_PLACE(ours, our_field, theirs, their_field)                                           \
    static_assert(sizeof(ours) == sizeof(theirs) && alignof(ours) == alignof(theirs) &&            \
                      offsetof(ours, our_field) == offsetof(theirs, their_field),                  \
                  #their_field);
SAME_PLACE(CudaLaunchConfig, grid[0], CUlaunchConfig, gridDimX)
SAME_PLACE(CudaLaunchConfig, grid[2], CUlaunchConfig, gridDimZ)
SAME_PLACE(CudaLaunchConfig, block[0], CUlaunchConfig, blockDimX)
SAME_PLACE(CudaLaunchConfig, block[2], CUlaunchConfig, blockDimZ)
SAME_PLACE(CudaLaunchConfig, shared, CUlaunchConfig, sharedMemBytes)
SAME_PLACE(CudaLaunchConfig, stream, CUlaunchConfig, hStream)
SAME_PLACE(CudaLaunchConfig, attributes, CUlaunchConfig, attrs)
SAME_PLACE(CudaLaunchConfig, attribute_count, CUlaunchConfig, numAttrs)
SAME_PLACE(CudaLaunchAttribute, id, CUlaunchAttribute, id)
SAME_PLACE(CudaLaunchAttribute, value.numbers[0], CUlaunchAttribute, value.cooperative)
SAME_PLACE(CudaLaunchAttribute, value.numbers[0], CUlaunchAttribute, value.clusterDim.x)
SAME_PLACE(CudaLaunchAttribute, value.numbers[1], CUlaunchAttribute, value.clusterDim.y)
SAME_PLACE(CudaLaunchAttribute, value.numbers[2], CUlaunchAttribute, value.clusterDim.z)
static_assert(sizeof(CUtensorMap) == 128 && alignof(CUtensorMap) <= 128);

/* A header has only its own release's layout. */
#if HIP_VERSION_MAJOR < 6
#define hipGetDevicePropertiesR0600 hipGetDeviceProperties
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == HIP_5_ARCH_OFFSET);
#else
static_assert(offsetof(hipDeviceProp_t, gcnArchName) == HIP_6_ARCH_OFFSET);
#endif
static_assert(sizeof(hipDeviceProp_t) <= HIP_PROPERTIES_ROOM);
HIP_OPTIONAL_CALLS(EITHER)
