#include "build/depends.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/words.h"

/* The path is not made canonical, because after a link `..` is not the folder before it. */
static char *absolute_path(const char *path, const char *dir)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *current = dir ? NULL : g_get_current_dir();
    return g_build_filename(dir ? dir : current, g_str_has_prefix(path, "./") ? path + 2 : path,
                            NULL);
}

static bool add_if_file(GPtrArray *paths, const char *name, const char *dir)
{
    g_autofree char *path = absolute_path(name, dir);
    bool is_file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    if (is_file)
        words_add(paths, path);
    return is_file;
}

char *depends_find_program(const char *name, const char *dir)
{
    g_autofree char *path = strchr(name, '/') ? absolute_path(name, dir) : g_strdup(name);
    return g_find_program_in_path(path);
}

/* Splits roughly as a shell would. It serves a word that is a whole command, as after `sh -c`. */
static GStrv split_command(const char *text)
{
    return g_strsplit_set(text, " \t\r\n;&|()'\"", -1);
}

static bool names_interpreter(const char *path)
{
    char start[2] = "";
    FILE *file = fopen(path, "re");
    bool names = file && fread(start, 1, 2, file) == 2 && memcmp(start, "#!", 2) == 0;
    if (file)
        fclose(file);
    return names;
}

bool depends_is_program(const char *script)
{
    return access(script, X_OK) == 0 && names_interpreter(script);
}

static bool is_script(const char *path)
{
    static const char *const extensions[] = {".sh", ".bash", ".py",  ".pl",   ".rb", ".js",
                                             ".jl", ".lua",  ".awk", ".mojo", ".R",  NULL};
    const char *extension = strrchr(path, '.');
    return access(path, X_OK) == 0 || (extension && g_strv_contains(extensions, extension)) ||
           names_interpreter(path);
}

void depends_of_script(GPtrArray *paths, const char *const *words, const char *dir)
{
    for (; *words; words++) {
        g_auto(GStrv) parts = split_command(*words);
        g_autoptr(GPtrArray) files = words_new();
        if (!add_if_file(files, *words, dir)) {
            for (char **part = parts; *part; part++)
                add_if_file(files, *part, dir);
        }
        for (guint i = 0; i < files->len; i++) {
            if (is_script(files->pdata[i]))
                words_add(paths, files->pdata[i]);
        }
    }
}

bool depends_is_own_folder(const char *parent, const char *name)
{
    g_autofree char *mark = g_build_filename(parent, name, OWN_FOLDER_MARK, NULL);
    return g_file_test(mark, G_FILE_TEST_EXISTS);
}

bool depends_is_ignored(const char *name)
{
    static const char *const names[] = {".git", ".hg", ".svn", ".venv", "__pycache__", NULL};
    static const char *const endings[] = {".db", ".db-wal", ".db-shm", ".db-journal", ".swp", "~"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(name, endings[i]))
            return true;
    }
    return g_strv_contains(names, name) || strstr(name, ".db-lock");
}

/* One link to a folder is followed, but none within it, so a loop ends. */
static void walk_folder(GPtrArray *paths, const char *dir, int links_left)
{
    g_auto(GStrv) names = folder_list(dir);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(dir, *name, NULL);
        if (depends_is_ignored(*name) || add_if_file(paths, path, NULL) ||
            depends_is_own_folder(dir, *name))
            continue;
        bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        if (!is_link || links_left)
            walk_folder(paths, path, links_left - is_link);
    }
}

static char *escape_pattern(const char *text)
{
    GString *out = g_string_new(NULL);
    for (; *text; text++)
        g_string_append_c(strchr("*?[]\\", *text) ? g_string_append_c(out, '\\') : out, *text);
    return g_string_free(out, false);
}

bool depends_of_patterns(GPtrArray *paths, const char *const *patterns, const char *dir,
                         GError **error)
{
    g_autofree char *base = escape_pattern(dir);
    for (; patterns && *patterns; patterns++) {
        g_autofree char *pattern = absolute_path(*patterns, base);
        glob_t found;
        if (glob(pattern, 0, NULL, &found) != 0)
            return fail_input(error, "no file matches %s in %s", *patterns, dir);
        for (size_t i = 0; i < found.gl_pathc; i++) {
            if (!add_if_file(paths, found.gl_pathv[i], NULL))
                walk_folder(paths, found.gl_pathv[i], 1);
        }
        globfree(&found);
    }
    return true;
}
