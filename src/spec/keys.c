#include "spec/keys.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "spec/cross.h"
#include "spec/kernel.h"
#include "spec/source.h"
#include "spec/weight.h"

static bool read_name(const SpecReader *reader, const Node *node, GError **error)
{
    return (reader->spec->name = reader_text(reader, node, error));
}

static bool read_file(const SpecReader *reader, const Node *node, GError **error)
{
    reader->spec->file_where = reader_where(reader, node);
    return (reader->spec->file = reader_text(reader, node, error));
}

/* Reads a list of names, or one text with commas. */
static bool read_split(const SpecReader *reader, const Node *node, GStrv *names, GError **error)
{
    Spec *spec = reader->spec;
    if (spec->split_where)
        return reader_fail(reader, node, error,
                           "problem and tune say the same thing in two ways (keep one)");
    spec->split_where = reader_where(reader, node);
    *names = node->text ? g_strsplit(node->text, ",", -1) : reader_texts(reader, node, error);
    for (char **name = *names; name && *name; name++) {
        if (*g_strstrip(*name) == '$')
            memmove(*name, *name + 1, strlen(*name));
    }
    return *names;
}

static bool read_problem(const SpecReader *reader, const Node *node, GError **error)
{
    return read_split(reader, node, &reader->spec->problem, error);
}

static bool read_tune(const SpecReader *reader, const Node *node, GError **error)
{
    return read_split(reader, node, &reader->spec->tune, error);
}

static bool read_build(const SpecReader *reader, const Node *node, GError **error)
{
    return reader_command(reader, node, &reader->spec->build, error);
}

static bool read_run(const SpecReader *reader, const Node *node, GError **error)
{
    return reader_command(reader, node, &reader->spec->run, error);
}

static bool read_output(const SpecReader *reader, const Node *node, GError **error)
{
    Spec *spec = reader->spec;
    spec->output_where = reader_where(reader, node);
    if (!(spec->output = reader_text(reader, node, error)))
        return false;
    return !g_path_is_absolute(spec->output) ||
           reader_fail(reader, node, error,
                       "all builds would write %s (give a path within the spec's folder)",
                       spec->output);
}

static bool read_env(const SpecReader *reader, const Node *node, GError **error)
{
    if (!reader_expect(reader, node, NODE_MAP, "a map such as {OMP_NUM_THREADS: 4}", error))
        return false;
    for (int i = 0; i < node->count; i++) {
        const Node *key = node->keys[i], *value = node->items[i];
        if (!*key->text || strchr(key->text, '='))
            return reader_fail(reader, key, error,
                               "'%s' cannot be a variable's name (write NAME: VALUE)", key->text);
        if (!reader_expect(reader, value, NODE_SCALAR, "text", error))
            return false;
        EnvEntry *entry = g_new(EnvEntry, 1);
        *entry = (EnvEntry){g_strdup(key->text), g_strdup(value->text), reader_where(reader, key)};
        g_ptr_array_add(reader->spec->env, entry);
    }
    return true;
}

static bool read_depends(const SpecReader *reader, const Node *node, GError **error)
{
    reader->spec->depends_where = reader_where(reader, node);
    return (reader->spec->depends = reader_texts(reader, node, error));
}

static bool read_artifacts(const SpecReader *reader, const Node *node, GError **error)
{
    static const char *const settings[] = {"files", "naming", NULL};
    static const char *const namings[] = {"point", "xla", NULL};
    const Node *files = node;
    if (node->kind == NODE_MAP) {
        if (!reader_check_map(reader, node, settings, error))
            return false;
        if (!(files = node_get(node, "files")) || node_is_null(files))
            return reader_fail(reader, node, error, "files is missing (give a list of patterns)");
        const Node *naming = node_get(node, "naming");
        int choice = naming ? reader_choose(reader, naming, namings, error) : 0;
        if (choice < 0)
            return false;
        reader->spec->xla_naming = choice == 1;
    }
    reader->spec->artifacts.where = reader_where(reader, files);
    return (reader->spec->artifacts.words = reader_texts(reader, files, error));
}

static bool read_flops(const SpecReader *reader, const Node *node, GError **error)
{
    return reader_formula(reader, node, &reader->spec->flops, error);
}

static bool read_devices(const SpecReader *reader, const Node *node, GError **error)
{
    return reader_formula(reader, node, &reader->spec->devices, error);
}

static bool read_bytes(const SpecReader *reader, const Node *node, GError **error)
{
    return reader_formula(reader, node, &reader->spec->bytes, error);
}

/* It is read after `derived`, so that it may name those values. */
static bool read_weight(SpecReader reader, const Node *root, GError **error)
{
    const Node *node = node_get(root, PARAM_WEIGHT);
    if (!node || node_is_null(node))
        return true;
    Derived weight = {.param = {text_intern(PARAM_WEIGHT), WEIGHT_FLAGS}};
    reader.key = PARAM_WEIGHT;
    if (!reader_formula(&reader, node, &weight.formula, error))
        return false;
    g_array_append_val(reader.subspace->derived, weight);
    return true;
}

