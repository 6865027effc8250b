/* A fair lock among processes and threads, held through a file. It is released when its holder
 * dies. */
#pragma once

#include "base/cancel.h"

typedef struct Lock Lock;

/* Creates the file if it is missing, so that any user can lock it. Each thread needs its own
 * Lock. */
Lock *lock_new(const char *path, GError **error);
void lock_free(Lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lock, lock_free)

typedef enum { LOCK_SHARED, LOCK_EXCLUSIVE } LockMode;

/* Returns false if `cancel` fired first. On a file system without locks, it always succeeds. */
bool lock_take(Lock *lock, LockMode mode, const Cancel *cancel);
/* Returns false if someone else holds the lock. */
bool lock_try(Lock *lock, LockMode mode);
void lock_release(Lock *lock);

/* Returns true if lock_take has been waiting for a while. Any thread may call it. */
bool lock_is_waiting(const Lock *lock);
