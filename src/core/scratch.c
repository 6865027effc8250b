#include "core/scratch.h"

#include <sys/stat.h>

#include "base/file.h"
#include "build/cache.h"

#define LOCK_NAME "lock"

static char *parent_path(void)
{
    g_autofree char *cache = cache_default_path(NULL);
    return g_strconcat(cache, "-checkouts", NULL);
}

static Lock *lock_in(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, LOCK_NAME, NULL);
    return lock_new(path, error);
}

/* Only the holder of this lock makes or removes a folder. */
static Lock *lock_parent(const char *parent, GError **error)
{
    Lock *lock = folder_make(parent, error) ? lock_in(parent, error) : NULL;
    if (lock)
        lock_take(lock, LOCK_EXCLUSIVE, NULL);
    return lock;
}

static void remove_abandoned(const char *parent)
{
    g_auto(GStrv) names = folder_list(parent);
    for (char **name = names; *name; name++) {
        g_autofree char *folder = g_build_filename(parent, *name, NULL);
        g_autoptr(Lock) lock = g_str_equal(*name, LOCK_NAME) ? NULL : lock_in(folder, NULL);
        if (lock && lock_try(lock, LOCK_EXCLUSIVE))
            file_remove_tree(folder);
    }
}

Scratch *scratch_new(const char *name, GError **error)
{
    g_autofree char *parent = parent_path();
    g_autoptr(Lock) turn = lock_parent(parent, error);
    if (!turn)
        return NULL;
    chmod(parent, S_IRWXU); /* The sources may be private. */
    remove_abandoned(parent);
    g_autofree char *real = file_real_path(parent);
    g_autofree char *path = NULL;
    for (int copy = 1; !path || g_file_test(path, G_FILE_TEST_EXISTS); copy++) {
        g_free(path);
        path = g_strdup_printf("%s/%s-%d", real, name, copy);
    }
    Lock *lock = folder_make(path, error) ? lock_in(path, error) : NULL;
    if (!lock)
        return NULL;
    lock_take(lock, LOCK_EXCLUSIVE, NULL);
    Scratch *scratch = g_new(Scratch, 1);
    *scratch = (Scratch){g_steal_pointer(&path), lock};
    return scratch;
}

void scratch_free(Scratch *scratch)
{
    if (!scratch)
        return;
    g_autofree char *parent = parent_path();
    Lock *turn = lock_parent(parent, NULL);
    file_remove_tree(scratch->path);
    lock_free(scratch->lock);
    g_clear_pointer(&turn, lock_free);
    g_free(scratch->path);
    g_free(scratch);
}
