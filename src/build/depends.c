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

/* Returns the absolute folders that `option`, which is -I or -L, gives. */
static GPtrArray *folders_of_option(const char *const *words, const char *option, const char *dir)
{
    GPtrArray *folders = words_new();
    for (; *words; words++) {
        if (g_str_has_prefix(*words, option) && ((*words)[2] || words[1]))
            g_ptr_array_add(folders, absolute_path((*words)[2] ? *words + 2 : words[1], dir));
    }
    return folders;
}

static void add_libraries(GPtrArray *paths, const char *const *words, const char *dir)
{
    g_autoptr(GPtrArray) folders = folders_of_option(words, "-L", dir);
    const char *variable = g_getenv("LIBRARY_PATH");
    g_auto(GStrv) more = g_strsplit(variable ? variable : "", ":", -1);
    words_add_all(folders, (const char **)more);
    for (; *words; words++) {
        for (guint i = 0; i < 2 * folders->len && g_str_has_prefix(*words, "-l"); i++) {
            g_autofree char *name = g_strdup_printf("%s/lib%s.%s", (char *)folders->pdata[i / 2],
                                                    *words + 2, i % 2 ? "so" : "a");
            add_if_file(paths, name, dir);
        }
    }
}

/* Splits roughly as a shell would. It serves a word that is a whole command, as after `sh -c`. */
static GStrv split_command(const char *text)
{
    return g_strsplit_set(text, " \t\r\n;&|()'\"", -1);
}

void depends_of_linking(GPtrArray *paths, const char *text, const char *dir)
{
    g_auto(GStrv) words = split_command(text);
    add_libraries(paths, (const char **)words, dir);
    for (char **word = words; *word; word++) {
        bool is_made = word > words && g_str_equal(word[-1], "-o");
        if (!is_made && g_regex_match_simple("[^/]\\.(o|a|so)$", *word, G_REGEX_RAW, 0))
            add_if_file(paths, *word, dir);
    }
}

void depends_of_command(GPtrArray *paths, const char *const *words, const char *dir)
{
    add_libraries(paths, words, dir);
    for (const char *const *word = words + 1; *word; word++) {
        if (**word != '-' && !g_str_equal(word[-1], "-o") &&
            !add_if_file(paths, *word + (**word == '@'), dir))
            depends_of_linking(paths, *word, dir);
    }
}

static void add_shadows(GPtrArray *paths, const GPtrArray *folders, guint found_in,
                        const char *name)
{
    for (guint i = 0; i < found_in; i++) {
        g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            words_add(paths, path);
    }
}

void depends_of_shadows(GPtrArray *paths, const char *const *words, const char *dir,
                        const char *source)
{
    g_autoptr(GPtrArray) folders = folders_of_option(words, "-I", dir);
    if (source)
        g_ptr_array_insert(folders, 0, g_path_get_dirname(source));
    for (guint i = 0, count = paths->len; i < count; i++) {
        for (guint f = 1; f < folders->len; f++) {
            const char *path = paths->pdata[i], *folder = folders->pdata[f];
            if (g_str_has_prefix(path, folder) && path[strlen(folder)] == '/')
                add_shadows(paths, folders, f, path + strlen(folder));
        }
    }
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

static bool is_own_folder(const char *dir)
{
    g_autofree char *mark = g_build_filename(dir, OWN_FOLDER_MARK, NULL);
    return g_file_test(mark, G_FILE_TEST_EXISTS);
}

static bool is_ignored(const char *name)
{
    static const char *const names[] = {".git", ".hg", ".svn", ".venv", "__pycache__", NULL};
    static const char *const endings[] = {".db", ".db-wal", ".db-shm", ".db-journal", ".swp", "~"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(name, endings[i]))
            return true;
    }
    return g_strv_contains(names, name) || strstr(name, ".db-lock");
}

static void walk_folder(GPtrArray *paths, const char *dir, int links_left)
{
    g_auto(GStrv) names = folder_list(dir);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(dir, *name, NULL);
        if (is_ignored(*name) || add_if_file(paths, path, NULL) || is_own_folder(path))
            continue;
        bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        if (!is_link || links_left)
            walk_folder(paths, path, links_left - is_link);
    }
}

void depends_of_folder(GPtrArray *paths, const char *dir)
{
    /* One link to a folder is followed, but none within it, so a loop ends. */
    walk_folder(paths, dir, 1);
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
                depends_of_folder(paths, found.gl_pathv[i]);
        }
        globfree(&found);
    }
    return true;
}

/* Reads up to the next blank, undoing make's escapes. */
static const char *read_make_word(const char *at, GString *word)
{
    for (; *at && !g_ascii_isspace(*at); at++) {
        if (at[0] == '\\' && at[1] == '\n')
            return at + 2;
        if ((at[0] == '\\' && (at[1] == ' ' || at[1] == '#')) || (at[0] == '$' && at[1] == '$'))
            at++;
        g_string_append_c(word, *at);
    }
    return at + (*at != '\0');
}

bool depends_of_make_rules(GPtrArray *paths, const char *depfile, const char *dir)
{
    g_autofree char *text = file_read(depfile, G_MAXINT, NULL, NULL);
    g_autoptr(GString) word = g_string_new(NULL);
    for (const char *at = text; at && *at; g_string_truncate(word, 0)) {
        at = read_make_word(at, word);
        if (word->len && word->str[word->len - 1] != ':')
            add_if_file(paths, word->str, dir);
    }
    return text && *text;
}

bool depends_of_lines(GPtrArray *paths, const char *depfile, const char *dir)
{
    g_autofree char *text = file_read(depfile, G_MAXINT, NULL, NULL);
    g_auto(GStrv) lines = text ? g_strsplit(text, "\n", -1) : NULL;
    for (char **line = lines; line && *line; line++) {
        g_autofree char *path = g_strcompress(*line);
        add_if_file(paths, path, dir);
    }
    return text != NULL;
}
