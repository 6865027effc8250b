#include "build/installed.h"

#include <string.h>

#include "base/file.h"
#include "base/words.h"

struct Installed {
    char *project;
    GPtrArray *prefixes;
};

/* A compiler at PREFIX/bin/NAME has its headers and libraries under PREFIX, unless that is a folder
 * in which people keep their own work. */
static void add_toolchain(Installed *installed, const char *program)
{
    const char *bin = g_strrstr(program, "/bin/");
    if (!bin || bin == program)
        return;
    g_autofree char *prefix = g_strndup(program, bin - program);
    g_autofree char *home = file_real_path(g_get_home_dir());
    g_autofree char *lib = g_build_filename(prefix, "lib", NULL);
    if (!installed_holds(installed, program) && !file_is_within(installed->project, prefix) &&
        !file_is_within(home, prefix) && !file_is_within(prefix, installed->project) &&
        g_file_test(lib, G_FILE_TEST_IS_DIR))
        words_add(installed->prefixes, prefix);
}

Installed *installed_new(const char *project, const Observation *observation)
{
    Installed *installed = g_new(Installed, 1);
    *installed = (Installed){file_real_path(project), words_new()};
    words_add(installed->prefixes, "/usr", "/lib", "/lib32", "/lib64", "/bin", "/sbin", "/etc",
              "/opt", "/nix/store", "/gnu/store", "/snap");
    for (guint i = 0; observation && i < observation->accesses->len; i++) {
        const Access *access = observation->accesses->pdata[i];
        if (access->uses & USE_EXECUTE && access->before.st_mode)
            add_toolchain(installed, access->real);
    }
    return installed;
}

void installed_free(Installed *installed)
{
    if (!installed)
        return;
    g_free(installed->project);
    g_ptr_array_unref(installed->prefixes);
    g_free(installed);
}

bool installed_holds(const Installed *installed, const char *path)
{
    if (strstr(path, "/site-packages/") || strstr(path, "/lib/python3"))
        return true;
    for (guint i = 0; i < installed->prefixes->len; i++) {
        const char *prefix = installed->prefixes->pdata[i];
        /* A project may itself lie under such a prefix, as /usr/src/app does. */
        if (file_is_within(path, prefix))
            return !file_is_within(installed->project, prefix) ||
                   !file_is_within(path, installed->project);
    }
    return false;
}
