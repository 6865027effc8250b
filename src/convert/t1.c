/* Converts T1, the format in which Kernel Tuner and KTT describe a tuning problem. */
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "convert/convert.h"
#include "spec/emit.h"
#include "spec/values.h"

typedef struct {
    Converter *converter;
    const Node *kernel;
    GHashTable *terms; /* "ProblemSize[0]", "max(name)" and "min(name)" to their values, as text */
    char *source;      /* the kernel's text; NULL if it cannot be read */
    char *include;     /* the source's folder, if the spec names a copy of the source; or NULL */
    GString *unknown;  /* a name that a formula reads and no parameter has; or empty */
} T1;

enum { LARGEST_SOURCE = 64 << 20 };

static const char *text_of(const Node *map, const char *key, const char *otherwise)
{
    const Node *node = converter_get(map, key);
    return node && node->text ? node->text : otherwise;
}

static int count_of(const Node *list)
{
    return list && list->kind == NODE_LIST ? list->count : 0;
}

static void put(GString *out, const char *lead, const char *text, const char *tail)
{
    g_string_append(out, lead);
    emit_text(out, text);
    g_string_append(out, tail);
}

static gboolean replace_term(const GMatchInfo *match, GString *out, void *terms)
{
    g_autofree char *term = g_match_info_fetch(match, 0);
    const char *value = g_hash_table_lookup(terms, term);
    g_string_append(out, value ? value : term);
    return false;
}

static const char *least_value(const T1 *t1, const char *parameter)
{
    g_autofree char *term = g_strdup_printf("min(%s)", parameter);
    return g_hash_table_lookup(t1->terms, term);
}

static void check_names(const T1 *t1, const char *formula)
{
    g_autoptr(Expr) expr = expr_new(formula, NULL);
    for (const char *const *name = expr ? expr_names(expr) : NULL; name && *name; name++) {
        if (!least_value(t1, *name))
            g_string_assign(t1->unknown, *name);
    }
}

/* Sizes may speak of the problem's size, and of all the values of a parameter. */
static void put_formula(const T1 *t1, const char *lead, const char *text)
{
    g_autoptr(GRegex) term =
        g_regex_new("\\bProblemSize\\[\\d\\]|\\b(max|min)\\(\\w+\\)", 0, 0, NULL);
    g_autofree char *plain =
        g_regex_replace_eval(term, text, -1, 0, 0, replace_term, t1->terms, NULL);
    check_names(t1, plain);
    if (*plain && !plain[strspn(plain, G_CSET_DIGITS ".")])
        g_string_append_printf(t1->converter->text, "%s%s", lead, plain);
    else
        put(t1->converter->text, lead, plain, "");
}

static void remember_extremes(const T1 *t1, const char *name, const GArray *values)
{
    Value least = g_array_index(values, Value, 0), most = least;
    for (unsigned i = 1; i < values->len; i++) {
        Value value = g_array_index(values, Value, i);
        least = value_compare(value, least) < 0 ? value : least;
        most = value_compare(value, most) > 0 ? value : most;
    }
    g_hash_table_insert(t1->terms, g_strdup_printf("min(%s)", name), value_to_string(least));
    g_hash_table_insert(t1->terms, g_strdup_printf("max(%s)", name), value_to_string(most));
}

static bool convert_parameter(const T1 *t1, const Node *map, const char *lead, GError **error)
{
    const Converter *converter = t1->converter;
    const char *name = text_of(map, "Name", NULL), *list = text_of(map, "Values", NULL);
    if (!name || !list)
        return converter_fail(converter, map, error,
                              "a parameter needs a Name, and Values as a string");
    if (least_value(t1, name))
        return converter_fail(converter, map, error, "%s is given twice", name);
    if (!converter_check_name(converter, node_get(map, "Name"), error))
        return false;
    g_autoptr(GArray) values = values_new();
    ExpandOutcome outcome = expr_expand(list, values, error);
    if (outcome == EXPAND_REFUSED)
        return fail_within(error, "%s:%d", converter->path, node_get(map, "Values")->line);
    if (outcome == EXPAND_TEXT || !values->len)
        return converter_fail(converter, node_get(map, "Values"), error, "%s: %s gives no values",
                              name, list);
    remember_extremes(t1, name, values);
    put(converter->text, lead, name, ": ");
    if (g_regex_match_simple("^\\[(0|[1-9]\\d*)(, (0|[1-9]\\d*))*\\]$", list, 0, 0))
        g_string_append_printf(converter->text, "%s\n", list);
    else
        put(converter->text, "", list, "\n");
    return true;
}

