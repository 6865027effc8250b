#include "base/protect.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *inputs, *run_files, *histories; /* sets of absolute paths */

static void remember(GHashTable **set, const char *path)
{
    pthread_mutex_lock(&lock);
    if (!*set)
        *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *real = realpath(path, NULL);
    g_hash_table_add(*set, g_canonicalize_filename(real ? real : path, NULL));
    pthread_mutex_unlock(&lock);
}

void protect_input(const char *path)
{
    remember(&inputs, path);
}

void protect_run_file(const char *path)
{
    remember(&run_files, path);
}

void protect_history(const char *path)
{
    remember(&histories, path);
}

static gboolean is_same_file(void *path, G_GNUC_UNUSED void *value, void *data)
{
    const struct stat *wanted = data;
    struct stat info;
    return stat(path, &info) == 0 && info.st_dev == wanted->st_dev && info.st_ino == wanted->st_ino;
}

static bool is_among(GHashTable *const *set, const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (exists && !S_ISREG(info.st_mode))
        return false;
    pthread_mutex_lock(&lock);
    bool found = *set && (exists ? g_hash_table_find(*set, is_same_file, &info) != NULL
                                 : g_hash_table_contains(*set, absolute));
    pthread_mutex_unlock(&lock);
    return found;
}

/* A history of ours is never opened here, because closing it would drop SQLite's locks. */
static bool is_database(const char *path)
{
    static const char magic[] = "SQLite format 3";
    if (is_among(&histories, path))
        return true;
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char head[sizeof magic];
    bool is = fread(head, sizeof head, 1, file) == 1 && memcmp(head, magic, sizeof head) == 0;
    fclose(file);
    return is;
}

static bool is_side_file(const char *path)
{
    static const char *const endings[] = {"-wal", "-shm", "-journal", "-lock", NULL};
    g_autofree char *real = realpath(path, NULL);
    const char *name = real ? real : path;
    const char *ending = strrchr(name, '-');
    if (!ending || !g_strv_contains(endings, ending))
        return false;
    g_autofree char *database = g_strndup(name, ending - name);
    return is_database(database);
}

bool protect_is_history(const char *path)
{
    return is_side_file(path) || is_database(path);
}

/* A kernel may include an exported header, which the next export must be able to replace. */
static bool is_export(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[256];
    bool is = fgets(line, sizeof line, file) && strstr(line, "Written by kbench");
    fclose(file);
    return is;
}

bool protect_check(const char *path, GError **error)
{
    if (protect_is_history(path))
        return fail_input(error, "%s belongs to a history, so it is not replaced", path);
    if (is_among(&inputs, path))
        return fail_input(error, "%s is an input of this command, so it is not replaced", path);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && is_among(&run_files, path) && !is_export(path))
        return fail_input(error, "%s is a spec or a source of the run, so it is not replaced",
                          path);
    return true;
}