typedef struct {
    const char *name;
    KeyReader *read;
    bool per_file; /* it fills the file's Subspace; joined specs share all other keys */
} Key;

static const Key keys[] = {
    {"name", read_name, false},
    {"file", read_file, false},
    {"params", params_read, true},
    {"constants", params_read_constants, true},
    {"groups", params_read_groups, true},
    {"pool", pool_read, true},
    {"rules", params_read_rules, true},
    {"derived", params_read_derived, true},
    {PARAM_WEIGHT, NULL, true},
    {"sweep", sweep_read, true},
    {"custom", custom_read, false},
    {"baseline", baseline_read_key, false},
    {"problem", read_problem, false},
    {"tune", read_tune, false},
    {"build", read_build, false},
    {"output", read_output, false},
    {"run", read_run, false},
    {"env", read_env, false},
    {"depends", read_depends, false},
    {"artifacts", read_artifacts, false},
    {"objective", tuning_read_objective, false},
    {"search", tuning_read_search, false},
    {"race", tuning_read_race, false},
    {"flops", read_flops, false},
    {"bytes", read_bytes, false},
    {"metrics", metrics_read, false},
    {"devices", read_devices, false},
    {"kernel", kernel_read, false},
    {"measure", measure_read, false},
};

static const Key *find_key(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (g_str_equal(keys[i].name, name))
            return &keys[i];
    }
    return NULL;
}

static void warn_of_typo(const SpecReader *reader, const Node *key)
{
    const char *names[G_N_ELEMENTS(keys) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        names[i] = keys[i].name;
    g_autofree char *suggestion = text_suggestion(key->text, names);
    if (*suggestion)
        reader_warn(reader, key, "unknown key, ignored%s", suggestion);
}

static const Node *find_earlier(const GPtrArray *roots, const char *key)
{
    for (unsigned i = 0; i < roots->len; i++) {
        const Node *node = node_get(roots->pdata[i], key);
        if (node && !node_is_null(node))
            return node;
    }
    return NULL;
}

/* Two spellings may name one source, and one spelling in two folders may name two. */
static bool agrees(const SpecReader *reader, const Node *first, const Node *node)
{
    if (g_str_equal(reader->key, "file") && node->text) {
        g_autofree char *dir = source_folder_of(reader->path, reader->spec->work_dir);
        g_autofree char *ours = source_find(node->text, reader->spec->work_dir, dir, NULL);
        g_autofree char *theirs = spec_find_source(reader->spec, NULL);
        if (ours && theirs)
            return g_str_equal(ours, theirs);
    }
    return node_equal(first, node);
}

static bool read_shared(const SpecReader *reader, const Key *key, const Node *node,
                        const GPtrArray *earlier, GError **error)
{
    const Node *first = find_earlier(earlier, key->name);
    if (!first)
        return key->read(reader, node, error);
    return agrees(reader, first, node) ||
           reader_fail(reader, node, error,
                       "differs from that of an earlier spec (specs that are joined may differ "
                       "only in params, rules and derived)");
}

static bool read_entry(const SpecReader *reader, const Node *name, const Node *node,
                       const GPtrArray *earlier, GError **error)
{
    const Key *key = find_key(name->text);
    if (node_is_null(node))
        return true;
    if (key && key->per_file)
        return !key->read || key->read(reader, node, error);
    if (key)
        return !earlier || read_shared(reader, key, node, earlier, error);
    if (!node->anchored && !g_str_has_prefix(name->text, "x-"))
        warn_of_typo(reader, name);
    return true;
}

/* Such a key would be ignored, and a kernel that loses its reference so is no longer checked. */
static bool check_kernel_keys(SpecReader reader, const Node *root, GError **error)
{
    for (int i = 0; reader.spec->kernel && i < root->count; i++) {
        reader.key = root->keys[i]->text;
        bool is_ignored = !find_key(reader.key) && !root->items[i]->anchored;
        if (is_ignored && g_strv_contains(kernel_keys, reader.key))
            return reader_fail(&reader, root->keys[i], error,
                               "belongs within `kernel`, so it needs more indentation");
    }
    return true;
}

bool keys_read(SpecReader reader, const Node *root, const GPtrArray *earlier, GError **error)
{
    if (root->kind != NODE_MAP)
        return fail_input(error, "%s:%d: expected keys such as file and params, found %s",
                          reader.path, root->line, node_describe(root));
    for (int i = 0; i < root->count; i++) {
        reader.key = root->keys[i]->text;
        if (!read_entry(&reader, root->keys[i], root->items[i], earlier, error))
            return false;
    }
    if (!check_kernel_keys(reader, root, error) || !read_weight(reader, root, error))
        return false;
    if (!reader.subspace->groups->len)
        g_ptr_array_add(reader.subspace->groups, group_new());
    return cross_subspace(reader.subspace, error);
}