static bool convert_space(const T1 *t1, const Node *space, GError **error)
{
    const Converter *converter = t1->converter;
    const Node *list = converter_get(space, "TuningParameters");
    if (!count_of(list))
        return converter_fail(converter, space, error, "TuningParameters must list a parameter");
    for (int i = 0; i < list->count; i++) {
        if (!convert_parameter(t1, list->items[i], i ? "  " : "params:\n- ", error))
            return false;
        converter_note_unused(t1->converter, list->items[i],
                              (const char *[]){"Name", "Type", "Values", NULL});
    }
    list = converter_get(space, "Conditions");
    if (list && !converter_expect(converter, list, NODE_LIST, "Conditions", error))
        return false;
    for (int i = 0; i < count_of(list); i++) {
        const char *rule = text_of(list->items[i], "Expression", "");
        g_autoptr(Expr) expr = expr_new(rule, error);
        if (!expr)
            return fail_within(error, "%s:%d: Expression", converter->path, list->items[i]->line);
        put(converter->text, i ? "- " : "rules:\n- ", rule, "\n");
    }
    return true;
}

/* Kernel Tuner divides ProblemSize by GridDiv, and does not read GlobalSize. */
static char *grid_along(const T1 *t1, int at, const char *axis)
{
    const char *local = text_of(converter_get(t1->kernel, "LocalSize"), axis, "1");
    const char *global = text_of(converter_get(t1->kernel, "GlobalSize"), axis, "1");
    g_autofree char *key = g_strconcat("GridDiv", axis, NULL);
    const Node *divisors = converter_get(t1->kernel, key);
    if (count_of(divisors) && at < count_of(converter_get(t1->kernel, "ProblemSize"))) {
        GString *text = g_string_new(NULL);
        g_string_printf(text, "ceil_div(ProblemSize[%d], ", at);
        for (int i = 0; i < divisors->count; i++) {
            const char *divisor = divisors->items[i]->text ? divisors->items[i]->text : "";
            g_string_append_printf(text, strpbrk(divisor, "+-/% ") ? "%s(%s)" : "%s%s",
                                   i ? " * " : "", divisor);
        }
        converter_note(t1->converter,
                       "left out: GlobalSize, where ProblemSize and GridDiv give the grid");
        return g_string_free(g_string_append_c(text, ')'), false);
    }
    const char *unit = text_of(t1->kernel, "GlobalSizeType", text_of(t1->kernel, "Language", ""));
    return g_str_equal(unit, "OpenCL") ? g_strdup_printf("ceil_div(%s, %s)", global, local)
                                       : g_strdup(global);
}

static void convert_launch(const T1 *t1)
{
    static const char *const axes[] = {"X", "Y", "Z"};
    for (int i = 0; i < 3; i++) {
        g_autofree char *grid = grid_along(t1, i, axes[i]);
        put_formula(t1, i ? ", " : "  grid: [", grid);
    }
    for (int i = 0; i < 3; i++)
        put_formula(t1, i ? ", " : "]\n  block: [",
                    text_of(converter_get(t1->kernel, "LocalSize"), axes[i], "1"));
    g_string_append(t1->converter->text, "]");
    if (!g_str_equal(text_of(t1->kernel, "SharedMemory", "0"), "0"))
        put_formula(t1, "\n  shared: ", text_of(t1->kernel, "SharedMemory", "0"));
    g_string_append_c(t1->converter->text, '\n');
}

/* Returns NULL if kbench cannot pass such an argument. */
static const char *type_of(const Node *arg)
{
    static const char *const types[][2] = {{"int8", "i8"},    {"int16", "i16"},  {"int32", "i32"},
                                           {"int64", "i64"},  {"uint8", "u8"},   {"uint16", "u16"},
                                           {"uint32", "u32"}, {"uint64", "u64"}, {"half", "f16"},
                                           {"float", "f32"},  {"double", "f64"}, {"int", "i32"}};
    const char *memory = text_of(arg, "MemoryType", "");
    if (g_str_equal(memory, "Local") ||
        !text_of(arg, g_str_equal(memory, "Scalar") ? "FillValue" : "Size", NULL))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_equal(text_of(arg, "Type", ""), types[i][0]))
            return types[i][1];
    }
    return NULL;
}

static void convert_array(const T1 *t1, const Node *arg, const char *name, bool symbol)
{
    const char *access = text_of(arg, "AccessType", "ReadOnly");
    const char *fill = text_of(arg, "FillType", "Random");
    put_formula(t1, ", size: ", text_of(arg, "Size", ""));
    if (!symbol && !g_str_equal(access, "ReadOnly"))
        put(t1->converter->text, ", role: ", g_str_equal(access, "WriteOnly") ? "out" : "inout",
            "");
    if (g_str_equal(fill, "Constant"))
        put_formula(t1, ", fill: ", text_of(arg, "FillValue", "0"));
    else if (!g_str_equal(fill, "Random"))
        converter_note(t1->converter, "left out: the %s fill of %s, which is now random", fill,
                       name);
}

