#include "toolchain/imports.h"

#include <string.h>

#include "base/file.h"
#include "base/words.h"
#include "toolchain/inputs.h"

enum { LARGEST_SCRIPT = 1 << 20, MOST_SCRIPTS = 1000 };

/* `module` may be dotted, and relative. */
static void add_module(GPtrArray *found, const char *folder, const char *module)
{
    g_autofree char *name = g_strdelimit(g_strdup(module + strspn(module, ".")), ".", '/');
    for (int package = 0; package < 2; package++) {
        g_autofree char *path =
            g_strdup_printf("%s/%s%s", folder, name, package ? "/__init__.py" : ".py");
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            words_add(found, path);
    }
}

/* Any name on an import line may be a module, by itself or within the one after `from`. */
static void add_python(GPtrArray *found, const char *line, const char *folder)
{
    g_auto(GStrv) words = g_strsplit_set(line, " ,;()", -1);
    bool from = g_str_has_prefix(line, "from ");
    for (char **word = words; *word && (from || g_str_has_prefix(line, "import ")); word++) {
        g_autofree char *within = g_strconcat(words[1], ".", *word, NULL);
        add_module(found, folder, *word);
        if (from)
            add_module(found, folder, within);
    }
}

/* A path is often built from a variable, so its last part is tried beside the script too. */
static void add_shell(GPtrArray *found, const char *line, const char *folder, const char *dir)
{
    g_autofree char *parts = g_strdelimit(g_strdup(line), "/", ' ');
    inputs_of_script(found, (const char *[]){line, NULL}, dir);
    inputs_of_script(found, (const char *[]){parts, NULL}, folder);
}

static void add_used_by(GPtrArray *found, const char *script, const char *dir)
{
    g_autofree char *text = file_read_text(script, LARGEST_SCRIPT, NULL);
    bool is_python = g_str_has_suffix(script, ".py");
    if (!text || !(is_python || g_str_has_suffix(script, "sh") || g_str_has_prefix(text, "#!")))
        return;
    g_autofree char *folder = g_path_get_dirname(script);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (is_python)
            add_python(found, g_strstrip(*line), folder);
        else if (*g_strstrip(*line) != '#')
            add_shell(found, *line, folder, dir);
    }
}

void imports_add(GPtrArray *paths, const char *dir)
{
    for (guint i = 0; i < paths->len && i < MOST_SCRIPTS; i++) {
        g_autoptr(GPtrArray) found = words_new();
        add_used_by(found, paths->pdata[i], dir);
        for (guint f = 0; f < found->len; f++) {
            g_autofree char *path = g_canonicalize_filename(found->pdata[f], NULL);
            if (!g_strv_contains(words_lend(paths), path))
                words_add(paths, path);
        }
    }
}
