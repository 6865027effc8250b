#include "spec/kernel.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "spec/kernel_key.h"

static const char *const backend_names[] = {"cpu", "opencl", "cuda", "hip", "python", NULL};

/* A key with no value is as good as absent. */
static const Node *find(const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    return node && !node_is_null(node) ? node : NULL;
}

static bool read_name(const Reading *reading, const Node *map, char **name, GError **error)
{
    if (!find(map, "name"))
        return reading_fail(reading, map, error, "`name` is missing");
    return (*name = reading_text(reading, find(map, "name"), error));
}

static bool read_formula(const Reading *reading, const Node *map, const char *key, Formula *formula,
                         GError **error)
{
    return !find(map, key) || reading_formula(reading, find(map, key), formula, error);
}

static bool read_type(const Reading *reading, const Node *map, KernelArg *arg, GError **error)
{
    const char *names[ELEMENT_COUNT + 1] = {NULL};
    for (Element type = 0; type < ELEMENT_COUNT; type++)
        names[type] = element_name(type);
    if (!find(map, "type"))
        return reading_fail(reading, map, error, "%s has no `type`", arg->name);
    int type = reading_choose(reading, find(map, "type"), names, error);
    arg->type = MAX(type, 0);
    return type >= 0;
}

static bool read_role(const Reading *reading, const Node *node, KernelArg *arg, GError **error)
{
    int role =
        node ? reading_choose(reading, node, (const char *[]){"in", "out", "inout", NULL}, error)
             : ROLE_IN;
    arg->role = MAX(role, 0);
    return role >= 0;
}

static bool read_fill(const Reading *reading, const Node *node, KernelArg *arg, GError **error)
{
    if (!node || (node->text && g_str_equal(node->text, "random")))
        return true;
    if (node->text && g_str_has_suffix(node->text, ".npy"))
        return (arg->file = reading_path(reading, node, error));
    return reading_formula(reading, node, &arg->fill, error);
}

static bool check_arg(const Reading *reading, const Node *map, const KernelArg *arg, GError **error)
{
    if (!arg->value.expr == !arg->size.expr)
        return reading_fail(reading, map, error,
                            "%s needs either a `value` (a scalar) or a `size` (an array)",
                            arg->name);
    if (arg->value.expr && (arg->role != ROLE_IN || find(map, "fill")))
        return reading_fail(reading, map, error, "%s is a scalar, so it has no `role` or `fill`",
                            arg->name);
    return !arg->symbol || arg->role == ROLE_IN ||
           reading_fail(reading, map, error, "%s is a symbol, so it is only read", arg->name);
}

static bool read_args(const Reading *reading, const Node *list, bool symbols, GError **error)
{
    static const char *const keys[] = {"name", "type", "value", "size", "role", "fill", NULL};
    for (int i = 0; list && i < reading_count(list); i++) {
        const Node *map = reading_item(list, i);
        KernelArg *arg = g_new0(KernelArg, 1);
        g_ptr_array_add(reading->spec->kernel->args, arg);
        arg->symbol = symbols;
        if (!reading_check_map(reading, map, keys, error) ||
            !read_name(reading, map, &arg->name, error) || !read_type(reading, map, arg, error) ||
            !read_role(reading, find(map, "role"), arg, error) ||
            !read_formula(reading, map, "value", &arg->value, error) ||
            !read_formula(reading, map, "size", &arg->size, error) ||
            !read_fill(reading, find(map, "fill"), arg, error) ||
            !check_arg(reading, map, arg, error))
            return false;
    }
    return true;
}

static bool read_dimensions(const Reading *reading, const Node *list, Formula *formulas,
                            GError **error)
{
    if (list && reading_count(list) > 3)
        return reading_fail(reading, list, error,
                            "at most three dimensions (put an expression with a comma in quotes)");
    for (int i = 0; list && i < reading_count(list); i++) {
        if (!reading_formula(reading, reading_item(list, i), &formulas[i], error))
            return false;
    }
    return true;
}

static bool read_params(const Reading *reading, const Node *map, KernelReference *reference,
                        GError **error)
{
    if (!reading_expect(reading, map, NODE_MAP, "a map of parameters", error))
        return false;
    reference->params = point_new(map->count);
    for (int i = 0; i < map->count; i++) {
        Binding *binding = &reference->params->bindings[i];
        if (!space_parse_param(map->keys[i]->text, &binding->param, error))
            return reading_blame(reading, map, error);
        if (!reading_expect(reading, map->items[i], NODE_SCALAR, "one value", error))
            return false;
        binding->value = node_value(map->items[i]);
    }
    return true;
}

