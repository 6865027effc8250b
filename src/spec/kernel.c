#include "spec/kernel.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "spec/keys.h"

/* A key with no value counts as absent. */
static const Node *find(const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    return node && !node_is_null(node) ? node : NULL;
}

static bool read_name(const SpecReader *reader, const Node *map, char **name, GError **error)
{
    if (!find(map, "name"))
        return reader_fail(reader, map, error, "`name` is missing");
    return (*name = reader_text(reader, find(map, "name"), error));
}

static bool read_formula(const SpecReader *reader, const Node *map, const char *key,
                         Formula *formula, GError **error)
{
    return !find(map, key) || reader_formula(reader, find(map, key), formula, error);
}

static bool read_type(const SpecReader *reader, const Node *map, KernelArg *arg, GError **error)
{
    const char *names[DTYPE_COUNT + 1] = {NULL};
    for (Dtype type = 0; type < DTYPE_COUNT; type++)
        names[type] = dtype_name(type);
    if (!find(map, "type"))
        return reader_fail(reader, map, error, "%s has no `type`", arg->name);
    int type = reader_choose(reader, find(map, "type"), names, error);
    arg->type = MAX(type, 0);
    return type >= 0;
}

static bool read_role(const SpecReader *reader, const Node *node, KernelArg *arg, GError **error)
{
    int role =
        node ? reader_choose(reader, node, (const char *[]){"in", "out", "inout", NULL}, error)
             : ROLE_IN;
    arg->role = MAX(role, 0);
    return role >= 0;
}

static bool read_fill(const SpecReader *reader, const Node *node, KernelArg *arg, GError **error)
{
    if (!node || (node->text && g_str_equal(node->text, "random")))
        return true;
    if (node->text && g_str_has_suffix(node->text, ".npy"))
        return (arg->file = reader_path(reader, node, error));
    return reader_formula(reader, node, &arg->fill, error);
}

static bool check_arg(const SpecReader *reader, const Node *map, const KernelArg *arg,
                      GError **error)
{
    if (!arg->value.expr == !arg->size.expr)
        return reader_fail(reader, map, error,
                           "%s needs either a `value` (a scalar) or a `size` (an array)",
                           arg->name);
    if (arg->value.expr && (arg->role != ROLE_IN || find(map, "fill")))
        return reader_fail(reader, map, error, "%s is a scalar, so it has no `role` or `fill`",
                           arg->name);
    return !arg->symbol || arg->role == ROLE_IN ||
           reader_fail(reader, map, error, "%s is a symbol, so it is only read", arg->name);
}

static bool read_args(const SpecReader *reader, const Node *list, bool symbols, GError **error)
{
    static const char *const keys[] = {"name", "type", "value", "size", "role", "fill", NULL};
    for (int i = 0; list && i < reader_count(list); i++) {
        const Node *map = reader_item(list, i);
        KernelArg *arg = g_new0(KernelArg, 1);
        g_ptr_array_add(reader->spec->kernel->args, arg);
        arg->symbol = symbols;
        if (!reader_check_map(reader, map, keys, error) ||
            !read_name(reader, map, &arg->name, error) || !read_type(reader, map, arg, error) ||
            !read_role(reader, find(map, "role"), arg, error) ||
            !read_formula(reader, map, "value", &arg->value, error) ||
            !read_formula(reader, map, "size", &arg->size, error) ||
            !read_fill(reader, find(map, "fill"), arg, error) ||
            !check_arg(reader, map, arg, error))
            return false;
    }
    return true;
}

static bool read_dimensions(const SpecReader *reader, const Node *list, Formula *formulas,
                            GError **error)
{
    if (list && reader_count(list) > 3)
        return reader_fail(reader, list, error,
                           "at most three dimensions (put an expression with a comma in quotes)");
    for (int i = 0; list && i < reader_count(list); i++) {
        if (!reader_formula(reader, reader_item(list, i), &formulas[i], error))
            return false;
    }
    return true;
}

static bool read_params(const SpecReader *reader, const Node *map, KernelReference *reference,
                        GError **error)
{
    if (!reader_expect(reader, map, NODE_MAP, "a map of parameters", error))
        return false;
    reference->params = point_new(map->count);
    for (int i = 0; i < map->count; i++) {
        Binding *binding = &reference->params->bindings[i];
        if (!space_parse_param(map->keys[i]->text, &binding->param, error))
            return reader_blame(reader, map, error);
        if (!reader_expect(reader, map->items[i], NODE_SCALAR, "one value", error))
            return false;
        binding->value = node_value(map->items[i]);
    }
    return true;
}

