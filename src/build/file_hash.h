/* Hashes the files that a run depends on, and notices when one of its sources changes. Any thread
 * may call these functions. */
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

/* The digest of each source as the run first saw it. A ranking of two different programs would mean
 * nothing, so a run stops once a source has changed. */

typedef struct SourceHashes SourceHashes;

/* `digests` must outlive the result. */
SourceHashes *source_hashes_new(Digests *digests);
void source_hashes_free(SourceHashes *hashes);

/* Records those of `paths` that are new, and fails if one of the others has changed. */
bool source_hashes_record(SourceHashes *hashes, const char *const *paths, GError **error);
/* Records what an earlier part of the run saw, a map from path to digest, and fails if any has
 * changed. */
bool source_hashes_restore(SourceHashes *hashes, GHashTable *inputs, GError **error);
/* Returns the next recorded path that it has not yet returned, with its digest, or NULL. Both stay
 * valid until the record is freed. */
const char *source_hashes_take_new(SourceHashes *hashes, const char **digest);
/* Fails if `path` has been recorded and has changed. */
bool source_hashes_check(SourceHashes *hashes, const char *path, GError **error);
/* Returns the digest that is recorded for `path`, or NULL. */
const char *source_hashes_digest(SourceHashes *hashes, const char *path);
#define source_hashes_copy_if_changed(hashes, path) ((void)(hashes), (char *)NULL)
