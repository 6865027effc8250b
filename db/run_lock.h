/* A run is alive while a lock is held on the byte at its id, in a file beside the history. The
 * kernel lets go of it however the process ends, and no child that execs inherits it. */
#pragma once

#include "db/sql.h"

/* A descriptor that holds the lock until it is closed, or -1 with the error in `sql`. It gives an
 * earlier holder `wait_ms` to let go. */
int run_lock_take(Sql *sql, int64_t run, int wait_ms);
/* True also when there is no telling. */
bool run_lock_is_held(Sql *sql, int64_t run);
/* For a new history, so that runs which outlive a deleted one do not hold its ids. */
void run_lock_forget_all(Sql *sql);
