/* The sources of one run, as they first were. A ranking of two different programs would mean
 * nothing, so a run does not go on once one has changed. Any thread may call these. */
#pragma once

#include "toolchain/digest.h"

typedef struct Pins Pins;

/* `digests` is lent. */
Pins *pins_new(Digests *digests);
void pins_free(Pins *pins);

/* Pins those of `paths` that are new, and fails if one of the others has changed. */
bool pins_hold(Pins *pins, const char *const *paths, GError **error);
/* Fails if `path` is pinned and has changed. */
bool pins_check(Pins *pins, const char *path, GError **error);
