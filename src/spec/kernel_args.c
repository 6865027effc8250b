#include "spec/kernel_args.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/placeholders.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"

const Node *kernel_find_key(const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    return node && !node_is_null(node) ? node : NULL;
}

bool kernel_read_name(const SpecReader *reader, const Node *map, char **name, GError **error)
{
    if (!kernel_find_key(map, "name"))
        return reader_fail(reader, map, error, "`name` is missing");
    return (*name = reader_text(reader, kernel_find_key(map, "name"), error));
}

bool kernel_read_formula(const SpecReader *reader, const Node *map, const char *key,
                         Formula *formula, GError **error)
{
    return !kernel_find_key(map, key) ||
           reader_formula(reader, kernel_find_key(map, key), formula, error);
}

bool kernel_read_dimensions(const SpecReader *reader, const Node *list, Formula *formulas, int most,
                            GError **error)
{
    if (list && reader_count(list) > most)
        return reader_fail(reader, list, error,
                           "at most %s dimensions (put an expression with a comma in quotes)",
                           most == 3 ? "three" : "five");
    for (int i = 0; list && i < reader_count(list); i++) {
        if (!reader_formula(reader, reader_item(list, i), &formulas[i], error))
            return false;
    }
    return true;
}

static void arg_free(void *self)
{
    KernelArg *arg = self;
    formula_clear(&arg->value);
    formula_clear(&arg->size);
    g_array_unref(arg->formulas);
    for (int i = 0; i < TENSOR_MAP_MAX_RANK; i++) {
        formula_clear(&arg->map.dims[i]);
        formula_clear(&arg->map.box[i]);
        formula_clear(&arg->map.strides[i]);
    }
    formula_clear(&arg->map.swizzle);
    g_clear_pointer(&arg->fields, g_ptr_array_unref);
    g_free(arg->target);
    g_free(arg->type);
    g_free(arg->where);
    g_free(arg->name);
    g_free(arg->file);
    g_free(arg);
}

GPtrArray *kernel_args_new(void)
{
    return g_ptr_array_new_with_free_func(arg_free);
}

static KernelArg *add_arg(const SpecReader *reader, const Node *map, GPtrArray *args)
{
    KernelArg *arg = g_new0(KernelArg, 1);
    g_ptr_array_add(args, arg);
    arg->where = reader_where(reader, map);
    arg->fill = FILL_RANDOM;
    arg->tolerance = TOLERANCE_NOT_GIVEN;
    arg->formulas = g_array_new(false, true, sizeof(Formula));
    g_array_set_clear_func(arg->formulas, (GDestroyNotify)formula_clear);
    return arg;
}

