/* Says which variables of the environment can change a build or a measurement, and which are
 * secret. */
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

bool environment_is_secret(const char *name);
/* Returns `text` with ${NAME} in place of the value of each secret variable. NULL gives NULL. */
char *environment_mask(const char *text);
/* Returns NAME=${NAME} for each of our variables. As the `env` of Placeholders, it leaves a
 * command's variables as they were written. */
GStrv environment_unexpanded(void);
