#include "runner/launch_args.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/placeholders.h"
#include "worker/dtype.h"

static bool evaluate(const Formula *formula, const Point *point, Value *value, GError **error)
{
    ExprOutcome outcome = expr_eval_number(formula->expr, point, value, error);
    if (outcome == EXPR_OK)
        return true;
    if (outcome == EXPR_MISSING)
        fail_input(error, "the point lacks one of its names");
    return fail_within(error, "%s: %s", formula->where, expr_source(formula->expr));
}

bool launch_args_evaluate_count(const Formula *formula, const Point *point, int64_t least,
                                int64_t *count, GError **error)
{
    Value value;
    if (!formula->expr)
        return true;
    if (!evaluate(formula, point, &value, error))
        return false;
    double number = value_as_double(value);
    if (!(number >= (double)least && number < 0x1p53 && number == floor(number)))
        return fail_input(error, "%s: %s is %g, not a whole number from %d up", formula->where,
                          expr_source(formula->expr), number, (int)least);
    *count = (int64_t)number;
    return true;
}

char *launch_args_fill_path(const char *template, const Point *point)
{
    return g_file_test(template, G_FILE_TEST_EXISTS)
               ? g_strdup(template)
               : placeholders_fill_text(template, &(Placeholders){.point = point});
}

static bool add_value(LaunchArg *arg, const Formula *formula, const Point *point, GError **error)
{
    Value value;
    if (!evaluate(formula, point, &value, error))
        return false;
    g_array_append_val(arg->values, value);
    return arg->fill < FILL_INDEX || dtype_array_can_hold(arg->type, value) ||
           fail_input(error, "%s: %s is %g, which %s cannot hold", formula->where, arg->name,
                      value_as_double(value), dtype_name(arg->type));
}

static bool check_distribution(const LaunchArg *arg, GError **error)
{
    double first = value_as_double(g_array_index(arg->values, Value, 0));
    double second = value_as_double(g_array_index(arg->values, Value, 1));
    if (!isfinite(second - first))
        return fail_input(error, "its fill is not finite");
    if (arg->fill != FILL_RANGE && !dtype_is_float(arg->type))
        return fail_input(error, "it holds integers, so fill it with {range: [low, high]}");
    if (arg->fill == FILL_NORMAL)
        return second >= 0 || fail_input(error, "its deviation, %g, is negative", second);
    if (first > second || (first == second && arg->fill == FILL_RANGE))
        return fail_input(error, "there is no value from %g up to %g", first, second);
    if (arg->fill == FILL_UNIFORM)
        return true;
    bool fits = first == floor(first) && second == floor(second) && second - first <= 0x1p53 &&
                dtype_array_can_hold(arg->type, value_float(first)) &&
                dtype_array_can_hold(arg->type, value_float(second - 1));
    return fits || fail_input(error, "%g and %g do not bound a range of whole numbers in %s", first,
                              second, dtype_name(arg->type));
}

static bool evaluate_fill(LaunchArg *arg, const KernelArg *given, const Point *point,
                          GError **error)
{
    arg->fill = given->value.expr ? FILL_NUMBER : given->fill;
    if (given->value.expr)
        return add_value(arg, &given->value, point, error);
    if (arg->fill == FILL_FILE)
        arg->text = launch_args_fill_path(given->file, point);
    if (arg->fill == FILL_INDEX) {
        arg->text = g_strdup(expr_source(g_array_index(given->formulas, Formula, 0).expr));
        return true;
    }
    for (guint i = 0; i < given->formulas->len; i++) {
        if (!add_value(arg, &g_array_index(given->formulas, Formula, i), point, error))
            return false;
    }
    if (arg->fill == FILL_LIST && arg->values->len != arg->count)
        return fail_input(error, "%s: the size of %s is %" PRId64 ", but its fill has %u values",
                          given->where, arg->name, arg->count, arg->values->len);
    return arg->fill >= FILL_INDEX || check_distribution(arg, error) ||
           fail_within(error, "%s: %s", given->where, arg->name);
}

static double or_else(double number, double usual)
{
    return isnan(number) ? usual : number;
}

