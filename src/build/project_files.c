/* What an earlier build left in the folder would count as up to date, so it is withheld where its
 * name gives it away. make is also told to remake all that it has a rule for: see work_tree.c. */
#include "build/project_files.h"

#include <string.h>

#include "base/file.h"
#include "base/words.h"
#include "build/cmake.h"
#include "build/depends.h"

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool is_build_folder(const char *path)
{
    return (holds(path, CMAKE_CACHE) && !holds(path, "CMakeLists.txt")) ||
           holds(path, "meson-private");
}

static bool is_build_state(const char *name)
{
    static const char *const names[] = {CMAKE_CACHE,   "CMakeFiles", ".ninja_log",
                                        ".ninja_deps", ".libs",      NULL};
    return g_strv_contains(names, name) || g_str_has_suffix(name, ".gch");
}

/* One link to a folder is followed, but none within it, so a loop ends. */
static void walk(ProjectFiles *project, const char *folder, int links_left)
{
    g_autofree char *absolute = g_strconcat(project->dir, folder, NULL);
    GStrv names = folder_list(absolute);
    g_hash_table_insert(project->folders, g_strdup(folder), names);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(folder, "/", *name, NULL);
        g_autofree char *full = g_strconcat(project->dir, path, NULL);
        bool is_wanted = !depends_is_ignored(*name) && !is_build_state(*name) &&
                         !g_str_equal(path, project->output);
        bool is_link = g_file_test(full, G_FILE_TEST_IS_SYMLINK);
        if (is_wanted && g_file_test(full, G_FILE_TEST_IS_REGULAR)) {
            words_add(project->paths, path);
            g_hash_table_add(project->files, g_steal_pointer(&path));
            project->has_cmake |= g_str_equal(*name, "CMakeLists.txt");
            project->has_automake |= g_str_equal(*name, "Makefile.am");
        } else if (is_wanted && g_file_test(full, G_FILE_TEST_IS_DIR) && (!is_link || links_left) &&
                   !depends_is_own_folder(absolute, *name) && !is_build_folder(full)) {
            words_add(project->paths, path);
            walk(project, path, links_left - is_link);
        } else {
            g_hash_table_add(project->withheld, g_steal_pointer(&path));
        }
    }
}

/* Returns "k" for both /src/k.c and /build/k.c.o. */
static char *stem_if_it_ends_in(const char *path, const char *const *endings)
{
    const char *name = strrchr(path, '/') + 1;
    const char *ending = strrchr(name, '.');
    return ending && g_strv_contains(endings, ending) ? g_strndup(name, strcspn(name, ".")) : NULL;
}

/* An object with no source of its name may have come ready-made, so it stays. */
static void withhold_objects(ProjectFiles *project)
{
    static const char *const sources[] = {".c", ".cc", ".cpp", ".cxx", ".C",   ".cu", ".hip",
                                          ".s", ".S",  ".f",   ".f90", ".F90", NULL};
    static const char *const objects[] = {".o", ".obj", ".lo", ".d", NULL};
    g_autoptr(GHashTable) stems = new_set();
    for (guint i = 0; i < project->paths->len; i++) {
        char *stem = stem_if_it_ends_in(project->paths->pdata[i], sources);
        if (stem)
            g_hash_table_add(stems, stem);
    }
    for (guint i = project->paths->len; i-- > 0;) {
        const char *path = project->paths->pdata[i];
        g_autofree char *stem = stem_if_it_ends_in(path, objects);
        if (stem && g_hash_table_contains(stems, stem) && g_hash_table_remove(project->files, path))
            g_hash_table_add(project->withheld, g_ptr_array_steal_index(project->paths, i));
    }
}

ProjectFiles *project_files_new(const char *dir, const char *output)
{
    ProjectFiles *project = g_new0(ProjectFiles, 1);
    project->dir = g_strdup(dir);
    project->paths = words_new();
    project->files = new_set();
    project->folders =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
    project->withheld = new_set();
    project->output = g_canonicalize_filename(output, "/");
    g_hash_table_add(project->withheld, g_strdup(project->output));
    walk(project, "", 1);
    withhold_objects(project);
    return project;
}

void project_files_free(ProjectFiles *project)
{
    if (!project)
        return;
    g_free(project->dir);
    g_free(project->output);
    g_ptr_array_unref(project->paths);
    g_hash_table_unref(project->files);
    g_hash_table_unref(project->folders);
    g_hash_table_unref(project->withheld);
    g_free(project);
}

bool path_set_covers(GHashTable *set, const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (char *end = strchr(above, '\0'); end; end = strrchr(above, '/')) {
        *end = '\0';
        if (g_hash_table_contains(set, above))
            return true;
    }
    return false;
}
