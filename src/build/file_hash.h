/* Hashes the files that a run depends on. Any thread may call these functions. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

#define DIGEST_ABSENT "absent"

typedef struct Digests Digests;

Digests *digests_new(void);
void digests_free(Digests *digests);

/* Returns the file's SHA-256 in hexadecimal, interned, or DIGEST_ABSENT. A file is read again only
 * if it has changed. */
const char *digests_of(Digests *digests, const char *path);

/* Saves reading a file whose digest is known, and which is now as `info` describes. */
void digests_assume(Digests *digests, const char *path, const struct stat *info,
                    const char *digest);

/* Tells whether the file has not been written or replaced since `info` described it. */
bool file_is_unsaved(const char *path, const struct stat *info);

/* Adds `text` to a key, so that no two lists of texts give the same one. */
void digest_add(GChecksum *key, const char *text);
/* Returns the first 128 bits of the key in hexadecimal. */
char *digest_finish(GChecksum *key);