static void convert_arguments(const T1 *t1, const Node *list, bool symbols)
{
    const char *lead = symbols ? "  symbols:\n  - {name: " : "  args:\n  - {name: ";
    for (int i = 0; i < count_of(list); i++) {
        const Node *arg = list->items[i];
        const char *memory = text_of(arg, "MemoryType", "");
        g_autofree char *number = g_strdup_printf("arg%d", i);
        const char *name = text_of(arg, "Name", number);
        if (g_str_equal(memory, "Symbol") != symbols)
            continue;
        put(t1->converter->text, lead, name, ", type: ");
        g_string_append(t1->converter->text, type_of(arg));
        if (g_str_equal(memory, "Scalar"))
            put_formula(t1, ", value: ", text_of(arg, "FillValue", ""));
        else
            convert_array(t1, arg, name, symbols);
        if (converter_get(arg, "MemType"))
            converter_note(t1->converter,
                           "left out: the MemType of %s (for __constant__, use `symbols`)", name);
        g_string_append(t1->converter->text, "}\n");
        lead = "  - {name: ";
    }
}

/* Returns why no `kernel` section can be written, or NULL. */
static const char *find_obstacle(const Node *kernel)
{
    const char *language = text_of(kernel, "Language", "");
    const Node *args = converter_get(kernel, "Arguments");
    if (!g_strv_contains((const char *[]){"CUDA", "OpenCL", "HIP", NULL}, language))
        return "its Language is not CUDA, OpenCL or HIP";
    if (!text_of(kernel, "KernelName", NULL) || !text_of(kernel, "KernelFile", NULL))
        return "it lacks a KernelName or a KernelFile";
    for (int i = 0; i < count_of(args); i++) {
        if (!type_of(args->items[i]))
            return "an argument is Local, of an unknown Type, or without a Size or FillValue";
    }
    return NULL;
}

/* Kernel Tuner defines the launch's sizes as macros too. Its files are those with a ProblemSize. */
static void derive_launch_macros(const T1 *t1)
{
    static const char *const axes[] = {"X", "Y", "Z"};
    if (!t1->source || !converter_get(t1->kernel, "ProblemSize"))
        return;
    const char *key = "derived:\n";
    for (int i = 0; i < 6; i++) {
        const char *axis = axes[i % 3];
        bool is_grid = i >= 3;
        g_autofree char *name =
            g_strdup_printf("%s_size_%c", is_grid ? "grid" : "block", g_ascii_tolower(*axis));
        if (!strstr(t1->source, name) || least_value(t1, name))
            continue;
        g_autofree char *size =
            is_grid ? grid_along(t1, i % 3, axis)
                    : g_strdup(text_of(converter_get(t1->kernel, "LocalSize"), axis, "1"));
        g_autofree char *lead = g_strdup_printf("%s  %s: ", key, name);
        put_formula(t1, lead, size);
        g_string_append_c(t1->converter->text, '\n');
        key = "";
    }
}

static void convert_kernel(const T1 *t1)
{
    const Node *kernel = t1->kernel, *options = converter_get(kernel, "CompilerOptions");
    const Node *sizes = converter_get(kernel, "ProblemSize");
    GString *out = t1->converter->text;
    for (int i = 0; i < count_of(sizes); i++)
        g_hash_table_insert(t1->terms, g_strdup_printf("ProblemSize[%d]", i),
                            g_strdup(sizes->items[i]->text));
    if (sizes && sizes->text)
        g_hash_table_insert(t1->terms, g_strdup("ProblemSize[0]"), g_strdup(sizes->text));
    derive_launch_macros(t1);
    g_autofree char *backend = g_ascii_strdown(text_of(kernel, "Language", ""), -1);
    put(out, "kernel:\n  name: ", text_of(kernel, "KernelName", ""), "\n");
    put(out, "  backend: ", backend, "\n");
    if (t1->include)
        put(out, "  include: ", t1->include, "\n");
    /* Without this macro, kernels for Kernel Tuner replace the tuned values with their own. */
    put(out, "  options:\n  - ", "-Dkernel_tuner=1", "\n");
    for (int i = 0; i < count_of(options); i++) {
        if (options->items[i]->text && *options->items[i]->text)
            put(out, "  - ", options->items[i]->text, "\n");
    }
    convert_launch(t1);
    convert_arguments(t1, converter_get(kernel, "Arguments"), false);
    convert_arguments(t1, converter_get(kernel, "Arguments"), true);
    converter_note_unused(t1->converter, kernel,
                          (const char *[]){"Language", "KernelName", "KernelFile",
                                           "CompilerOptions", "GlobalSize", "GlobalSizeType",
                                           "LocalSize", "ProblemSize", "GridDivX", "GridDivY",
                                           "GridDivZ", "SharedMemory", "Arguments", NULL});
}