static bool read_type(const SpecReader *reader, const Node *map, KernelArg *arg, GError **error)
{
    const Node *node = kernel_find_key(map, "type");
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

bool kernel_read_tolerance(const SpecReader *reader, const Node *map, Tolerance *tolerance,
                           GError **error)
{
    *tolerance = TOLERANCE_NOT_GIVEN;
    if (!map)
        return true;
    const Node *rtol = kernel_find_key(map, "rtol"), *atol = kernel_find_key(map, "atol");
    const Node *outliers = kernel_find_key(map, "outliers");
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
    bool may_be_given = reader->spec->kernel->inputs && !kernel_find_key(map, "fill");
    if (arg->value.expr ? arg->size.expr != NULL : !arg->size.expr && !may_be_given)
        return reader_fail(reader, map, error,
                           "%s needs either a `value` (a scalar) or a `size` (an array)",
                           arg->name);
    if (arg->value.expr && (arg->role != ROLE_IN || kernel_find_key(map, "fill")))
        return reader_fail(reader, map, error, "%s is a scalar, so it has no `role` or `fill`",
                           arg->name);
    if (kernel_find_key(map, "tolerance") && arg->role != ROLE_OUT && arg->role != ROLE_INOUT)
        return reader_fail(reader, map, error, "%s is no output, so it has no `tolerance`",
                           arg->name);
    if (arg->role == ROLE_LOCAL && (!arg->size.expr || kernel_find_key(map, "fill")))
        return reader_fail(reader, map, error, "%s is local, so it has a `size` and no `fill`",
                           arg->name);
    return !arg->symbol || arg->role == ROLE_IN ||
           reader_fail(reader, map, error, "%s is a symbol, so it is only read", arg->name);
}

static bool is_null_pointer(const Node *map)
{
    return node_get(map, "value") && !kernel_find_key(map, "value") &&
           !kernel_find_key(map, "size") && !kernel_find_key(map, "fill");
}

static bool read_null(const SpecReader *reader, const Node *map, KernelArg *arg, GError **error)
{
    arg->form = FORM_NULL;
    return reader_check_map(reader, map, (const char *[]){"name", "type", "value", NULL}, error) &&
           (!kernel_find_key(map, "type") || read_type(reader, map, arg, error));
}

static bool read_struct(const SpecReader *reader, const Node *map, KernelArg *arg, GError **error);

static bool read_field(const SpecReader *reader, const Node *map, KernelArg *field, GError **error)
{
    if (kernel_find_key(map, "struct"))
        return read_struct(reader, map, field, error);
    if (is_null_pointer(map))
        return read_null(reader, map, field, error);
    if (kernel_find_key(map, "pointer")) {
        field->form = FORM_POINTER;
        return reader_check_map(reader, map, (const char *[]){"name", "pointer", NULL}, error) &&
               (field->target = reader_text(reader, kernel_find_key(map, "pointer"), error));
    }
    if (!reader_check_map(reader, map,
                          (const char *[]){"name", "type", "value", "pointer", "struct", NULL},
                          error))
        return false;
    if (!kernel_find_key(map, "value") || !reader_count(kernel_find_key(map, "value")))
        return reader_fail(reader, map, error, "a field has a `value`, a `pointer` or a `struct`");
    return read_type(reader, map, field, error) &&
           read_formulas(reader, kernel_find_key(map, "value"), field->formulas, error);
}

static bool read_struct(const SpecReader *reader, const Node *map, KernelArg *arg, GError **error)
{
    const Node *list = kernel_find_key(map, "struct");
    arg->form = FORM_STRUCT;
    arg->fields = kernel_args_new();
    if (!reader_check_map(reader, map, (const char *[]){"name", "struct", NULL}, error))
        return false;
    for (int i = 0; i < reader_count(list); i++) {
        const Node *item = reader_item(list, i);
        KernelArg *field = add_arg(reader, item, arg->fields);
        field->name = g_strdup_printf("field %d of %s", i + 1, arg->name);
        if (!reader_expect(reader, item, NODE_MAP, "a map that describes a field", error) ||
            !read_field(reader, item, field, error))
            return false;
    }
    return arg->fields->len || reader_fail(reader, list, error, "%s has no fields", arg->name);
}

static bool read_tensor_map(const SpecReader *reader, const Node *outer, KernelArg *arg,
                            GError **error)
{
    static const char *const keys[] = {"of", "dims", "box", "strides", "swizzle", NULL};
    const Node *map = kernel_find_key(outer, "tensor_map");
    arg->form = FORM_TENSOR_MAP;
    if (!reader_check_map(reader, outer, (const char *[]){"name", "tensor_map", NULL}, error) ||
        !reader_check_map(reader, map, keys, error))
        return false;
    const Node *dims = kernel_find_key(map, "dims"), *box = kernel_find_key(map, "box"),
               *strides = kernel_find_key(map, "strides");
    if (!kernel_find_key(map, "of") || !dims || !box || !reader_count(dims))
        return reader_fail(reader, map, error, "a tensor map needs `of`, `dims` and `box`");
    if (!(arg->target = reader_text(reader, kernel_find_key(map, "of"), error)) ||
        !kernel_read_dimensions(reader, dims, arg->map.dims, TENSOR_MAP_MAX_RANK, error) ||
        !kernel_read_dimensions(reader, box, arg->map.box, TENSOR_MAP_MAX_RANK, error) ||
        !kernel_read_dimensions(reader, strides, arg->map.strides, TENSOR_MAP_MAX_RANK, error) ||
        !kernel_read_formula(reader, map, "swizzle", &arg->map.swizzle, error))
        return false;
    if (reader_count(box) != reader_count(dims))
        return reader_fail(reader, box, error, "`box` needs a size for each of the `dims`");
    return !strides || reader_count(strides) == reader_count(dims) - 1 ||
           reader_fail(reader, strides, error,
                       "`strides` needs a number for each of the `dims` but the first");
}

static bool read_arg(const SpecReader *reader, const Node *map, KernelArg *arg, GError **error)
{
    static const char *const keys[] = {"name", "type",      "value",  "size",       "role",
                                       "fill", "tolerance", "struct", "tensor_map", NULL};
    if (!reader_check_map(reader, map, keys, error) ||
        !kernel_read_name(reader, map, &arg->name, error))
        return false;
    if (kernel_find_key(map, "struct"))
        return read_struct(reader, map, arg, error);
    if (kernel_find_key(map, "tensor_map"))
        return read_tensor_map(reader, map, arg, error);
    if (is_null_pointer(map))
        return read_null(reader, map, arg, error);
    return read_type(reader, map, arg, error) &&
           read_role(reader, kernel_find_key(map, "role"), arg, error) &&
           kernel_read_formula(reader, map, "value", &arg->value, error) &&
           kernel_read_formula(reader, map, "size", &arg->size, error) &&
           read_fill(reader, kernel_find_key(map, "fill"), arg, error) &&
           kernel_read_tolerance(reader, kernel_find_key(map, "tolerance"), &arg->tolerance,
                                 error) &&
           check_arg(reader, map, arg, error);
}

static bool read_list(const SpecReader *reader, const Node *list, bool symbols, GError **error)
{
    for (int i = 0; list && i < reader_count(list); i++) {
        const Node *map = reader_item(list, i);
        KernelArg *arg = add_arg(reader, map, reader->spec->kernel->args);
        arg->symbol = symbols;
        if (!read_arg(reader, map, arg, error))
            return false;
        if (symbols && arg->form != FORM_DATA)
            return reader_fail(reader, map, error, "%s is a symbol, so it is a number or an array",
                               arg->name);
    }
    return true;
}

const KernelArg *kernel_find_arg(const Kernel *kernel, const char *name)
{
    for (guint i = 0; i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        if (!arg->symbol && g_str_equal(arg->name, name))
            return arg;
    }
    return NULL;
}

bool kernel_check_arg_name(const Kernel *kernel, const char *name, GError **error)
{
    g_autoptr(GPtrArray) args = kernel_list_args(kernel, NULL);
    g_autoptr(GPtrArray) names = words_new();
    int count = 0;
    for (guint i = 0; i < args->len; i++) {
        words_add(names, ((const KernelArg *)args->pdata[i])->name);
        count += g_str_equal(names->pdata[i], name);
    }
    if (count)
        return count == 1 || fail_input(error, "%d arguments are named %s", count, name);
    g_autofree char *suggestion = text_suggestion(name, words_lend(names));
    return fail_input(error, "no argument is named %s%s", name, suggestion);
}

static bool check_targets(const Kernel *kernel, const GPtrArray *args, GError **error)
{
    for (guint i = 0; args && i < args->len; i++) {
        const KernelArg *arg = args->pdata[i];
        if (!check_targets(kernel, arg->fields, error))
            return false;
        if (!arg->target)
            continue;
        if (!kernel_check_arg_name(kernel, arg->target, error))
            return fail_within(error, "%s", arg->where);
        const KernelArg *target = kernel_find_arg(kernel, arg->target);
        bool is_array =
            target->form == FORM_DATA && !target->value.expr && target->role != ROLE_LOCAL;
        if (!is_array && !(arg->form == FORM_POINTER && target->form == FORM_NULL))
            return fail_input(error, "%s: %s is no array", arg->where, arg->target);
    }
    return true;
}

bool kernel_read_args(const SpecReader *reader, const Node *section, GError **error)
{
    const Kernel *kernel = reader->spec->kernel;
    return read_list(reader, kernel_find_key(section, "args"), false, error) &&
           read_list(reader, kernel_find_key(section, "symbols"), true, error) &&
           check_targets(kernel, kernel->args, error);
}

bool kernel_arg_type(const KernelArg *arg, const Point *point, Dtype *type, GError **error)
{
    g_autofree char *name = placeholders_fill_text(arg->type, &(Placeholders){.point = point});
    return dtype_parse(name, type) ||
           fail_input(error, "%s: the type of %s is %s, which names no type (such as f32 or bf16)",
                      arg->where, arg->name, name);
}

GPtrArray *kernel_list_args(const Kernel *kernel, char *const *names)
{
    GPtrArray *args = g_ptr_array_new();
    for (char *const *name = names; name && *name; name++)
        g_ptr_array_add(args, (void *)kernel_find_arg(kernel, *name));
    for (guint i = 0; !names && i < kernel->args->len; i++) {
        if (!((const KernelArg *)kernel->args->pdata[i])->symbol)
            g_ptr_array_add(args, kernel->args->pdata[i]);
    }
    return args;
}

static void leave_out(GPtrArray *args, ArgForm form, ArgRole role)
{
    for (guint i = args->len; i--;) {
        const KernelArg *arg = args->pdata[i];
        if (arg->form == form && arg->role == role)
            g_ptr_array_remove_index(args, i);
    }
}

GPtrArray *kernel_list_reference_args(const Kernel *kernel)
{
    static const struct {
        ArgForm form;
        ArgRole role;
    } optional[] = {{FORM_TENSOR_MAP, ROLE_IN},
                    {FORM_DATA, ROLE_LOCAL},
                    {FORM_DATA, ROLE_SCRATCH},
                    {FORM_STRUCT, ROLE_IN}};
    const KernelReference *reference = kernel->reference;
    GPtrArray *args = kernel_list_args(kernel, reference->args);
    bool is_on_host = reference->kind == REFERENCE_HOST;
    for (guint i = 0; is_on_host && i < kernel->args->len; i++) {
        if (((const KernelArg *)kernel->args->pdata[i])->symbol)
            g_ptr_array_add(args, kernel->args->pdata[i]);
    }
    if (is_on_host)
        leave_out(args, FORM_TENSOR_MAP, ROLE_IN);
    for (unsigned choice = 0; !reference->args && choice < 1U << G_N_ELEMENTS(optional); choice++) {
        g_autoptr(GPtrArray) fewer = g_ptr_array_copy(args, NULL, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(optional); i++) {
            if (choice >> i & 1)
                leave_out(fewer, optional[i].form, optional[i].role);
        }
        if ((int)fewer->len == reference->parameter_count) {
            g_ptr_array_unref(args);
            return g_steal_pointer(&fewer);
        }
    }
    return args;
}

void kernel_count_parameters(KernelReference *reference, const char *path)
{
    g_autofree char *text = file_read(path, G_MAXINT, NULL, NULL);
    g_autoptr(GRegex) comment = g_regex_new("(?s)/\\*.*?\\*/|//[^\n]*", G_REGEX_RAW, 0, NULL);
    g_autofree char *code =
        text ? g_regex_replace_literal(comment, text, -1, 0, " ", 0, NULL) : NULL;
    g_autofree char *name =
        g_regex_escape_string(reference->name, (int)strcspn(reference->name, "<"));
    g_autofree char *pattern =
        g_strdup_printf("\\b%s\\s*(\\((?:[^()]++|(?1))*\\))\\s*(?:noexcept\\s*)?\\{", name);
    g_autoptr(GRegex) definition = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!code || !definition || !g_regex_match(definition, code, 0, &match))
        return;
    g_autofree char *list = g_match_info_fetch(match, 1);
    int depth = 0;
    reference->parameter_count = 1;
    for (const char *at = list; *at; at++) {
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
        reference->parameter_count += *at == ',' && depth == 1;
    }
}
