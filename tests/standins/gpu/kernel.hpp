/* Lets a CUDA or HIP kernel compile as C++ for the CPU. Each thread of a block is a fiber, which
 * runs until its next barrier. There are no warp intrinsics, and no vector or half types. */
#pragma once

#include <math.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>
#include <utility>

#define STANDIN 1
#define __global__
#define __device__
#define __host__
#define __constant__
#define __shared__ static
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)

/* The time that a launch takes on the scripted clock. A kernel may set it, under #ifdef STANDIN. */
static double standin_ms = 1;

static struct {
    unsigned x, y, z;
} threadIdx, blockIdx, blockDim, gridDim;

/* Each `extern __shared__` array. Bytes past those that the launch asked for must stay as they
 * were. */
alignas(16) static char standin_shared[96 << 10];

namespace standin
{
static struct Fiber {
    ucontext_t context;
    bool done;
    char stack[32 << 10];
} fibers[1024], *running;
static ucontext_t scheduler;
static void (*body)(void **);
static void **values;

static void start()
{
    body(values);
    running->done = true;
}

static void run_block()
{
    unsigned count = blockDim.x * blockDim.y * blockDim.z;
    for (Fiber *fiber = fibers; fiber < fibers + count; fiber++) {
        getcontext(&fiber->context);
        fiber->context.uc_stack = {fiber->stack, 0, sizeof fiber->stack};
        fiber->context.uc_link = &scheduler;
        fiber->done = false;
        makecontext(&fiber->context, start, 0);
    }
    for (unsigned left = count, i = 0; left; i = (i + 1) % count) {
        running = &fibers[i];
        if (running->done)
            continue;
        threadIdx = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
        swapcontext(&scheduler, &running->context);
        left -= running->done;
    }
}

static double run(void (*kernel)(void **), const unsigned *shape, unsigned shared, void **given)
{
    body = kernel;
    values = given;
    gridDim = {shape[0], shape[1], shape[2]};
    blockDim = {shape[3], shape[4], shape[5]};
    memset(standin_shared, -1, sizeof standin_shared);
    for (unsigned i = 0; i < gridDim.x * gridDim.y * gridDim.z; i++) {
        blockIdx = {i % gridDim.x, i / gridDim.x % gridDim.y, i / gridDim.x / gridDim.y};
        run_block();
    }
    for (size_t i = shared; i < sizeof standin_shared; i++) {
        if (standin_shared[i] != (char)-1)
            raise(SIGSEGV);
    }
    return standin_ms;
}

template <class... A, size_t... I>
void unpack(void (*kernel)(A...), void **given, std::index_sequence<I...>)
{
    kernel(*(A *)given[I]...);
}

template <class... A> void call(void (*kernel)(A...), void **given)
{
    unpack(kernel, given, std::index_sequence_for<A...>());
}

/* Returns the size of the kernel's argument at `index`, or 0 past the last one. */
template <class... A> size_t size_of(void (*)(A...), size_t index)
{
    const size_t sizes[] = {sizeof(A)..., 0};
    return index < sizeof...(A) ? sizes[index] : 0;
}
} // namespace standin

static inline void __syncthreads()
{
    swapcontext(&standin::running->context, &standin::scheduler);
}

static inline void __trap()
{
    raise(SIGILL);
}

template <class T> T atomicAdd(T *sum, T more)
{
    return std::exchange(*sum, *sum + more);
}

template <class T> T atomicMax(T *most, T other)
{
    return std::exchange(*most, other > *most ? other : *most);
}

#define STANDIN_EXPORT(index, ...) \
    extern "C" double standin_run_##index(const unsigned *shape, unsigned shared, void **given) \
    { \
        return standin::run([](void **all) { standin::call(__VA_ARGS__, all); }, shape, shared, given); \
    } \
    extern "C" size_t standin_parameter_##index(size_t at) \
    { \
        return standin::size_of(__VA_ARGS__, at); \
    }
