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
/* Pins what an earlier part of the run saw (path to digest), and fails if any has changed. */
bool pins_restore(Pins *pins, GHashTable *inputs, GError **error);
/* A path that was pinned since the last call, with its digest; NULL if there is none. Both are
 * lent for good. */
const char *pins_take_new(Pins *pins, const char **digest);
/* Fails if `path` is pinned and has changed. */
bool pins_check(Pins *pins, const char *path, GError **error);
