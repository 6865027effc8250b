#include "spec/kernel.h"

#include <glob.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/placeholders.h"
#include "base/text.h"
#include "base/words.h"
#include "spec/kernel_args.h"
#include "spec/keys.h"

const char *const kernel_keys[] = {"name",     "backend",   "grid",        "block",    "shared",
                                   "args",     "symbols",   "inputs",      "check",    "reference",
                                   "cache",    "tolerance", "precision",   "options",  "include",
                                   "launches", "cluster",   "cooperative", "compiler", NULL};
const char *const role_names[] = {"in", "out", "inout", "scratch", "local", NULL};
const char *const fill_names[] = {"normal", "uniform", "range", "index", NULL};
const char *const precision_names[] = {"f64",  "f32",    "tf32",   "f16",
                                       "bf16", "f8e4m3", "f8e5m2", NULL};

static bool read_dimensions(const SpecReader *reader, const Node *list, Formula *formulas,
                            GError **error)
{
    return kernel_read_dimensions(reader, list, formulas, 3, error);
}

static bool read_arg_names(const SpecReader *reader, const Node *list, GStrv *names, GError **error)
{
    if (!list)
        return true;
    if (!(*names = reader_texts(reader, list, error)))
        return false;
    for (char **name = *names; *name; name++) {
        if (!kernel_check_arg_name(reader->spec->kernel, *name, error))
            return reader_blame(reader, list, error);
    }
    return true;
}

static bool read_cooperative(const SpecReader *reader, const Node *node, LaunchSpec *launch,
                             GError **error)
{
    if (!node)
        return true;
    Value value = node->kind == NODE_SCALAR ? node_value(node) : value_missing();
    launch->cooperative = value.type == VALUE_BOOL && value.i;
    return value.type == VALUE_BOOL ||
           reader_fail(reader, node, error, "cooperative is true or false");
}

/* `map` is an item of `launches`, or else the section itself, and then `args` is NULL. */
static bool read_launch(const SpecReader *reader, const Node *map, const Node *args, GError **error)
{
    LaunchSpec *launch = g_new0(LaunchSpec, 1);
    g_ptr_array_add(reader->spec->kernel->launches, launch);
    launch->where = reader_where(reader, map);
    return kernel_read_name(reader, map, &launch->name, error) &&
           read_dimensions(reader, kernel_find_key(map, "grid"), launch->grid, error) &&
           read_dimensions(reader, kernel_find_key(map, "block"), launch->block, error) &&
           read_dimensions(reader, kernel_find_key(map, "cluster"), launch->cluster, error) &&
           kernel_read_formula(reader, map, "shared", &launch->shared, error) &&
           read_cooperative(reader, kernel_find_key(map, "cooperative"), launch, error) &&
           read_arg_names(reader, args, &launch->args, error);
}

