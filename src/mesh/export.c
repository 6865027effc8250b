#include "mesh/export.h"

#include "base/error.h"
#include "mesh/internal.h"
#include "spec/emit.h"
#include "spec/weight.h"
#include "spec/yaml_tree.h"

typedef struct {
    GString *text;
    bool derives;      /* the derived values go in as formulas, and not as each point's values */
    GHashTable *names; /* that the groups so far have */
    bool any_point;
} Export;

/* A spec has one `derived` key, so joined specs can keep theirs only if all are alike. */
static bool append_derived(GString *out, const GPtrArray *subspaces)
{
    g_autoptr(GString) first = g_string_new(NULL);
    emit_derived(first, subspaces->pdata[0]);
    for (unsigned i = 1; i < subspaces->len; i++) {
        g_autoptr(GString) other = g_string_new(NULL);
        emit_derived(other, subspaces->pdata[i]);
        if (!g_string_equal(first, other))
            return false;
    }
    g_string_append(out, first->str);
    return true;
}

static void append_group(Export *export, const Point *point)
{
    GString *out = g_string_append(export->text, "- {");
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        if (param_is_weight(binding->param) ||
            (export->derives && binding->param.flags & PARAM_DERIVED))
            continue;
        g_hash_table_add(export->names, (void *)binding->param.name);
        g_string_append(out, i ? ", " : "");
        emit_param(out, binding->param);
        g_string_append(out, ": ");
        emit_value(out, binding->value);
    }
    g_string_append(out, "}\n");
    export->any_point = true;
}

static bool append_groups(Export *export, const Mesh *mesh, GError **error)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    g_string_append(export->text, "params:\n");
    const Point *point;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, error)) != MESH_END;) {
        if (step == MESH_FAILED)
            return false;
        if (step == MESH_POINT)
            append_group(export, point);
        if (export->text->len > NODE_MAX_BYTES)
            return fail_input(error, "the mesh is over %d MiB, the limit of a spec (use --filter)",
                              NODE_MAX_BYTES >> 20);
    }
    if (!export->any_point)
        g_string_append(export->text, "- {nothing: []}\n");
    else if (mesh->spec->sweep)
        g_string_append(export->text, "sweep: true\n");
    return true;
}

/* A guessed split is left out, unless the new spec, which has no shapes, would be guessed
 * differently. */
static void append_split(const Export *export, const Mesh *mesh, const Split *split)
{
    g_autoptr(GArray) params = g_array_new(false, false, sizeof(Param));
    g_autoptr(GPtrArray) problem = g_ptr_array_new();
    for (unsigned i = 0; i < mesh->params->len; i++) {
        Param param = g_array_index(mesh->params, Param, i);
        if (!g_hash_table_contains(export->names, param.name))
            continue;
        param.flags &= PARAM_RUNTIME;
        g_array_append_val(params, param);
        if (split_is_problem(split, param.name))
            g_ptr_array_add(problem, (void *)param.name);
    }
    g_ptr_array_add(problem, NULL);
    g_autoptr(Split) guess = split_new((void *)params->data, (int)params->len, NULL, NULL, NULL);
    if (!split->guessed ||
        !g_strv_equal((const char *const *)guess->problem, (const char *const *)problem->pdata))
        emit_list(export->text, "problem", (char *const *)problem->pdata);
}

static void append_baseline(GString *out, const GArray *params)
{
    for (guint i = 0; params && i < params->len; i++) {
        const Axis *axis = &g_array_index(params, Axis, i);
        emit_param(g_string_append(out, i ? "    " : "baseline:\n  params:\n    "), axis->param);
        emit_value(g_string_append(out, ": "), g_array_index(axis->values, Value, 0));
        g_string_append_c(out, '\n');
    }
}

bool mesh_export(FILE *out, const Mesh *mesh, const Split *split, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    emit_settings(text, mesh->spec);
    emit_method(text, mesh->spec);
    append_baseline(text, mesh->spec->space->baseline.params);
    Export export = {text, append_derived(text, mesh->spec->space->subspaces), names, false};
    if (!append_groups(&export, mesh, error))
        return false;
    append_split(&export, mesh, split);
    if (g_hash_table_contains(names, "metadata"))
        return fail_input(error, "a spec cannot hold a parameter named metadata (rename it)");
    if (!g_utf8_validate(text->str, -1, NULL))
        return fail_input(error, "a spec cannot hold a value or a path that is not UTF-8");
    fwrite(text->str, 1, text->len, out);
    return true;
}