static gboolean guard_pragma(const GMatchInfo *match, GString *out, void *t1)
{
    g_autofree char *pragma = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);
    if (g_strcmp0(least_value(t1, name), "0") == 0)
        g_string_append_printf(out, "#if %s != 0\n%s\n#endif", name, pragma);
    else
        g_string_append(out, pragma);
    return false;
}

/* Kernel Tuner deletes the line `#pragma unroll loop_unroll_factor_x` where that factor is 0, which
 * compilers may refuse. Returns the source with such lines under an #if, or NULL if it has none. */
static char *guard_unroll_pragmas(const T1 *t1)
{
    g_autoptr(GRegex) pragma =
        g_regex_new("^[ \t]*#[ \t]*pragma[ \t]+unroll[ \t(]+(\\w*loop_unroll_factor\\w*)[^\r\n]*",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *guarded =
        g_regex_replace_eval(pragma, t1->source, -1, 0, 0, guard_pragma, (void *)t1, NULL);
    return guarded && !g_str_equal(guarded, t1->source) ? g_steal_pointer(&guarded) : NULL;
}

/* The path starts at the T1 file's folder, and is made absolute so that the spec runs anywhere. */
static void convert_source(T1 *t1, const char *written)
{
    Conversion *conversion = t1->converter->conversion;
    g_autofree char *folder = g_path_get_dirname(t1->converter->path);
    g_autofree char *beside = g_build_filename(folder, written, NULL);
    bool is_elsewhere = g_path_is_absolute(written) || (!g_file_test(beside, G_FILE_TEST_EXISTS) &&
                                                        g_file_test(written, G_FILE_TEST_EXISTS));
    g_autofree char *path = g_canonicalize_filename(is_elsewhere ? written : beside, NULL);
    size_t size;
    g_autoptr(GError) error = NULL;
    t1->source = file_read(path, LARGEST_SOURCE, &size, &error);
    if (t1->source)
        conversion->source = guard_unroll_pragmas(t1);
    else
        converter_note(t1->converter, "KernelFile: %s", error->message);
    if (conversion->source) {
        g_autofree char *name = g_path_get_basename(path);
        conversion->source_path = g_build_filename("000", name, NULL);
        t1->include = g_path_get_dirname(path);
        converter_note(t1->converter,
                       "the spec tunes a copy of the source, %s, in which an unroll factor of 0 "
                       "means no pragma",
                       conversion->source_path);
    }
    g_autoptr(GString) file = g_string_new(conversion->source ? conversion->source_path : path);
    g_string_replace(file, "$", "$$", 0);
    put(t1->converter->text, "file: ", file->str, "\n");
}

/* Returns why the kernel is left out, or NULL once it is written. */
static char *try_kernel(const T1 *t1)
{
    if (find_obstacle(t1->kernel))
        return g_strdup(find_obstacle(t1->kernel));
    convert_kernel(t1);
    if (t1->unknown->len)
        return g_strdup_printf("a size reads %s, which is no parameter", t1->unknown->str);
    g_autoptr(GError) error = NULL;
    bool loads = converter_load(t1->converter, t1->converter->text->str, &error);
    return loads ? NULL : g_strdup(error->message);
}

bool convert_t1(Converter *converter, const Node *root, GError **error)
{
    g_autoptr(GHashTable) terms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) unknown = g_string_new(NULL);
    T1 t1 = {converter, converter_get(root, "KernelSpecification"), terms, .unknown = unknown};
    converter_begin(converter, "");
    converter_note_unused(converter, root,
                          (const char *[]){"ConfigurationSpace", "KernelSpecification", NULL});
    g_string_append(converter->text, "problem: []\n");
    if (!convert_space(&t1, converter_get(root, "ConfigurationSpace"), error))
        return false;
    if (text_of(t1.kernel, "KernelFile", NULL))
        convert_source(&t1, text_of(t1.kernel, "KernelFile", ""));
    size_t length = converter->text->len;
    g_autofree char *obstacle = try_kernel(&t1);
    if (obstacle) {
        g_string_truncate(converter->text, length);
        converter_note(converter, "left out: KernelSpecification (%s)", obstacle);
    }
    converter_finish(converter);
    g_free(t1.source);
    g_free(t1.include);
    return true;
}