static int64_t round_up(int64_t bytes, int64_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

/* A type that the point does not have is reported when its field is placed. */
static int64_t alignment_of(const KernelArg *given, const Point *point)
{
    Dtype type = DTYPE_U8;
    if (given->form == FORM_DATA) {
        kernel_arg_type(given, point, &type, NULL);
        return (int64_t)dtype_size(type);
    }
    int64_t alignment = given->fields ? 1 : sizeof(void *);
    for (guint i = 0; given->fields && i < given->fields->len; i++)
        alignment = MAX(alignment, alignment_of(given->fields->pdata[i], point));
    return alignment;
}

static LaunchArg *append_field(LaunchArg *whole, const KernelArg *given, int64_t bytes)
{
    LaunchArg *field = launch_args_add(whole->fields);
    field->name = g_strdup(given->name);
    field->form = given->form;
    field->fill = FILL_NUMBER;
    field->offset = whole->count;
    whole->count += bytes;
    return field;
}

/* Lays a field or a whole struct out at the end of `whole`, as C does. */
static bool place(LaunchArg *whole, const Kernel *kernel, const KernelArg *given,
                  const Point *point, GError **error)
{
    int64_t alignment = alignment_of(given, point);
    whole->count = round_up(whole->count, alignment);
    if (given->form == FORM_NULL)
        append_field(whole, given, alignment);
    if (given->form == FORM_POINTER)
        append_field(whole, given, alignment)->target =
            kernel_find_arg(kernel, given->target)->slot;
    for (guint i = 0; i < given->formulas->len; i++) {
        LaunchArg *field = append_field(whole, given, alignment);
        if (!kernel_arg_type(given, point, &field->type, error) ||
            !add_value(field, &g_array_index(given->formulas, Formula, i), point, error))
            return false;
    }
    for (guint i = 0; given->fields && i < given->fields->len; i++) {
        if (!place(whole, kernel, given->fields->pdata[i], point, error))
            return false;
    }
    whole->count = round_up(whole->count, alignment);
    return true;
}

/* These are the rules of cuTensorMapEncodeTiled, which says only that some value is invalid. */
static bool check_tensor_map(const TensorMap *map, int64_t element, GError **error)
{
    enum { UNIT = 16, LONGEST_BOX = 256 };
    if (map->swizzle && map->swizzle != 32 && map->swizzle != 64 && map->swizzle != 128)
        return fail_input(error, "its swizzle is %d, and not 0, 32, 64 or 128", map->swizzle);
    for (int i = 0; i < map->rank; i++) {
        if (map->box[i] > LONGEST_BOX)
            return fail_input(error, "its box has a side of %" PRId64 ", and the limit is %d",
                              map->box[i], LONGEST_BOX);
        if (i && map->strides[i - 1] % UNIT)
            return fail_input(error,
                              "it has a stride of %" PRId64 " bytes, which is no multiple of %d",
                              map->strides[i - 1], UNIT);
    }
    int64_t row = map->box[0] * element;
    if (row % UNIT)
        return fail_input(
            error, "a row of its box has %" PRId64 " bytes, which is no multiple of %d", row, UNIT);
    return !map->swizzle || row <= map->swizzle ||
           fail_input(error,
                      "a row of its box has %" PRId64 " bytes, which is more than its swizzle",
                      row);
}

static bool evaluate_tensor_map(LaunchArg *arg, const KernelArg *given, const KernelArg *array,
                                const Point *point, GError **error)
{
    const TensorMapSpec *spec = &given->map;
    TensorMap *map = &arg->map;
    int64_t swizzle = 0, stride = 1;
    arg->target = array->slot;
    if (!kernel_arg_type(array, point, &arg->type, error) ||
        !launch_args_evaluate_count(&spec->swizzle, point, 0, &swizzle, error))
        return false;
    map->swizzle = (int)MIN(swizzle, G_MAXINT);
    int64_t element = (int64_t)dtype_size(arg->type);
    for (int i = 0; i < TENSOR_MAP_MAX_RANK && spec->dims[i].expr; map->rank = ++i) {
        if (!launch_args_evaluate_count(&spec->dims[i], point, 1, &map->dims[i], error) ||
            !launch_args_evaluate_count(&spec->box[i], point, 1, &map->box[i], error))
            return false;
        if ((double)stride * (double)map->dims[i] >= 0x1p53)
            return fail_input(error, "%s: %s is too large", given->where, arg->name);
        stride *= map->dims[i];
        if (!launch_args_evaluate_count(&spec->strides[i], point, 1, &stride, error))
            return false;
        map->strides[i] = stride * element;
    }
    return check_tensor_map(map, element, error) ||
           fail_within(error, "%s: %s", given->where, arg->name);
}

bool launch_args_evaluate(GPtrArray *args, const Kernel *kernel, const KernelArg *given,
                          const Point *point, GError **error)
{
    LaunchArg *arg = launch_args_add(args);
    arg->name = g_strdup(given->name);
    arg->form = given->form;
    arg->role = given->role;
    if (given->form == FORM_NULL)
        return true;
    if (given->form == FORM_TENSOR_MAP)
        return evaluate_tensor_map(arg, given, kernel_find_arg(kernel, given->target), point,
                                   error);
    if (given->form == FORM_STRUCT) {
        arg->fields = launch_args_new();
        return place(arg, kernel, given, point, error);
    }
    arg->is_array = !given->value.expr && given->role != ROLE_LOCAL;
    arg->symbol = given->symbol;
    arg->tolerance = (Tolerance){or_else(given->tolerance.rtol, kernel->tolerance.rtol),
                                 or_else(given->tolerance.atol, kernel->tolerance.atol),
                                 or_else(given->tolerance.outliers, kernel->tolerance.outliers)};
    return kernel_arg_type(given, point, &arg->type, error) &&
           launch_args_evaluate_count(&given->size, point, 1, &arg->count, error) &&
           evaluate_fill(arg, given, point, error);
}
