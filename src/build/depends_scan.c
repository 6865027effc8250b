#include "build/depends_scan.h"

#include <string.h>

#include "base/file.h"
#include "base/words.h"
#include "build/depends.h"

enum { LARGEST_SCRIPT = 1 << 20, MAX_SCRIPTS = 1000 };

static void add_if_there(GPtrArray *found, const char *stem, const char *ending)
{
    g_autofree char *path = g_strconcat(stem, ending, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        words_add(found, path);
}

/* `module` may be dotted. The packages on the way to it run too. */
static void add_module_in(GPtrArray *found, const char *folder, const char *module)
{
    g_autoptr(GString) stem = g_string_new(folder);
    g_auto(GStrv) parts = g_strsplit(module, ".", -1);
    for (char **part = parts; *part; part++) {
        g_string_append_printf(stem, "/%s", *part);
        add_if_there(found, stem->str, ".py");
        add_if_there(found, stem->str, "/__init__.py");
    }
}

/* A module of a package imports from the main script's folder, or by dots from a package around
 * it. Either is most likely a folder above, so all of those are tried. */
static void add_module(GPtrArray *found, const char *folder, const char *module)
{
    g_autofree char *above = g_strdup(folder);
    for (char *end = strchr(above, '\0'); end; end = strrchr(above, '/')) {
        *end = '\0';
        add_module_in(found, above, module);
    }
}

/* Any name in an import statement may be a module, by itself or within the one after `from`. */
static void add_import(GPtrArray *found, const char *from, const char *names, const char *folder)
{
    g_auto(GStrv) words = g_strsplit_set(names, " \t\r\n\\,()", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *module = g_strconcat(from, ".", *word, NULL);
        if (**word)
            add_module(found, folder, module + strspn(module, "."));
    }
}

static void add_python(GPtrArray *found, const char *text, const char *folder)
{
    g_autoptr(GRegex) statement =
        g_regex_new("(?:\\bfrom[ \\t]+([\\w.]+)[\\s\\\\]+)?\\bimport\\b[ \\t]*"
                    "(\\((?:#.*+|[^)#]++)*+|(?:\\\\\\r?\\n|[^\\n;#])*+)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(statement, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *from = g_match_info_fetch(match, 1);
        g_autofree char *names = g_match_info_fetch(match, 2);
        add_import(found, from, names, folder);
    }
}

/* A path is often built from a variable, so its last part is tried beside the script too. */
static void add_shell(GPtrArray *found, const char *line, const char *folder, const char *dir)
{
    g_autofree char *parts = g_strdelimit(g_strdup(line), "/", ' ');
    depends_of_script(found, (const char *[]){line, NULL}, dir);
    depends_of_script(found, (const char *[]){parts, NULL}, folder);
}

static void add_used_by(GPtrArray *found, const char *script, const char *dir)
{
    g_autofree char *text = file_read(script, LARGEST_SCRIPT, NULL, NULL);
    bool is_python = g_str_has_suffix(script, ".py");
    if (!text || !(is_python || g_str_has_suffix(script, "sh") || g_str_has_prefix(text, "#!")))
        return;
    g_autofree char *folder = g_path_get_dirname(script);
    if (is_python) {
        add_python(found, text, folder);
        return;
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line) != '#')
            add_shell(found, *line, folder, dir);
    }
}

void depends_scan_scripts(GPtrArray *paths, const char *dir)
{
    for (guint i = 0; i < paths->len && i < MAX_SCRIPTS; i++) {
        g_autoptr(GPtrArray) found = words_new();
        add_used_by(found, paths->pdata[i], dir);
        for (guint f = 0; f < found->len; f++) {
            g_autofree char *path = g_canonicalize_filename(found->pdata[f], NULL);
            if (!g_strv_contains(words_lend(paths), path))
                words_add(paths, path);
        }
    }
}
