/* The SHA-256 of the files that a run depends on, each read once. Any thread may ask. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DIGEST_ABSENT "absent"

typedef struct Digests Digests;

Digests *digests_new(void);
void digests_free(Digests *digests);

/* In hex and interned, or DIGEST_ABSENT. It is read again if it has changed. */
const char *digests_of(Digests *digests, const char *path);

/* Adds `text` to a key, so that no two lists of texts give the same one. */
void digest_add(GChecksum *key, const char *text);
/* Adds a file's path and content. */
void digest_add_file(GChecksum *key, Digests *digests, const char *path);
/* Adds where a program really is, with its size and date: compilers are too large to read. */
void digest_add_program(GChecksum *key, const char *path);
/* 128 bits in hex. */
char *digest_finish(GChecksum *key);

/* The sources of one run, as they first were. A ranking of two different programs would mean
 * nothing, so a run does not go on once one has changed. Any thread may call these. */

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
