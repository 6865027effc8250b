/* A fair lock among processes and threads, held through a file. It goes when its holder does. */
#pragma once

#include "base/cancel.h"

typedef struct Lock Lock;

/* Makes the file if need be, for any user to lock. Each thread needs a Lock of its own. */
Lock *lock_new(const char *path, GError **error);
void lock_free(Lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lock, lock_free)

typedef enum { LOCK_SHARED, LOCK_EXCLUSIVE } LockMode;

/* False if `cancel` fired first. Where the file system has no locks, it is always taken. */
bool lock_take(Lock *lock, LockMode mode, const Cancel *cancel);
/* False if someone else has it. */
bool lock_try(Lock *lock, LockMode mode);
void lock_release(Lock *lock);

/* True if lock_take has been waiting for a while. Any thread may ask. */
bool lock_is_waiting(const Lock *lock);