static bool read_launches(const SpecReader *reader, const Node *section, GError **error)
{
    static const char *const keys[] = {"args",    "name",   "grid",        "block",
                                       "cluster", "shared", "cooperative", NULL};
    const Node *list = kernel_find_key(section, "launches");
    if (!list)
        return read_launch(reader, section, NULL, error);
    for (const char *const *key = keys + 1; *key; key++) {
        if (kernel_find_key(section, *key))
            return reader_fail(reader, kernel_find_key(section, *key), error,
                               "with `launches`, `%s` belongs in each launch", *key);
    }
    for (int i = 0; i < reader_count(list); i++) {
        const Node *map = reader_item(list, i);
        if (!reader_check_map(reader, map, keys, error) ||
            !read_launch(reader, map, kernel_find_key(map, "args"), error))
            return false;
    }
    return reader_count(list) || reader_fail(reader, list, error, "`launches` is empty");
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

static bool read_file(const SpecReader *reader, const Node *map, char **file, GError **error)
{
    return !kernel_find_key(map, "file") ||
           (*file = reader_path(reader, kernel_find_key(map, "file"), error));
}

static bool read_reference(const SpecReader *reader, const Node *map, GError **error)
{
    static const char *const keys[] = {"name",  "file",   "params", "grid",
                                       "block", "shared", "args",   NULL};
    if (!map)
        return true;
    KernelReference *reference = reader->spec->kernel->reference = g_new0(KernelReference, 1);
    reference->where = reader_where(reader, map);
    if (!reader_check_map(reader, map, keys, error) ||
        !read_file(reader, map, &reference->file, error))
        return false;
    bool is_stored = reference->file && g_str_has_suffix(reference->file, ".npz");
    if ((is_stored || kernel_find_key(map, "params")) && map->count > 1)
        return reader_fail(reader, map, error,
                           "a reference is `params` alone, a .npz `file` alone, or a `name` and a "
                           "`file`");
    if (kernel_find_key(map, "params"))
        return read_params(reader, kernel_find_key(map, "params"), reference, error);
    reference->kind = is_stored ? REFERENCE_STORED : REFERENCE_HOST;
    return is_stored ||
           (kernel_read_name(reader, map, &reference->name, error) &&
            read_dimensions(reader, kernel_find_key(map, "grid"), reference->grid, error) &&
            read_dimensions(reader, kernel_find_key(map, "block"), reference->block, error) &&
            kernel_read_formula(reader, map, "shared", &reference->shared, error) &&
            read_arg_names(reader, kernel_find_key(map, "args"), &reference->args, error));
}

static bool read_function(const SpecReader *reader, const Node *map, KernelFunction **function,
                          GError **error)
{
    if (!map)
        return true;
    *function = g_new0(KernelFunction, 1);
    (*function)->where = reader_where(reader, map);
    return reader_check_map(reader, map, (const char *[]){"name", "file", NULL}, error) &&
           kernel_read_name(reader, map, &(*function)->name, error) &&
           read_file(reader, map, &(*function)->file, error);
}

static bool read_precision(const SpecReader *reader, const Node *node, GError **error)
{
    int precision = node ? reader_choose(reader, node, precision_names, error) : PRECISION_F64;
    reader->spec->kernel->precision = MAX(precision, 0);
    return precision >= 0;
}

static bool read_choices(const SpecReader *reader, const Node *map, GError **error)
{
    Kernel *kernel = reader->spec->kernel;
    const Node *backend = kernel_find_key(map, "backend"), *cache = kernel_find_key(map, "cache");
    if (backend) {
        if (!reader_expect(reader, backend, NODE_SCALAR, "a name", error))
            return false;
        kernel->backend = text_intern(backend->text);
        kernel->backend_where = reader_where(reader, backend);
    }
    if (kernel_find_key(map, "compiler") &&
        !(kernel->compiler = reader_text(reader, kernel_find_key(map, "compiler"), error)))
        return false;
    int cold =
        cache ? reader_choose(reader, cache, (const char *[]){"warm", "cold", NULL}, error) : 0;
    kernel->cold = cold > 0;
    kernel->warm = cache && cold == 0;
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

static void clear_shape(Formula *grid, Formula *block, Formula *shared)
{
    for (int i = 0; i < 3; i++) {
        formula_clear(&grid[i]);
        formula_clear(&block[i]);
    }
    formula_clear(shared);
}

static void launch_spec_free(void *self)
{
    LaunchSpec *launch = self;
    clear_shape(launch->grid, launch->block, &launch->shared);
    for (int i = 0; i < 3; i++)
        formula_clear(&launch->cluster[i]);
    g_strfreev(launch->args);
    g_free(launch->name);
    g_free(launch->where);
    g_free(launch);
}

bool kernel_read(const SpecReader *reader, const Node *map, GError **error)
{
    Kernel *kernel = reader->spec->kernel = g_new0(Kernel, 1);
    kernel->args = kernel_args_new();
    kernel->launches = g_ptr_array_new_with_free_func(launch_spec_free);
    kernel->where = reader_where(reader, map);
    return reader_check_map(reader, map, kernel_keys, error) && read_choices(reader, map, error) &&
           read_function(reader, kernel_find_key(map, "inputs"), &kernel->inputs, error) &&
           read_function(reader, kernel_find_key(map, "check"), &kernel->check, error) &&
           read_precision(reader, kernel_find_key(map, "precision"), error) &&
           kernel_read_args(reader, map, error) && read_launches(reader, map, error) &&
           read_reference(reader, kernel_find_key(map, "reference"), error) &&
           kernel_read_tolerance(reader, kernel_find_key(map, "tolerance"), &kernel->tolerance,
                                 error) &&
           read_options(reader, kernel_find_key(map, "options"), error) &&
           read_include(reader, kernel_find_key(map, "include"), error);
}

const char *kernel_name(const Kernel *kernel)
{
    return ((const LaunchSpec *)kernel->launches->pdata[0])->name;
}

bool kernel_check_file(const Spec *spec, GError **error)
{
    return spec->file ||
           fail_input(error, "%s: the spec has no `file` to hold it", spec->kernel->where);
}

static void add_matching_files(GPtrArray *paths, const char *template)
{
    if (!template || g_file_test(template, G_FILE_TEST_EXISTS)) {
        words_add(paths, template);
        return;
    }
    g_autoptr(GRegex) special = g_regex_new("[][*?\\\\]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) placeholder = g_regex_new("\\$?\\{\\$?\\w+\\}", G_REGEX_RAW, 0, NULL);
    g_autofree char *escaped = g_regex_replace(special, template, -1, 0, "\\\\\\0", 0, NULL);
    g_autofree char *pattern = g_regex_replace_literal(placeholder, escaped, -1, 0, "*", 0, NULL);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        words_add_all(paths, (const char **)found.gl_pathv);
    globfree(&found);
}

void kernel_add_data_files(const Kernel *kernel, GPtrArray *paths)
{
    for (guint i = 0; i < kernel->args->len; i++)
        add_matching_files(paths, ((const KernelArg *)kernel->args->pdata[i])->file);
    if (kernel->reference && kernel->reference->kind == REFERENCE_STORED)
        add_matching_files(paths, kernel->reference->file);
    if (kernel->inputs)
        words_add(paths, kernel->inputs->file);
    if (kernel->check)
        words_add(paths, kernel->check->file);
}

static void reference_free(KernelReference *reference)
{
    clear_shape(reference->grid, reference->block, &reference->shared);
    g_strfreev(reference->args);
    g_free(reference->name);
    g_free(reference->file);
    g_free(reference->where);
    point_free(reference->params);
    g_free(reference);
}

static void function_free(KernelFunction *function)
{
    g_free(function->name);
    g_free(function->file);
    g_free(function->where);
    g_free(function);
}

void kernel_free(Kernel *kernel)
{
    g_ptr_array_unref(kernel->launches);
    g_clear_pointer(&kernel->reference, reference_free);
    g_clear_pointer(&kernel->inputs, function_free);
    g_clear_pointer(&kernel->check, function_free);
    g_ptr_array_unref(kernel->args);
    g_strfreev(kernel->options.words);
    g_free(kernel->options.where);
    g_strfreev(kernel->include);
    g_free(kernel->compiler);
    g_free(kernel->backend_where);
    g_free(kernel->where);
    g_free(kernel);
}