static bool read_reference(const Reading *reading, const Node *map, GError **error)
{
    if (!map)
        return true;
    KernelReference *reference = reading->spec->kernel->reference = g_new0(KernelReference, 1);
    reference->where = reading_where(reading, map);
    if (!reading_check_map(reading, map, (const char *[]){"name", "file", "params", NULL}, error))
        return false;
    if (find(map, "params") && map->count > 1)
        return reading_fail(reading, map, error,
                            "a reference is `params` alone, or a `name` and a `file`");
    if (find(map, "params"))
        return read_params(reading, find(map, "params"), reference, error);
    return read_name(reading, map, &reference->name, error) &&
           (!find(map, "file") ||
            (reference->file = reading_path(reading, find(map, "file"), error)));
}

static bool read_tolerance(const Reading *reading, const Node *map, GError **error)
{
    Kernel *kernel = reading->spec->kernel;
    return !map ||
           (reading_check_map(reading, map, (const char *[]){"rtol", "atol", NULL}, error) &&
            (!find(map, "rtol") ||
             reading_number(reading, find(map, "rtol"), 0, &kernel->rtol, error)) &&
            (!find(map, "atol") ||
             reading_number(reading, find(map, "atol"), 0, &kernel->atol, error)));
}

static bool read_choices(const Reading *reading, const Node *map, GError **error)
{
    Kernel *kernel = reading->spec->kernel;
    const Node *backend = find(map, "backend"), *cache = find(map, "cache");
    if (backend && reading_choose(reading, backend, backend_names, error) < 0)
        return false;
    kernel->backend = backend ? text_intern(backend->text) : NULL;
    int cold =
        cache ? reading_choose(reading, cache, (const char *[]){"warm", "cold", NULL}, error) : 0;
    kernel->cold = cold > 0;
    return cold >= 0;
}

/* One line of words, or a list of such lines. */
static bool read_options(const Reading *reading, const Node *list, GError **error)
{
    g_auto(GStrv) lines = list ? reading_texts(reading, list, error) : g_new0(char *, 1);
    g_autofree char *line = lines ? g_strjoinv(" ", lines) : NULL;
    CommandLine *options = &reading->spec->kernel->options;
    if (!line)
        return false;
    options->where = list ? reading_where(reading, list) : NULL;
    return (options->words = text_split_words(line, error)) || reading_blame(reading, list, error);
}

static bool read_include(const Reading *reading, const Node *list, GError **error)
{
    GPtrArray *folders = words_new();
    bool ok = true;
    for (int i = 0; ok && list && i < reading_count(list); i++) {
        g_autofree char *path = reading_path(reading, reading_item(list, i), error);
        words_add(folders, path);
        ok = path != NULL;
    }
    reading->spec->kernel->include = words_finish(folders);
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

bool kernel_read(const Reading *reading, const Node *map, GError **error)
{
    static const char *const keys[] = {"name",    "backend", "grid",      "block",     "shared",
                                       "args",    "symbols", "reference", "tolerance", "cache",
                                       "options", "include", NULL};
    Kernel *kernel = reading->spec->kernel = g_new0(Kernel, 1);
    kernel->args = g_ptr_array_new_with_free_func(arg_free);
    kernel->rtol = kernel->atol = NAN;
    kernel->where = reading_where(reading, map);
    return reading_check_map(reading, map, keys, error) &&
           read_name(reading, map, &kernel->name, error) && read_choices(reading, map, error) &&
           read_dimensions(reading, find(map, "grid"), kernel->grid, error) &&
           read_dimensions(reading, find(map, "block"), kernel->block, error) &&
           read_formula(reading, map, "shared", &kernel->shared, error) &&
           read_args(reading, find(map, "args"), false, error) &&
           read_args(reading, find(map, "symbols"), true, error) &&
           read_reference(reading, find(map, "reference"), error) &&
           read_tolerance(reading, find(map, "tolerance"), error) &&
           read_options(reading, find(map, "options"), error) &&
           read_include(reading, find(map, "include"), error);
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
    g_free(kernel->where);
    g_free(kernel);
}
