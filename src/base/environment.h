/* Says which variables of the environment can change a build or a measurement. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Every variable counts, except those that belong to a login, a terminal or a job. kbench(1) lists
 * them under ENVIRONMENT. */
bool environment_counts(const char *name);
/* Returns NAME=HASH for each of our variables that counts, sorted by name. */
GStrv environment_hashes(void);
/* Returns one hash of all of those. */
char *environment_digest(void);
