#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "convert/convert.h"
#include "spec/emit.h"

static NodeTree *read_tree(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, NODE_MAX_BYTES, error);
    return text ? node_tree_new(text, path, error) : NULL;
}

static bool convert_root(Draft *draft, const Node *root, const char *sizes, GError **error)
{
    bool t1 = draft_get(root, "ConfigurationSpace"), full = draft_get(root, "BenchmarkProblems");
    if (!t1 && !full && !draft_get(root, "ProblemType"))
        return draft_fail(draft, root, error,
                          "neither a Tensile config (it has no BenchmarkProblems or ProblemType) "
                          "nor a T1 file (it has no ConfigurationSpace)");
    if ((t1 || full) && sizes)
        return fail_input(error, "%s: only Tensile's alternate format takes a file of sizes",
                          draft->path);
    if (t1 || full)
        return (t1 ? convert_t1 : convert_tensile)(draft, root, error);
    g_autoptr(NodeTree) tree = sizes ? read_tree(sizes, error) : NULL;
    return (tree || !sizes) &&
           convert_tensile_alternate(draft, root, tree ? tree->root : NULL, sizes, error);
}

Conversion *convert_file(const char *path, const char *sizes, GError **error)
{
    g_autoptr(NodeTree) tree = read_tree(path, error);
    if (!tree)
        return NULL;
    g_autoptr(Conversion) conversion = g_new(Conversion, 1);
    *conversion = (Conversion){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new()};
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) notes = g_ptr_array_new();
    Draft draft = {path, conversion, text, notes};
    return convert_root(&draft, tree->root, sizes, error) ? g_steal_pointer(&conversion) : NULL;
}

void conversion_free(Conversion *conversion)
{
    g_ptr_array_unref(conversion->specs);
    g_ptr_array_unref(conversion->notes);
    g_free(conversion);
}

bool draft_fail(const Draft *draft, const Node *node, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    return fail_input(error, "%s:%d: %s", draft->path, node->line, cause);
}

bool draft_expect(const Draft *draft, const Node *node, NodeKind kind, const char *what,
                  GError **error)
{
    static const char *const kinds[] = {"a single value", "a list", "a map"};
    return node->kind == kind || draft_fail(draft, node, error, "%s must be %s, not %s", what,
                                            kinds[kind], node_describe(node));
}

bool draft_check_name(const Draft *draft, const Node *name, GError **error)
{
    Param param;
    return space_parse_param(name->text, &param, error) ||
           fail_within(error, "%s:%d", draft->path, name->line);
}

const Node *draft_get(const Node *map, const char *key)
{
    const Node *node = map ? node_get(map, key) : NULL;
    return node && !node_is_null(node) ? node : NULL;
}

static void add_once(GPtrArray *notes, const char *note)
{
    if (!g_ptr_array_find(notes, note, NULL))
        g_ptr_array_add(notes, (void *)note);
}

void draft_note(Draft *draft, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *note = g_strdup_vprintf(format, args);
    va_end(args);
    add_once(draft->notes, text_intern(note));
    add_once(draft->conversion->notes, text_intern(note));
}

void draft_leave_others(Draft *draft, const Node *map, const char *const *used)
{
    for (int i = 0; map && map->kind == NODE_MAP && i < map->count; i++) {
        if (!node_is_null(map->items[i]) && !g_strv_contains(used, map->keys[i]->text))
            draft_note(draft, "left out: %s", map->keys[i]->text);
    }
}

void draft_begin(Draft *draft, const char *suffix)
{
    g_autofree char *stem = g_path_get_basename(draft->path);
    char *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
    g_autofree char *name = g_strconcat(stem, suffix, NULL);
    g_string_assign(draft->text, "name: ");
    emit_text(draft->text, g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_'));
    g_string_append_c(draft->text, '\n');
}

/* YAML has more line ends than ASCII does, so only ASCII is safe in a comment. */
static void append_comment(GString *out, const char *lead, const char *text)
{
    g_autofree char *escaped = g_strescape(text, "\"");
    g_string_append_printf(out, "# %s%s\n", lead, escaped);
}

void draft_finish(Draft *draft)
{
    GString *out = g_string_new(NULL);
    g_autofree char *name = g_path_get_basename(draft->path);
    append_comment(out, "Converted from ", name);
    for (unsigned i = 0; i < draft->notes->len; i++)
        append_comment(out, "  ", draft->notes->pdata[i]);
    g_ptr_array_set_size(draft->notes, 0);
    g_string_append(out, draft->text->str);
    g_ptr_array_add(draft->conversion->specs, g_string_free(out, false));
}
