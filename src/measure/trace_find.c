/* Finds a trace where JAX's profiler puts it: FOLDER/plugins/profile/DATE/HOST.trace.json.gz. */
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "measure/trace.h"

static char *find_newest(const char *folder)
{
    g_auto(GStrv) names = folder_list(folder);
    char *newest = NULL;
    struct timespec latest = {0};
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        struct stat info;
        if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode) ||
            info.st_mtim.tv_sec < latest.tv_sec ||
            (info.st_mtim.tv_sec == latest.tv_sec && info.st_mtim.tv_nsec < latest.tv_nsec))
            continue;
        latest = info.st_mtim;
        g_free(newest);
        newest = g_steal_pointer(&path);
    }
    return newest;
}

/* Returns how many names in `folder` end so; `*path` is one of them. */
static int find_ending(const char *folder, const char *ending, char **path)
{
    g_auto(GStrv) names = folder_list(folder);
    int count = 0;
    for (char **name = names; *name; name++) {
        if (g_str_has_suffix(*name, ending) && count++ == 0)
            *path = g_build_filename(folder, *name, NULL);
    }
    return count;
}

char *trace_find(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup(path);
    g_autofree char *profiles = g_build_filename(path, "plugins", "profile", NULL);
    g_autofree char *newest = find_newest(profiles), *file = NULL;
    const char *folder = newest ? newest : path;
    int count = find_ending(folder, ".trace.json.gz", &file);
    if (count == 0)
        count = find_ending(folder, ".trace.json", &file);
    if (count == 1)
        return g_steal_pointer(&file);
    if (count == 0 && !newest)
        fail_input(error, "%s: there is no profile here", profiles);
    else
        fail_input(error, "%s: expected one *.trace.json.gz, found %d", folder, count);
    return NULL;
}
