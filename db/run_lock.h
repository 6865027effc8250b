/* A run is alive while a lock is held on the byte at its id, in a file beside the history. The
 * operating system releases the lock however the process ends, and no child inherits it past exec.
 */
#pragma once

#include "db/sql.h"

/* Returns a descriptor that holds the lock until it is closed, or -1 with the error in `sql`. It
 * waits up to `wait_ms` for an earlier holder. */
int run_lock_take(Sql *sql, int64_t run, int wait_ms);
/* Also returns true if the lock cannot be tested. */
bool run_lock_is_held(Sql *sql, int64_t run);
/* Call this for a new history, so that runs which outlive a deleted one do not hold its ids. */
void run_lock_forget_all(Sql *sql);
