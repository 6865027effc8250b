/* The hold is a callback, which the driver calls on a thread of its own and which waits for the
 * release. Unlike a waiting kernel it needs no compiler, and no profiler counts it.
 *
 * A launch may itself wait for the stream, as when the driver enlarges the threads' stacks. So a
 * hold expires. */
#include "backends/gpu/hold.h"

#include <pthread.h>
#include <time.h>

enum { EXPIRY_NS = 250000000, NS_IN_SECOND = 1000000000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t was_released = PTHREAD_COND_INITIALIZER;
static size_t begun, released; /* counts of holds */
static bool has_expired;

static void wait_for_release(Handle stream G_GNUC_UNUSED, int status G_GNUC_UNUSED, void *number)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += (end.tv_nsec + EXPIRY_NS) / NS_IN_SECOND;
    end.tv_nsec = (end.tv_nsec + EXPIRY_NS) % NS_IN_SECOND;
    pthread_mutex_lock(&mutex);
    int code = 0;
    while (released < GPOINTER_TO_SIZE(number) && !code)
        code = pthread_cond_clockwait(&was_released, &mutex, CLOCK_MONOTONIC, &end);
    has_expired = code != 0;
    pthread_mutex_unlock(&mutex);
}

int hold_begin(const GpuCalls *calls)
{
    pthread_mutex_lock(&mutex);
    size_t number = ++begun;
    pthread_mutex_unlock(&mutex);
    return calls->callback(NULL, wait_for_release, GSIZE_TO_POINTER(number), 0);
}

void hold_release(void)
{
    pthread_mutex_lock(&mutex);
    released = begun;
    pthread_cond_broadcast(&was_released);
    pthread_mutex_unlock(&mutex);
}

bool hold_has_expired(void)
{
    pthread_mutex_lock(&mutex);
    bool answer = has_expired;
    pthread_mutex_unlock(&mutex);
    return answer;
}
