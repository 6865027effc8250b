#include "engine/pool.h"

#include <pthread.h>
#include <time.h>

#include "base/units.h"

struct Queue {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    GQueue items;
};

Queue *queue_new(void)
{
    Queue *queue = g_new0(Queue, 1);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->filled, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&queue->lock, NULL);
    return queue;
}

void queue_free(Queue *queue)
{
    g_queue_clear(&queue->items);
    pthread_cond_destroy(&queue->filled);
    pthread_mutex_destroy(&queue->lock);
    g_free(queue);
}

void queue_push(Queue *queue, void *item)
{
    pthread_mutex_lock(&queue->lock);
    g_queue_push_tail(&queue->items, item);
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->filled);
}

void *queue_pop(Queue *queue, double seconds)
{
    double end = clock_now() + seconds;
    struct timespec deadline = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    pthread_mutex_lock(&queue->lock);
    while (seconds > 0 && g_queue_is_empty(&queue->items) &&
           pthread_cond_timedwait(&queue->filled, &queue->lock, &deadline) == 0)
        continue;
    void *item = g_queue_pop_head(&queue->items);
    pthread_mutex_unlock(&queue->lock);
    return item;
}

typedef struct {
    Pool *pool;
    Queue *inbox; /* the member itself, as a task, tells it to end */
    pthread_t thread;
} Member;

struct Pool {
    PoolFunc *work;
    void *context;
    int size;
    Member members[];
};

static void *serve(void *self)
{
    Member *member = self;
    for (void *task; (task = queue_pop(member->inbox, 3600)) != member;) {
        if (task)
            member->pool->work(member->pool->context, task);
    }
    return NULL;
}

Pool *pool_new(int size, PoolFunc *work, void *context)
{
    Pool *pool = g_malloc0(sizeof(Pool) + size * sizeof(Member));
    *pool = (Pool){work, context, size};
    for (Member *member = pool->members; member < pool->members + size; member++) {
        *member = (Member){.pool = pool, .inbox = queue_new()};
        if (pthread_create(&member->thread, NULL, serve, member) != 0)
            g_error("cannot start a thread");
    }
    return pool;
}

void pool_free(Pool *pool)
{
    for (Member *member = pool->members; member < pool->members + pool->size; member++) {
        queue_push(member->inbox, member);
        pthread_join(member->thread, NULL);
        queue_free(member->inbox);
    }
    g_free(pool);
}

void pool_submit(Pool *pool, int member, void *task)
{
    queue_push(pool->members[member].inbox, task);
}
