#include "spec/kernel.h"

#include <glob.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/placeholders.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "spec/keys.h"

const char *const kernel_keys[] = {
    "name",  "backend",   "grid",  "block",     "shared",    "args",    "symbols", "inputs",
    "check", "reference", "cache", "tolerance", "precision", "options", "include", NULL};
const char *const role_names[] = {"in", "out", "inout", "scratch", NULL};
const char *const fill_names[] = {"normal", "uniform", "range", "index", NULL};
const char *const precision_names[] = {"f64",  "f32",    "tf32",   "f16",
                                       "bf16", "f8e4m3", "f8e5m2", NULL};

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
    const Node *node = find(map, "type");
    Dtype known;
    if (!node)
        return reader_fail(reader, map, error, "%s has no `type`", arg->name);
    if (node->kind == NODE_MAP)
        return reader_fail(reader, node, error, "put a type such as \"{DTYPE}\" in quotes");
    if (!(arg->type = reader_text(reader, node, error)))
        return false;
    if (strchr(arg->type, '{') || dtype_parse(arg->type, &known))
        return true;
    const char *names[DTYPE_COUNT + 1] = {NULL};
    for (Dtype type = 0; type < DTYPE_COUNT; type++)
        names[type] = dtype_name(type);
    return reader_choose(reader, node, names, error) >= 0;
}

static bool read_role(const SpecReader *reader, const Node *node, KernelArg *arg, GError **error)
{
    int role = node ? reader_choose(reader, node, role_names, error) : ROLE_IN;
    arg->role = MAX(role, 0);
    return role >= 0;
}

static bool read_formulas(const SpecReader *reader, const Node *list, GArray *formulas,
                          GError **error)
{
    g_array_set_size(formulas, reader_count(list));
    for (int i = 0; i < reader_count(list); i++) {
        Formula *formula = &g_array_index(formulas, Formula, i);
        if (!reader_formula(reader, reader_item(list, i), formula, error))
            return false;
    }
    return true;
}

static bool read_generated_fill(const SpecReader *reader, const Node *map, KernelArg *arg,
                                GError **error)
{
    if (!reader_check_map(reader, map, fill_names, error))
        return false;
    if (map->count != 1)
        return reader_fail(reader, map, error, "a fill is one of normal, uniform, range or index");
    arg->fill = reader_choose(reader, map->keys[0], fill_names, NULL);
    const Node *node = map->items[0];
    if (arg->fill == FILL_INDEX && reader_count(node) != 1)
        return reader_fail(reader, node, error, "index takes one expression of i");
    if (arg->fill != FILL_INDEX && reader_count(node) != 2)
        return reader_fail(reader, node, error, "%s takes %s", fill_names[arg->fill],
                           arg->fill == FILL_NORMAL ? "[mean, deviation]" : "[low, high]");
    return read_formulas(reader, node, arg->formulas, error);
}

static bool read_fill(const SpecReader *reader, const Node *node, KernelArg *arg, GError **error)
{
    arg->fill = FILL_RANDOM;
    if (!node || (node->text && g_str_equal(node->text, "random")))
        return true;
    if (node->kind == NODE_MAP)
        return read_generated_fill(reader, node, arg, error);
    if (node->text && g_str_has_suffix(node->text, ".npy")) {
        arg->fill = FILL_FILE;
        return (arg->file = reader_path(reader, node, error));
    }
    arg->fill = node->kind == NODE_LIST ? FILL_LIST : FILL_NUMBER;
    return read_formulas(reader, node, arg->formulas, error);
}

static bool read_tolerance(const SpecReader *reader, const Node *map, Tolerance *tolerance,
                           GError **error)
{
    *tolerance = TOLERANCE_NOT_GIVEN;
    if (!map)
        return true;
    const Node *rtol = find(map, "rtol"), *atol = find(map, "atol");
    const Node *outliers = find(map, "outliers");
    if (!reader_check_map(reader, map, (const char *[]){"rtol", "atol", "outliers", NULL}, error) ||
        (rtol && !reader_number(reader, rtol, 0, &tolerance->rtol, error)) ||
        (atol && !reader_number(reader, atol, 0, &tolerance->atol, error)))
        return false;
    if (!outliers)
        return true;
    double *share = &tolerance->outliers;
    return (outliers->text && units_parse_share(outliers->text, share) && *share >= 0 &&
            *share < 1) ||
           reader_fail(reader, outliers, error, "outliers is a share below 100%%, such as 0.1%%");
}

static bool check_arg(const SpecReader *reader, const Node *map, const KernelArg *arg,
                      GError **error)
{
    bool may_be_given = reader->spec->kernel->inputs && !find(map, "fill");
    if (arg->value.expr ? arg->size.expr != NULL : !arg->size.expr && !may_be_given)
        return reader_fail(reader, map, error,
                           "%s needs either a `value` (a scalar) or a `size` (an array)",
                           arg->name);
    if (arg->value.expr && (arg->role != ROLE_IN || find(map, "fill")))
        return reader_fail(reader, map, error, "%s is a scalar, so it has no `role` or `fill`",
                           arg->name);
    if (find(map, "tolerance") && arg->role != ROLE_OUT && arg->role != ROLE_INOUT)
        return reader_fail(reader, map, error, "%s is no output, so it has no `tolerance`",
                           arg->name);
    return !arg->symbol || arg->role == ROLE_IN ||
           reader_fail(reader, map, error, "%s is a symbol, so it is only read", arg->name);
}

