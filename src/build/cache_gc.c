#include "build/cache_gc.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "build/cache.h"
#include "build/depends.h"

enum { ID_DIGITS = 8, MIN_KEY_DIGITS = 16 };

typedef struct {
    char *key, *folder;
    double used; /* 0 if it is unfinished */
    double bytes;
    bool spared;
} Entry;

static void entry_free(void *data)
{
    Entry *entry = data;
    g_free(entry->key);
    g_free(entry->folder);
    g_free(entry);
}

/* Returns 0 unless the whole name is hexadecimal. --cache-dir may name a folder that holds other
 * things, and those must stay. */
static size_t count_digits(const char *name)
{
    size_t count = strspn(name, "0123456789abcdef");
    return name[count] ? 0 : count;
}

static bool is_real_folder(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static double count_bytes(const char *path)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return 0;
    if (!S_ISDIR(info.st_mode))
        return (double)info.st_size;
    double bytes = 0;
    g_auto(GStrv) names = folder_list(path);
    for (char **name = names; *name; name++) {
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        bytes += count_bytes(inner);
    }
    return bytes;
}

static double last_used(const char *folder)
{
    g_autofree char *record = g_build_filename(folder, "record", NULL);
    struct stat info;
    if (stat(record, &info) != 0)
        return 0;
    return (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec * 1e-9;
}

/* Returns the set of KEY/ID that these paths lie in. */
static GHashTable *spared_builds(const char *const *paths)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) regex =
        g_regex_new("/builds/([0-9a-f]{16,}/[0-9a-f]{8})/", G_REGEX_RAW, 0, NULL);
    for (; *paths; paths++) {
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(regex, *paths, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL))
            g_hash_table_add(set, g_match_info_fetch(match, 1));
    }
    return set;
}

static void add_entries(GPtrArray *entries, const char *builds, const char *key, GHashTable *spared)
{
    g_autofree char *parent = g_build_filename(builds, key, NULL);
    if (count_digits(key) < MIN_KEY_DIGITS || !is_real_folder(parent))
        return;
    g_auto(GStrv) ids = folder_list(parent);
    for (char **id = ids; *id; id++) {
        g_autofree char *folder = g_build_filename(parent, *id, NULL);
        if (count_digits(*id) != ID_DIGITS || !is_real_folder(folder))
            continue;
        Entry *entry = g_new(Entry, 1);
        *entry = (Entry){g_strdup(key), g_strdup(folder), last_used(folder), count_bytes(folder),
                         g_hash_table_contains(spared, folder + strlen(builds) + 1)};
        g_ptr_array_add(entries, entry);
    }
}

static int compare_use(const void *left, const void *right)
{
    const Entry *a = *(Entry *const *)left, *b = *(Entry *const *)right;
    return (a->used > b->used) - (a->used < b->used);
}

/* Returns an array of Entry, with the least recently used first. */
static GPtrArray *list_entries(const char *cache, const CacheGcRequest *request)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(entry_free);
    g_autoptr(GHashTable) spared = spared_builds(request->spared);
    g_autofree char *builds = g_build_filename(cache, "builds", NULL);
    g_auto(GStrv) keys = folder_list(builds);
    for (char **key = keys; *key; key++)
        add_entries(entries, builds, *key, spared);
    g_ptr_array_sort(entries, compare_use);
    return entries;
}

/* `*removed` is false if the build is being made, or has been used since it was listed. */
static bool try_to_remove(const char *cache, const Entry *entry, bool dry_run, bool *removed,
                          GError **error)
{
    g_autoptr(Lock) lock = cache_lock_key(cache, entry->key, error);
    if (!lock)
        return false;
    *removed = lock_try(lock, LOCK_EXCLUSIVE) && last_used(entry->folder) <= entry->used;
    if (!*removed || dry_run)
        return true;
    /* The record goes first, so that what an interruption leaves counts as unfinished. */
    g_autofree char *record = g_build_filename(entry->folder, "record", NULL);
    if (unlink(record) != 0 && errno != ENOENT)
        return fail_work(error, "%s: cannot remove it: %s", record, g_strerror(errno));
    file_remove_tree(entry->folder);
    return !is_real_folder(entry->folder) ||
           fail_work(error, "%s: cannot remove all of it", entry->folder);
}

static bool trim_entries(const char *cache, const GPtrArray *entries, const CacheGcRequest *request,
                         CacheGcTotals *totals, GError **error)
{
    for (guint i = 0; i < entries->len; i++)
        totals->kept_bytes += ((Entry *)entries->pdata[i])->bytes;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        bool spared = entry->spared || entry->used >= request->spare_since, removed = false;
        bool due = entry->used <= MAX(request->remove_before, 0) ||
                   totals->kept_bytes > request->max_bytes;
        if (due && !spared && !try_to_remove(cache, entry, request->dry_run, &removed, error))
            return false;
        totals->spared += spared;
        totals->kept += !removed;
        totals->freed += removed;
        totals->freed_bytes += removed ? entry->bytes : 0;
        totals->kept_bytes -= removed ? entry->bytes : 0;
    }
    return true;
}

static void trim_portable_index(const char *cache)
{
    g_autofree char *folder = g_build_filename(cache, CACHE_PORTABLE_INDEX, NULL);
    g_auto(GStrv) keys = folder_list(folder);
    for (char **key = keys; *key; key++) {
        g_autofree char *path = g_build_filename(folder, *key, NULL);
        g_autofree char *relative =
            count_digits(*key) >= MIN_KEY_DIGITS ? file_read(path, 4096, NULL, NULL) : NULL;
        if (relative && !holds(cache, relative))
            unlink(path);
    }
}

bool cache_gc(const char *cache, const CacheGcRequest *request, CacheGcTotals *totals,
              GError **error)
{
    *totals = (CacheGcTotals){0};
    g_auto(GStrv) names = folder_list(cache);
    if (!*names &&
        (g_file_test(cache, G_FILE_TEST_IS_DIR) || !g_file_test(cache, G_FILE_TEST_EXISTS)))
        return true;
    g_autofree char *include = cache_include_path(cache);
    if (!holds(cache, OWN_FOLDER_MARK) || !holds(include, "kbench.h"))
        return fail_input(error, "%s is not a build cache of kbench, so it is left alone", cache);
    g_autoptr(GPtrArray) entries = list_entries(cache, request);
    if (!trim_entries(cache, entries, request, totals, error))
        return false;
    if (!request->dry_run)
        trim_portable_index(cache);
    return true;
}