static bool read_reference(const SpecReader *reader, const Node *map, GError **error)
{
    if (!map)
        return true;
    KernelReference *reference = reader->spec->kernel->reference = g_new0(KernelReference, 1);
    reference->where = reader_where(reader, map);
    if (!reader_check_map(reader, map, (const char *[]){"name", "file", "params", NULL}, error))
        return false;
    if (find(map, "params") && map->count > 1)
        return reader_fail(reader, map, error,
                           "a reference is `params` alone, or a `name` and a `file`");
    if (find(map, "params"))
        return read_params(reader, find(map, "params"), reference, error);
    return read_name(reader, map, &reference->name, error) &&
           (!find(map, "file") ||
            (reference->file = reader_path(reader, find(map, "file"), error)));
}

static bool read_tolerance(const SpecReader *reader, const Node *map, GError **error)
{
    Kernel *kernel = reader->spec->kernel;
    return !map || (reader_check_map(reader, map, (const char *[]){"rtol", "atol", NULL}, error) &&
                    (!find(map, "rtol") ||
                     reader_number(reader, find(map, "rtol"), 0, &kernel->rtol, error)) &&
                    (!find(map, "atol") ||
                     reader_number(reader, find(map, "atol"), 0, &kernel->atol, error)));
}

static bool read_choices(const SpecReader *reader, const Node *map, GError **error)
{
    Kernel *kernel = reader->spec->kernel;
    const Node *backend = find(map, "backend"), *cache = find(map, "cache");
    if (backend) {
        if (!reader_expect(reader, backend, NODE_SCALAR, "a name", error))
            return false;
        kernel->backend = text_intern(backend->text);
        kernel->backend_where = reader_where(reader, backend);
    }
    int cold =
        cache ? reader_choose(reader, cache, (const char *[]){"warm", "cold", NULL}, error) : 0;
    kernel->cold = cold > 0;
    return cold >= 0;
}

/* The options are one line of words, or a list of such lines. */
static bool read_options(const SpecReader *reader, const Node *list, GError **error)
{
    g_auto(GStrv) lines = list ? reader_texts(reader, list, error) : g_new0(char *, 1);
    g_autofree char *line = lines ? g_strjoinv(" ", lines) : NULL;
    CommandLine *options = &reader->spec->kernel->options;
    if (!line)
        return false;
    options->where = list ? reader_where(reader, list) : NULL;
    return (options->words = text_split_words(line, error)) || reader_blame(reader, list, error);
}

static bool read_include(const SpecReader *reader, const Node *list, GError **error)
{
    GPtrArray *folders = words_new();
    bool ok = true;
    for (int i = 0; ok && list && i < reader_count(list); i++) {
        g_autofree char *path = reader_path(reader, reader_item(list, i), error);
        words_add(folders, path);
        ok = path != NULL;
    }
    reader->spec->kernel->include = words_finish(folders);
    return ok;
}

static void arg_free(void *self)
{
    KernelArg *arg = self;
    formula_clear(&arg->value);
    formula_clear(&arg->size);
    formula_clear(&arg->fill);
    g_free(arg->name);
    g_free(arg->file);
    g_free(arg);
}

bool kernel_read(const SpecReader *reader, const Node *map, GError **error)
{
    static const char *const keys[] = {"name",    "backend", "grid",      "block",     "shared",
                                       "args",    "symbols", "reference", "tolerance", "cache",
                                       "options", "include", NULL};
    Kernel *kernel = reader->spec->kernel = g_new0(Kernel, 1);
    kernel->args = g_ptr_array_new_with_free_func(arg_free);
    kernel->rtol = kernel->atol = NAN;
    kernel->where = reader_where(reader, map);
    return reader_check_map(reader, map, keys, error) &&
           read_name(reader, map, &kernel->name, error) && read_choices(reader, map, error) &&
           read_dimensions(reader, find(map, "grid"), kernel->grid, error) &&
           read_dimensions(reader, find(map, "block"), kernel->block, error) &&
           read_formula(reader, map, "shared", &kernel->shared, error) &&
           read_args(reader, find(map, "args"), false, error) &&
           read_args(reader, find(map, "symbols"), true, error) &&
           read_reference(reader, find(map, "reference"), error) &&
           read_tolerance(reader, find(map, "tolerance"), error) &&
           read_options(reader, find(map, "options"), error) &&
           read_include(reader, find(map, "include"), error);
}

bool kernel_check_file(const Spec *spec, GError **error)
{
    return spec->file ||
           fail_input(error, "%s: the spec has no `file` to hold it", spec->kernel->where);
}

void kernel_free(Kernel *kernel)
{
    for (int i = 0; i < 3; i++) {
        formula_clear(&kernel->grid[i]);
        formula_clear(&kernel->block[i]);
    }
    formula_clear(&kernel->shared);
    if (kernel->reference) {
        g_free(kernel->reference->name);
        g_free(kernel->reference->file);
        g_free(kernel->reference->where);
        point_free(kernel->reference->params);
    }
    g_free(kernel->reference);
    g_ptr_array_unref(kernel->args);
    g_strfreev(kernel->options.words);
    g_free(kernel->options.where);
    g_strfreev(kernel->include);
    g_free(kernel->name);
    g_free(kernel->backend_where);
    g_free(kernel->where);
    g_free(kernel);
}
