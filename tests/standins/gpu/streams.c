/* Stands in for the part of libcuda.so.1 with which Python kernels are timed. It has two streams
 * that run by the host's clock, and work reaches them after a latency. It shows the order of our
 * calls, and is no evidence about a driver. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static const double LATENCY_US = 5, FLUSH_US = 300;
static double busy_until[2];
static int is_cached, is_lost;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int queue(int stream, double us)
{
    double arrival = now() + LATENCY_US;
    busy_until[stream] = (arrival > busy_until[stream] ? arrival : busy_until[stream]) + us;
    return 0;
}

static int wait_until(double time)
{
    while (now() < time)
        continue;
    return is_lost ? 700 : 0;
}

/* A kernel takes twice as long on a cold cache. One of no length loses the device. */
int launch(int stream, int us)
{
    is_lost |= us == 0;
    queue(stream, is_cached ? us : 2 * us);
    is_cached = 1;
    return 0;
}

int cuCtxGetCurrent(void **context)
{
    *context = busy_until;
    return 0;
}

int cuCtxSynchronize(void)
{
    return wait_until(busy_until[0] > busy_until[1] ? busy_until[0] : busy_until[1]);
}

/* The function is taken to be usleep. */
int cuLaunchHostFunc(void *stream, void *function, uintptr_t us)
{
    return function ? queue(stream != NULL, (double)us) : 1;
}

int cuMemAlloc_v2(void **buffer, size_t bytes)
{
    *buffer = busy_until;
    return bytes == 0;
}

int cuMemsetD8Async(void *buffer, unsigned char byte, size_t bytes, void *stream)
{
    is_cached = 0;
    return buffer && bytes && !byte ? queue(stream != NULL, FLUSH_US) : 1;
}

int cuEventCreate(double **event, unsigned flags)
{
    *event = malloc(sizeof **event);
    return flags != 0;
}

int cuEventRecord(double *event, void *stream)
{
    queue(stream != NULL, 0);
    *event = busy_until[stream != NULL];
    return 0;
}

int cuEventSynchronize(const double *event)
{
    return wait_until(*event);
}

int cuEventElapsedTime(float *ms, const double *start, const double *end)
{
    *ms = (float)((*end - *start) / 1e3);
    return now() < *end ? 600 : 0;
}
