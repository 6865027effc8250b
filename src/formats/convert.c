#include "formats/convert.h"

#include "base/error.h"
#include "base/file.h"
#include "formats/draft.h"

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
