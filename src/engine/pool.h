/* Threads that each take one task at a time. */
#pragma once

#include <glib.h>

/* A queue that any thread may use. */
typedef struct Queue Queue;

Queue *queue_new(void);
void queue_free(Queue *queue);
void queue_push(Queue *queue, void *item);
/* NULL if nothing came within `seconds`. */
void *queue_pop(Queue *queue, double seconds);

typedef struct Pool Pool;
typedef void PoolFunc(void *context, void *task);

Pool *pool_new(int size, PoolFunc *work, void *context);
/* Waits for the tasks that are under way. */
void pool_free(Pool *pool);
void pool_submit(Pool *pool, int member, void *task);
