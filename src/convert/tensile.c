#include <string.h>

#include "base/text.h"
#include "convert/tensile_forks.h"
#include "convert/tensile_sizes.h"
#include "spec/emit.h"

typedef struct {
    const Node *root, *type, *node;
    const Node *sizes; /* the list, or NULL */
    const char *sizes_path;
    bool default_sizes;
} Step;

static bool is_set(const Node *map, const char *key, bool otherwise)
{
    const Node *node = draft_get(map, key);
    Value value = node ? forks_value(node) : value_bool(otherwise);
    return !value_equal(value, value_int(0));
}

static void emit_setting(GString *out, const char *lead, const char *name, const Node *value)
{
    g_string_append(out, lead);
    emit_text(out, name);
    g_string_append(out, ": ");
    emit_value(out, forks_value(value));
}

/* A custom kernel gets a spec's constants, but must not get those of Tensile's step. */
static bool is_constant(const Forks *forks, Setting axis, const Node *custom)
{
    return !custom && axis.node->count == 1 && !forks_group_sets(forks, axis.name);
}

static bool is_forked(const Forks *forks, const char *name)
{
    for (unsigned i = 0; i < forks->axes->len; i++) {
        if (g_array_index(forks->axes, Setting, i).name == name)
            return true;
    }
    return forks_group_sets(forks, name);
}

static void emit_constants(GString *out, const Node *type, const Forks *forks, const Node *custom)
{
    const char *lead = "constants:\n  ";
    for (int i = 0; i < type->count; i++) {
        if (is_forked(forks, text_intern(type->keys[i]->text)))
            continue;
        emit_setting(out, lead, type->keys[i]->text, type->items[i]);
        g_string_append_c(out, '\n');
        lead = "  ";
    }
    for (unsigned i = 0; i < forks->axes->len; i++) {
        Setting axis = g_array_index(forks->axes, Setting, i);
        if (!is_constant(forks, axis, custom))
            continue;
        emit_setting(out, lead, axis.name, axis.node->items[0]);
        g_string_append_c(out, '\n');
        lead = "  ";
    }
}

static void emit_axes(GString *out, const Forks *forks, const Node *custom)
{
    int count = 0;
    for (unsigned i = 0; i < forks->axes->len; i++) {
        Setting axis = g_array_index(forks->axes, Setting, i);
        if (is_constant(forks, axis, custom))
            continue;
        g_string_append(out, count++ ? "  " : "params:\n- ");
        emit_text(out, axis.name);
        for (int v = 0; v < axis.node->count; v++) {
            g_string_append(out, v ? ", " : ": [");
            emit_value(out, forks_value(axis.node->items[v]));
        }
        g_string_append(out, "]\n");
    }
    if (!count && custom && !forks->groups->len)
        g_string_append(out,
                        "params:\n- Forked: true # the default kernel, beside the custom ones\n");
}

static void emit_groups(GString *out, const Forks *forks)
{
    for (unsigned g = 0; g < forks->groups->len; g++) {
        const GPtrArray *group = forks->groups->pdata[g];
        for (unsigned e = 0; e < group->len; e++) {
            const GArray *entry = group->pdata[e];
            g_string_append(out, e ? "  - {" : "- - {");
            for (unsigned s = 0; s < entry->len; s++) {
                Setting setting = g_array_index(entry, Setting, s);
                emit_setting(out, s ? ", " : "", setting.name, setting.node);
            }
            g_string_append(out, "}\n");
        }
    }
}

static void emit_sizes(GString *out, const Sizes *sizes, const char *first, const char *later)
{
    for (unsigned i = 0; i < sizes->all->len; i++) {
        g_string_append(out, i ? later : first);
        sizes_emit(sizes, &g_array_index(sizes->all, Size, i), out);
        g_string_append_c(out, '\n');
    }
}

static void emit_custom(Draft *draft, const Node *custom)
{
    for (int i = 0; i < custom->count; i++) {
        for (int earlier = 0; earlier < i; earlier++) {
            if (node_equal(custom->items[earlier], custom->items[i]))
                draft_note(draft, "left out: the repeats of %s", custom->items[i]->text);
        }
        g_autofree char *path = g_strdup_printf("CustomKernels/%s.s", custom->items[i]->text);
        g_string_append(draft->text, i ? "- " : "custom:\n- ");
        emit_text(draft->text, path);
        g_string_append_c(draft->text, '\n');
    }
    draft_note(draft, "left out: the custom kernels' files (put CustomKernels/ beside the specs)");
}

static void emit_step(Draft *draft, const Node *type, Forks *forks, Sizes *sizes,
                      const Node *custom)
{
    GString *out = draft->text;
    bool empty = !sizes->all->len || (!forks->any && !custom);
    if (!sizes->all->len)
        g_array_set_size(sizes->all, 1); /* `problem` must name parameters */
    if (!forks->any) {
        if (forks->axes->len || forks->groups->len)
            draft_note(draft, "left out: the parameters of a step that has no permutations");
        g_array_set_size(forks->axes, 0);
        g_ptr_array_set_size(forks->groups, 0);
    }
    if (custom) /* such a kernel comes once for each distinct problem */
        sizes_number_repeats(sizes);
    sizes_emit_problem(sizes, out);
    emit_constants(out, type, forks, custom);
    if (forks->any) {
        emit_axes(out, forks, custom);
        emit_sizes(out, sizes, "groups:\n- - ", "  - ");
        emit_groups(out, forks);
    } else {
        emit_sizes(out, sizes, "params:\n- ", "- ");
    }
    if (empty)
        g_string_append(out, "rules: [\"False\"] # the step has no kernels, or no sizes\n");
    else if (custom)
        emit_custom(draft, custom);
}

