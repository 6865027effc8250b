#include "backends/includes.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/words.h"

typedef struct {
    GPtrArray *folders;
    GPtrArray *files; /* in the order found */
    GHashTable *seen; /* their real paths, so that a cycle ends */
} Scan;

static void add_file(Scan *scan, const char *folder, const char *name)
{
    g_autofree char *path = file_path_from(folder, name);
    char *real = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
    if (real && g_hash_table_add(scan->seen, real))
        words_add(scan->files, path);
}

static void add_header(Scan *scan, const char *beside, const char *name)
{
    add_file(scan, beside, name);
    for (guint i = 0; i < scan->folders->len; i++)
        add_file(scan, scan->folders->pdata[i], name);
}

/* Returns the option's value, which is joined to it or is the next word. It returns NULL if `words`
 * starts with another option. */
static const char *value_of(const char *const *words, const char *option)
{
    if (!g_str_has_prefix(*words, option))
        return NULL;
    const char *rest = *words + strlen(option);
    return *rest ? rest + (*rest == '=') : words[1];
}

static void read_options(Scan *scan, const char *const *options)
{
    static const char *const folder_options[] = {"-I", "-isystem", "--include-path"};
    static const char *const file_options[] = {"-include", "--pre-include"};
    for (const char *const *word = options; *word; word++) {
        for (size_t i = 0; i < G_N_ELEMENTS(folder_options); i++)
            words_add(scan->folders, value_of(word, folder_options[i]));
    }
    for (const char *const *word = options; *word; word++) {
        for (size_t i = 0; i < G_N_ELEMENTS(file_options); i++) {
            const char *name = value_of(word, file_options[i]);
            if (name)
                add_header(scan, ".", name);
        }
    }
}

/* Returns false if the file cannot be read, or includes a header whose name it does not spell
 * out. */
static gboolean scan_file(Scan *scan, const GRegex *directive, const char *path)
{
    g_autofree char *text = NULL;
    gsize size;
    if (!g_file_get_contents(path, &text, &size, NULL))
        return FALSE;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(directive, text, (gssize)size, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (!name || !*name)
            return FALSE;
        add_header(scan, folder, name);
    }
    return TRUE;
}

static void append_make_word(GString *rule, const char *path)
{
    g_string_append_c(rule, ' ');
    for (; *path; path++) {
        if (strchr(" \t#$", *path))
            g_string_append_c(rule, *path == '$' ? '$' : '\\');
        g_string_append_c(rule, *path);
    }
}

bool includes_add(GPtrArray *paths, const char *source, const char *const *options)
{
    g_autoptr(GRegex) directive =
        g_regex_new("(?:^|\\*/|\\xEF\\xBB\\xBF)[ \\t]*#[ \\t]*include(?:_next)?\\b[ \\t]*"
                    "(?:[\"<]([^\">\\n]+)[\">])?",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) folders = words_new();
    g_autoptr(GPtrArray) files = words_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    Scan scan = {folders, files, seen};
    add_file(&scan, ".", source);
    read_options(&scan, options);
    bool complete = true;
    for (guint i = 0; i < files->len; i++)
        complete &= scan_file(&scan, directive, files->pdata[i]);
    words_add_all(paths, words_lend(files));
    return complete;
}

char *includes_as_rule(const char *source, const char *const *options)
{
    g_autoptr(GPtrArray) files = words_new();
    if (!includes_add(files, source, options))
        return NULL;
    g_autoptr(GString) rule = g_string_new("kernel:");
    for (guint i = 0; i < files->len; i++)
        append_make_word(rule, files->pdata[i]);
    return g_strconcat(rule->str, "\n", NULL);
}
