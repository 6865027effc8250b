#include "build/file_hash.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

typedef struct {
    struct timespec changed;
    off_t size;
    ino_t inode;
    const char *digest;
} HashedFile;

struct Digests {
    pthread_mutex_t lock;
    GHashTable *seen; /* path to HashedFile */
};

Digests *digests_new(void)
{
    Digests *digests = g_new0(Digests, 1);
    pthread_mutex_init(&digests->lock, NULL);
    digests->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return digests;
}

void digests_free(Digests *digests)
{
    if (!digests)
        return;
    g_hash_table_unref(digests->seen);
    pthread_mutex_destroy(&digests->lock);
    g_free(digests);
}

static const char *read_digest(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return DIGEST_ABSENT;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    unsigned char buffer[65536];
    for (size_t got; (got = fread(buffer, 1, sizeof buffer, file)) > 0;)
        g_checksum_update(sum, buffer, (gssize)got);
    fclose(file);
    return text_intern(g_checksum_get_string(sum));
}

static bool is_unchanged(const HashedFile *seen, const struct stat *info)
{
    return seen && seen->size == info->st_size && seen->inode == info->st_ino &&
           seen->changed.tv_sec == info->st_ctim.tv_sec &&
           seen->changed.tv_nsec == info->st_ctim.tv_nsec;
}

const char *digests_of(Digests *digests, const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return DIGEST_ABSENT;
    pthread_mutex_lock(&digests->lock);
    HashedFile *seen = g_hash_table_lookup(digests->seen, path);
    if (!is_unchanged(seen, &info)) {
        seen = g_new(HashedFile, 1);
        *seen = (HashedFile){info.st_ctim, info.st_size, info.st_ino, read_digest(path)};
        g_hash_table_insert(digests->seen, g_strdup(path), seen);
    }
    const char *digest = seen->digest;
    pthread_mutex_unlock(&digests->lock);
    return digest;
}

void digests_assume(Digests *digests, const char *path, const struct stat *info, const char *digest)
{
    HashedFile seen = {info->st_ctim, info->st_size, info->st_ino, text_intern(digest)};
    pthread_mutex_lock(&digests->lock);
    g_hash_table_insert(digests->seen, g_strdup(path), g_memdup2(&seen, sizeof seen));
    pthread_mutex_unlock(&digests->lock);
}

bool file_is_unsaved(const char *path, const struct stat *info)
{
    struct stat now;
    return stat(path, &now) == 0 && now.st_size == info->st_size && now.st_ino == info->st_ino &&
           now.st_mtim.tv_sec == info->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == info->st_mtim.tv_nsec;
}

void digest_add(GChecksum *key, const char *text)
{
    text = text ? text : "";
    g_checksum_update(key, (const guchar *)text, (gssize)strlen(text) + 1);
}

char *digest_finish(GChecksum *key)
{
    return g_strndup(g_checksum_get_string(key), 32);
}