static bool read_args(const SpecReader *reader, const Node *list, bool symbols, GError **error)
{
    static const char *const keys[] = {"name", "type", "value",     "size",
                                       "role", "fill", "tolerance", NULL};
    for (int i = 0; list && i < reader_count(list); i++) {
        const Node *map = reader_item(list, i);
        KernelArg *arg = g_new0(KernelArg, 1);
        g_ptr_array_add(reader->spec->kernel->args, arg);
        arg->symbol = symbols;
        arg->where = reader_where(reader, map);
        arg->formulas = g_array_new(false, true, sizeof(Formula));
        g_array_set_clear_func(arg->formulas, (GDestroyNotify)formula_clear);
        if (!reader_check_map(reader, map, keys, error) ||
            !read_name(reader, map, &arg->name, error) || !read_type(reader, map, arg, error) ||
            !read_role(reader, find(map, "role"), arg, error) ||
            !read_formula(reader, map, "value", &arg->value, error) ||
            !read_formula(reader, map, "size", &arg->size, error) ||
            !read_fill(reader, find(map, "fill"), arg, error) ||
            !read_tolerance(reader, find(map, "tolerance"), &arg->tolerance, error) ||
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

static bool read_file(const SpecReader *reader, const Node *map, char **file, GError **error)
{
    return !find(map, "file") || (*file = reader_path(reader, find(map, "file"), error));
}

static bool read_reference(const SpecReader *reader, const Node *map, GError **error)
{
    static const char *const keys[] = {"name", "file", "params", "grid", "block", "shared", NULL};
    if (!map)
        return true;
    KernelReference *reference = reader->spec->kernel->reference = g_new0(KernelReference, 1);
    reference->where = reader_where(reader, map);
    if (!reader_check_map(reader, map, keys, error) ||
        !read_file(reader, map, &reference->file, error))
        return false;
    bool is_stored = reference->file && g_str_has_suffix(reference->file, ".npz");
    if ((is_stored || find(map, "params")) && map->count > 1)
        return reader_fail(reader, map, error,
                           "a reference is `params` alone, a .npz `file` alone, or a `name` and a "
                           "`file`");
    if (find(map, "params"))
        return read_params(reader, find(map, "params"), reference, error);
    reference->kind = is_stored ? REFERENCE_STORED : REFERENCE_HOST;
    return is_stored || (read_name(reader, map, &reference->name, error) &&
                         read_dimensions(reader, find(map, "grid"), reference->grid, error) &&
                         read_dimensions(reader, find(map, "block"), reference->block, error) &&
                         read_formula(reader, map, "shared", &reference->shared, error));
}

static bool read_function(const SpecReader *reader, const Node *map, KernelFunction **function,
                          GError **error)
{
    if (!map)
        return true;
    *function = g_new0(KernelFunction, 1);
    (*function)->where = reader_where(reader, map);
    return reader_check_map(reader, map, (const char *[]){"name", "file", NULL}, error) &&
           read_name(reader, map, &(*function)->name, error) &&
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

static void arg_free(void *self)
{
    KernelArg *arg = self;
    formula_clear(&arg->value);
    formula_clear(&arg->size);
    g_array_unref(arg->formulas);
    g_free(arg->type);
    g_free(arg->where);
    g_free(arg->name);
    g_free(arg->file);
    g_free(arg);
}

bool kernel_read(const SpecReader *reader, const Node *map, GError **error)
{
    Kernel *kernel = reader->spec->kernel = g_new0(Kernel, 1);
    kernel->args = g_ptr_array_new_with_free_func(arg_free);
    kernel->where = reader_where(reader, map);
    return reader_check_map(reader, map, kernel_keys, error) &&
           read_name(reader, map, &kernel->name, error) && read_choices(reader, map, error) &&
           read_dimensions(reader, find(map, "grid"), kernel->grid, error) &&
           read_dimensions(reader, find(map, "block"), kernel->block, error) &&
           read_formula(reader, map, "shared", &kernel->shared, error) &&
           read_function(reader, find(map, "inputs"), &kernel->inputs, error) &&
           read_function(reader, find(map, "check"), &kernel->check, error) &&
           read_precision(reader, find(map, "precision"), error) &&
           read_args(reader, find(map, "args"), false, error) &&
           read_args(reader, find(map, "symbols"), true, error) &&
           read_reference(reader, find(map, "reference"), error) &&
           read_tolerance(reader, find(map, "tolerance"), &kernel->tolerance, error) &&
           read_options(reader, find(map, "options"), error) &&
           read_include(reader, find(map, "include"), error);
}

bool kernel_check_file(const Spec *spec, GError **error)
{
    return spec->file ||
           fail_input(error, "%s: the spec has no `file` to hold it", spec->kernel->where);
}

bool kernel_arg_type(const KernelArg *arg, const Point *point, Dtype *type, GError **error)
{
    g_autofree char *name = placeholders_fill_text(arg->type, &(Placeholders){.point = point});
    return dtype_parse(name, type) ||
           fail_input(error, "%s: the type of %s is %s, which names no type (such as f32 or bf16)",
                      arg->where, arg->name, name);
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

static void clear_shape(Formula *grid, Formula *block, Formula *shared)
{
    for (int i = 0; i < 3; i++) {
        formula_clear(&grid[i]);
        formula_clear(&block[i]);
    }
    formula_clear(shared);
}

static void reference_free(KernelReference *reference)
{
    clear_shape(reference->grid, reference->block, &reference->shared);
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
    clear_shape(kernel->grid, kernel->block, &kernel->shared);
    g_clear_pointer(&kernel->reference, reference_free);
    g_clear_pointer(&kernel->inputs, function_free);
    g_clear_pointer(&kernel->check, function_free);
    g_ptr_array_unref(kernel->args);
    g_strfreev(kernel->options.words);
    g_free(kernel->options.where);
    g_strfreev(kernel->include);
    g_free(kernel->name);
    g_free(kernel->backend_where);
    g_free(kernel->where);
    g_free(kernel);
}
