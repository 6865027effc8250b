#include "plan/source_tree.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/words.h"

struct SourceTree {
    char *root;
    GHashTable *paths; /* the set of the scripts and of all the folders above them */
    GPtrArray *in_use; /* the folders that hold a script, or that executions start in */
};

static void add_with_parents(SourceTree *tree, const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (; strlen(above) > 1; *strrchr(above, '/') = '\0')
        g_hash_table_add(tree->paths, g_strdup(above));
}

static void add_folder_in_use(SourceTree *tree, const char *folder)
{
    add_with_parents(tree, folder);
    if (!g_ptr_array_find_with_equal_func(tree->in_use, folder, g_str_equal, NULL))
        words_add(tree->in_use, folder);
}

/* Python would take what it has compiled from today's scripts. */
static bool is_shared(const SourceTree *tree, const char *real)
{
    return !g_hash_table_contains(tree->paths, real) && !g_str_has_suffix(real, "/__pycache__");
}

static void link_entries(const SourceTree *tree, const char *folder)
{
    g_auto(GStrv) names = folder_list(folder);
    for (char **name = names; *name; name++) {
        g_autofree char *real = g_build_filename(folder, *name, NULL);
        g_autofree char *link = g_strconcat(tree->root, real, NULL);
        if (is_shared(tree, real) && symlink(real, link) != 0 && errno != EEXIST)
            return;
    }
}

/* A script may name another by its absolute path, so that is redirected too. */
static bool write_script(const SourceTree *tree, const char *path, GBytes *content, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    if (strlen(text) == size) {
        source_tree_redirect_in(tree, &text);
        bytes = text;
        size = strlen(text);
    }
    g_autofree char *copy = g_strconcat(tree->root, path, NULL);
    g_autofree char *folder = g_path_get_dirname(copy);
    return folder_make(folder, error) && file_write(copy, bytes, size, error) &&
           (chmod(copy, 0700) == 0 || fail_work(error, "%s: %s", copy, g_strerror(errno)));
}

static bool fill(SourceTree *tree, RunInputs *inputs, const GPtrArray *scripts, GError **error)
{
    for (guint i = 0; i < scripts->len; i++) {
        const char *path = scripts->pdata[i];
        if (!write_script(tree, path, run_inputs_content(inputs, path), error))
            return false;
    }
    for (guint i = 0; i < tree->in_use->len; i++) {
        g_autofree char *folder = g_strconcat(tree->root, tree->in_use->pdata[i], NULL);
        if (!folder_make(folder, error))
            return false;
    }
    link_entries(tree, "/");
    GHashTableIter next;
    g_hash_table_iter_init(&next, tree->paths);
    for (void *path; g_hash_table_iter_next(&next, &path, NULL);)
        link_entries(tree, path);
    return true;
}

SourceTree *source_tree_new(RunInputs *inputs, const char *const *folders, GError **error)
{
    char *root = run_inputs_make_folder(inputs, error);
    if (!root)
        return NULL;
    SourceTree *tree = g_new(SourceTree, 1);
    *tree = (SourceTree){root, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         words_new()};
    for (; *folders; folders++)
        add_folder_in_use(tree, *folders);
    g_autoptr(GHashTable) recorded = run_inputs_list(inputs);
    g_autoptr(GPtrArray) sorted = inputs_sorted(recorded);
    g_autoptr(GPtrArray) scripts = words_new();
    for (guint i = 0; i < sorted->len; i++) {
        const Input *input = sorted->pdata[i];
        if (input->kind != INPUT_SCRIPT || !run_inputs_content(inputs, input->name))
            continue;
        g_autofree char *folder = g_path_get_dirname(input->name);
        add_folder_in_use(tree, folder);
        add_with_parents(tree, input->name);
        words_add(scripts, input->name);
    }
    if (fill(tree, inputs, scripts, error))
        return tree;
    source_tree_free(tree);
    return NULL;
}

void source_tree_free(SourceTree *tree)
{
    g_free(tree->root);
    g_hash_table_unref(tree->paths);
    g_ptr_array_unref(tree->in_use);
    g_free(tree);
}

bool source_tree_has(const SourceTree *tree, const char *path)
{
    return tree && g_hash_table_contains(tree->paths, path);
}

/* The end of the text counts as one too. */
static bool is_delimiter(char c)
{
    return strchr(" \t\r\n\"'=:;,()<>|&`", c) != NULL;
}

/* A path may hold delimiters, so each is tried as its end. A folder such as /tmp or /home is on the
 * way to a script too, but a text that names it means the real one. */
static bool begins_own_path(const SourceTree *tree, const char *text)
{
    size_t longest = MIN(strcspn(text, "\n"), PATH_MAX);
    for (size_t length = 2; length <= longest; length++) {
        if (!is_delimiter(text[length]))
            continue;
        g_autofree char *path = g_strndup(text, length - (text[length - 1] == '/'));
        if (source_tree_has(tree, path) && strchr(path + 1, '/'))
            return true;
        if (g_ptr_array_find_with_equal_func(tree->in_use, path, g_str_equal, NULL))
            return strlen(path) > 1;
    }
    return false;
}

char *source_tree_redirect(const SourceTree *tree, const char *text)
{
    if (!tree || !text)
        return g_strdup(text);
    GString *out = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (*at == '/' && (at == text || is_delimiter(at[-1])) && begins_own_path(tree, at))
            g_string_append(out, tree->root);
        g_string_append_c(out, *at);
    }
    return g_string_free(out, false);
}

void source_tree_redirect_in(const SourceTree *tree, char **text)
{
    if (!tree)
        return;
    g_autofree char *before = *text;
    *text = source_tree_redirect(tree, before);
}

char *source_tree_path(const SourceTree *tree, const char *path)
{
    return g_strconcat(tree ? tree->root : "", path, NULL);
}

const char *source_tree_original(const SourceTree *tree, const char *path)
{
    return tree && file_is_within(path, tree->root) ? path + strlen(tree->root) : NULL;
}

void source_tree_refresh(const SourceTree *tree)
{
    for (guint i = 0; i < tree->in_use->len; i++)
        link_entries(tree, tree->in_use->pdata[i]);
}

/* The tree may be on another file system. A folder that cannot replace the real one is merged. */
static void move_out(const char *made, const char *real)
{
    const char *const argv[] = {"cp", "-afT", "--", made, real, NULL};
    g_autofree char *copied = rename(made, real) == 0 ? NULL : child_ask(argv, NULL);
    if (copied)
        file_remove_tree(made);
}

void source_tree_return_outputs(const SourceTree *tree)
{
    for (guint i = 0; i < tree->in_use->len; i++) {
        g_autofree char *folder = source_tree_path(tree, tree->in_use->pdata[i]);
        g_auto(GStrv) names = folder_list(folder);
        for (char **name = names; *name; name++) {
            g_autofree char *made = g_build_filename(folder, *name, NULL);
            const char *real = source_tree_original(tree, made);
            if (is_shared(tree, real) && !g_file_test(made, G_FILE_TEST_IS_SYMLINK))
                move_out(made, real);
        }
    }
}
