/* Hashes the files that a run depends on, and notices when one of its sources changes. Any thread
 * may call these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DIGEST_ABSENT "absent"

typedef struct Digests Digests;

Digests *digests_new(void);
void digests_free(Digests *digests);

/* Returns the file's SHA-256 in hexadecimal, interned, or DIGEST_ABSENT. A file is read again only
 * if it has changed. */
const char *digests_of(Digests *digests, const char *path);

/* Adds `text` to a key, so that no two lists of texts give the same one. */
void digest_add(GChecksum *key, const char *text);
/* Adds a file's path and content. */
void digest_add_file(GChecksum *key, Digests *digests, const char *path);
/* Adds a program's real path, size and date, since compilers are too large to read. */
void digest_add_program(GChecksum *key, const char *path);
/* Returns the first 128 bits of the key in hexadecimal. */
char *digest_finish(GChecksum *key);

/* The digest of each source as the run first saw it. A ranking of two different programs would mean
 * nothing, so a run stops once a source has changed. */

typedef struct Pins Pins;

/* `digests` must outlive the result. */
Pins *pins_new(Digests *digests);
void pins_free(Pins *pins);

/* Records those of `paths` that are new, and fails if one of the others has changed. */
bool pins_hold(Pins *pins, const char *const *paths, GError **error);
/* Records what an earlier part of the run saw, a map from path to digest, and fails if any has
 * changed. */
bool pins_restore(Pins *pins, GHashTable *inputs, GError **error);
/* Returns the next recorded path that it has not yet returned, with its digest, or NULL. Both stay
 * valid until the record is freed. */
const char *pins_take_new(Pins *pins, const char **digest);
/* Fails if `path` has been recorded and has changed. */
bool pins_check(Pins *pins, const char *path, GError **error);