static bool check_custom(const Draft *draft, const Node *step, GError **error)
{
    const Node *list = draft_get(step, "CustomKernels");
    const Node *support = draft_get(step, "InternalSupportParams");
    if (support && support->count && !(list && list->count))
        return draft_fail(draft, support, error, "InternalSupportParams needs CustomKernels");
    bool ok = !list || draft_expect(draft, list, NODE_LIST, "CustomKernels", error);
    for (int i = 0; ok && list && i < list->count; i++) {
        const Node *name = list->items[i];
        ok = draft_expect(draft, name, NODE_SCALAR, "a kernel's name", error);
        if (ok && strpbrk(name->text, "*?[") && (list->count > 1 || !g_str_equal(name->text, "*")))
            return draft_fail(draft, name, error, "%s names no kernel (the wildcard is * alone)",
                              name->text);
    }
    return ok;
}

static bool check_step(const Draft *draft, const Step *step, GError **error)
{
    static const char *const retired[] = {"InitialSolutionParameters", "BenchmarkForkParameters",
                                          "JoinParameters", "BenchmarkJoinParameters"};
    if (!draft_expect(draft, step->type, NODE_MAP, "the problem type", error) ||
        !draft_expect(draft, step->node, NODE_MAP, "a size group", error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(retired); i++) {
        const Node *node = draft_get(step->node, retired[i]);
        if (node)
            return draft_fail(draft, node, error, "%s is retired (leave it empty)", retired[i]);
    }
    for (int i = 0; i < step->type->count; i++) {
        if (!draft_check_name(draft, step->type->keys[i], error))
            return false;
    }
    const Node *operation = draft_get(step->type, "OperationType");
    if (operation && g_strcmp0(operation->text, "GEMM") != 0)
        return draft_fail(draft, operation, error, "only the OperationType GEMM can be converted");
    return check_custom(draft, step->node, error);
}

static bool convert_step(Draft *draft, const Step *step, GError **error)
{
    g_autoptr(Forks) forks =
        check_step(draft, step, error) ? forks_read(draft, step->node, error) : NULL;
    if (!forks)
        return false;
    g_autoptr(GArray) all = g_array_new(false, true, sizeof(Size));
    Sizes sizes = {3 + is_set(step->type, "Batched", false),
                   is_set(step->type, "TransposeA", false),
                   is_set(step->type, "TransposeB", true),
                   is_set(draft_get(step->root, "GlobalParameters"), "CEqualD", false),
                   all,
                   false};
    Draft of_sizes = *draft;
    of_sizes.path = step->sizes_path;
    if (step->default_sizes)
        sizes_add_default(&sizes);
    else if (!sizes_read(&sizes, &of_sizes, step->sizes, error))
        return false;
    g_autofree char *suffix = g_strdup_printf("_%03u", draft->conversion->specs->len);
    const Node *custom = draft_get(step->node, "CustomKernels");
    draft_begin(draft, suffix);
    draft_leave_others(draft, step->node,
                       (const char *[]){"BenchmarkCommonParameters", "ForkParameters",
                                        "CustomKernels", "BenchmarkFinalParameters", "ProblemType",
                                        NULL});
    draft_note(draft, "left out: Tensile's kernel generator, with its defaults and its checks of "
                      "validity (add `file`, `build` or `run`, and `rules`)");
    emit_step(draft, step->type, forks, &sizes, custom && custom->count ? custom : NULL);
    draft_finish(draft);
    return true;
}

static bool read_final(Draft *draft, Step *step, GError **error)
{
    const Node *list = draft_get(step->node, "BenchmarkFinalParameters");
    step->default_sizes = !list;
    if (!list)
        return true;
    if (list->kind != NODE_LIST || !list->count ||
        !(step->sizes = node_get(list->items[0], "ProblemSizes")))
        return draft_fail(draft, list, error,
                          "BenchmarkFinalParameters must be a list that begins with ProblemSizes");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < list->count; i++) {
        const Node *map = list->items[i];
        if (!draft_expect(draft, map, NODE_MAP, "a final parameter", error))
            return false;
        for (int k = 0; k < map->count; k++) {
            if (!g_hash_table_add(seen, (void *)map->keys[k]->text))
                return draft_fail(draft, map, error, "%s is given twice", map->keys[k]->text);
        }
        draft_leave_others(draft, map, (const char *[]){"ProblemSizes", NULL});
    }
    return true;
}

bool convert_tensile(Draft *draft, const Node *root, GError **error)
{
    const Node *problems = draft_get(root, "BenchmarkProblems");
    bool ok = draft_expect(draft, problems, NODE_LIST, "BenchmarkProblems", error);
    for (int p = 0; ok && p < problems->count; p++) {
        const Node *problem = problems->items[p];
        ok = draft_expect(draft, problem, NODE_LIST, "an item of BenchmarkProblems", error);
        for (int s = 1; ok && s < problem->count; s++) {
            Step step = {root, problem->items[0], problem->items[s], .sizes_path = draft->path};
            draft_leave_others(draft, root, (const char *[]){"BenchmarkProblems", NULL});
            ok = read_final(draft, &step, error) && convert_step(draft, &step, error);
        }
    }
    return ok && (draft->conversion->specs->len ||
                  draft_fail(draft, problems, error, "no problem has a size group"));
}

bool convert_tensile_alternate(Draft *draft, const Node *root, const Node *sizes,
                               const char *sizes_path, GError **error)
{
    Step step = {root, draft_get(root, "ProblemType"), root, sizes, sizes_path, false};
    if (!sizes) {
        step.sizes_path = draft->path;
        if (!read_final(draft, &step, error))
            return false;
    }
    if (step.default_sizes)
        draft_note(draft, "no file of sizes was given, so these are Tensile's default sizes");
    return convert_step(draft, &step, error);
}
