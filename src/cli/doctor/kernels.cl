/* The kernels of `kbench doctor`. This one source is compiled as C, OpenCL, CUDA and HIP. */
#if defined(__OPENCL_VERSION__)
#define KERNEL __kernel void
#define GLOBAL __global
#define THREAD ((int)get_global_id(0))
#define THREADS ((int)get_global_size(0))
#elif defined(__cplusplus)
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define THREAD ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define THREADS ((int)(gridDim.x * blockDim.x))
#else
#define HOST
#define KERNEL void
#define GLOBAL
#define THREAD 0
#define THREADS 1
#endif

#if defined(PLANTED) || defined(HOST)
enum { RIGHT, WRONG_VALUE, UNWRITTEN, OVERRUN, WRITES_INPUT, FAULT, RIGHT_AGAIN };

KERNEL planted(int n, int bug, GLOBAL float *x, GLOBAL float *y)
{
    for (int i = THREAD; i < n; i += THREADS) {
        int here = i == n - 1 ? bug : RIGHT;
        if (here != UNWRITTEN)
            y[here == FAULT ? i + ((long)n << 32) : i] = x[i] * (here == WRONG_VALUE ? 2.1f : 2);
        if (here == OVERRUN)
            y[n] = x[i];
        if (here == WRITES_INPUT)
            x[i] = 0;
    }
}

/* It runs on the device too, since a GPU's machine may have no C compiler. */
KERNEL planted_reference(int n, int bug, GLOBAL const float *x, GLOBAL float *y)
{
    (void)bug;
    for (int i = THREAD; i < n; i += THREADS)
        y[i] = 2 * x[i];
}
#endif

#ifdef CHAIN
/* Each step waits for the one before, so the time is in proportion to their number. */
KERNEL chain(int steps, GLOBAL unsigned *out)
{
    unsigned x = (unsigned)steps;
    for (int i = 0; i < steps; i++)
        x = (x ^ x >> 15) * 2654435761u + 1;
    *out = x;
}
#endif

#if defined(BANDWIDTH) || defined(PEAK_RATE)
/* A thread works on LANES floats at once. WORKERS is the number of threads. */
#if LANES == 1
typedef float Lanes;
#elif defined(__OPENCL_VERSION__)
typedef float Lanes __attribute__((ext_vector_type(LANES)));
#else
typedef float Lanes __attribute__((vector_size(4 * LANES)));
#endif

#ifdef BANDWIDTH
/* On a CPU each thread reads a part of its own, and on a GPU neighbours read neighbours. */
#define FIRST(thread, count) (LANES == 1 ? (thread) : (thread)*8 * (count))
#define STRIDE (LANES == 1 ? WORKERS : 1)
#define WORK(thread)                                                                               \
    GLOBAL const Lanes *at = (GLOBAL const Lanes *)in + FIRST(thread, count);                      \
    Lanes a = *at, b = a;                                                                          \
    for (int i = 0; i < count; i++, at += 8 * STRIDE) {                                            \
        a += (at[0] + at[STRIDE]) + (at[2 * STRIDE] + at[3 * STRIDE]);                             \
        b += (at[4 * STRIDE] + at[5 * STRIDE]) + (at[6 * STRIDE] + at[7 * STRIDE]);                \
    }                                                                                              \
    ((GLOBAL Lanes *)out)[thread] = a + b;
#else
/* Twelve sums that do not wait for one another keep every multiplier busy. */
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
#define START(i) Lanes sum##i = x + (float)i;
#define STEP(i) sum##i = sum##i * x + x;
#define ADD(i) +sum##i
#define WORK(thread)                                                                               \
    Lanes x = ((GLOBAL const Lanes *)in)[thread];                                                  \
    EACH(START)                                                                                    \
    for (int i = 0; i < count; i++) {                                                              \
        EACH(STEP) EACH(STEP) EACH(STEP) EACH(STEP)                                                \
    }                                                                                              \
    ((GLOBAL Lanes *)out)[thread] = EACH(ADD);
#endif

#ifdef HOST
#include <pthread.h>
#include <stdlib.h>

typedef struct {
    pthread_t id;
    int thread, count;
    const float *in;
    float *out;
} Part;

static void *work(void *self)
{
    const Part *part = self;
    const float *in = part->in;
    float *out = part->out;
    int count = part->count;
    WORK(part->thread)
    return NULL;
}

KERNEL rate(int count, const float *in, float *out)
{
    static Part parts[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        parts[i] = (Part){.thread = i, .count = count, .in = in, .out = out};
        if (pthread_create(&parts[i].id, NULL, work, &parts[i]))
            abort();
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(parts[i].id, NULL);
}
#else
KERNEL rate(int count, GLOBAL const float *in, GLOBAL float *out)
{
    WORK(THREAD)
}
#endif
#endif
