/* Describes a launch for people. */
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "worker/protocol.h"

static void append_dimensions(GString *out, const int64_t *sizes, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(out, "%s%" PRId64, i ? ", " : "(", sizes[i]);
    g_string_append_c(out, ')');
}

static void append_tolerance(GString *out, const char *before, Tolerance tolerance)
{
    const char *names[] = {"rtol", "atol", "outliers"};
    const double numbers[] = {tolerance.rtol, tolerance.atol, tolerance.outliers};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (isnan(numbers[i]))
            continue;
        g_string_append_printf(out, "%s%s ", before, names[i]);
        number_append(out, numbers[i]);
    }
}

static void append_fill(GString *out, const LaunchArg *arg)
{
    if (arg->fill == FILL_RANDOM)
        return;
    bool is_call = arg->fill <= FILL_INDEX;
    g_string_append_printf(out, "=%s", is_call ? fill_names[arg->fill] : "");
    if (is_call || arg->fill == FILL_LIST)
        g_string_append_c(out, '(');
    g_string_append(out, arg->text ? arg->text : "");
    for (guint i = 0; i < arg->values->len; i++)
        value_append(i ? g_string_append(out, ", ") : out, g_array_index(arg->values, Value, i));
    if (is_call || arg->fill == FILL_LIST)
        g_string_append_c(out, ')');
}

static void append_form(GString *out, const LaunchArg *arg, const GPtrArray *all)
{
    g_string_append_printf(out, "%s=%s", arg->name, arg->form == FORM_NULL ? "null" : "");
    for (guint i = 0; arg->fields && i < arg->fields->len; i++) {
        const LaunchArg *field = arg->fields->pdata[i];
        g_string_append(out, i ? ", " : "{");
        if (field->form == FORM_DATA)
            value_append(out, g_array_index(field->values, Value, 0));
        else if (field->form == FORM_POINTER)
            g_string_append(out, ((const LaunchArg *)all->pdata[field->target])->name);
        else
            g_string_append(out, "null");
    }
    if (arg->form == FORM_STRUCT)
        g_string_append_c(out, '}');
    if (arg->form != FORM_TENSOR_MAP)
        return;
    const TensorMap *map = &arg->map;
    g_string_append_printf(out, "tensor_map(%s",
                           ((const LaunchArg *)all->pdata[arg->target])->name);
    append_dimensions(g_string_append(out, ", dims "), map->dims, map->rank);
    if (map->rank > 1)
        append_dimensions(g_string_append(out, ", byte strides "), map->strides, map->rank - 1);
    append_dimensions(g_string_append(out, ", box "), map->box, map->rank);
    g_string_append_printf(out, ", swizzle %d)", map->swizzle);
}

static void append_arg(GString *out, const LaunchArg *arg, const GPtrArray *all, Tolerance usual)
{
    if (arg->form != FORM_DATA) {
        append_form(out, arg, all);
        return;
    }
    if (arg->symbol || arg->role != ROLE_IN)
        g_string_append_printf(out, "%s ", arg->symbol ? "symbol" : role_names[arg->role]);
    g_string_append_printf(out, "%s %s", dtype_name(arg->type), arg->name);
    if (arg->count && (arg->is_array || arg->role == ROLE_LOCAL))
        g_string_append_printf(out, "[%" PRId64 "]", arg->count);
    else if (arg->is_array)
        g_string_append(out, "[]");
    append_fill(out, arg);
    Tolerance own = arg->tolerance;
    append_tolerance(out, " ",
                     (Tolerance){own.rtol == usual.rtol ? NAN : own.rtol,
                                 own.atol == usual.atol ? NAN : own.atol,
                                 own.outliers == usual.outliers ? NAN : own.outliers});
}

static void append_entry(GString *out, const KernelEntry *entry)
{
    g_string_append(out, entry->name ? entry->name : entry->binary);
    if (!entry->dimensions)
        return;
    append_dimensions(g_string_append(out, "<<<"), entry->grid, entry->dimensions);
    append_dimensions(g_string_append(out, ", "), entry->block, entry->dimensions);
    if (entry->shared)
        g_string_append_printf(out, ", %" PRId64, entry->shared);
    if (entry->cluster[0])
        append_dimensions(g_string_append(out, ", cluster "), entry->cluster, 3);
    g_string_append(out, entry->cooperative ? ", cooperative>>>" : ">>>");
}

/* An argument is described where it is first passed, and only named after that. Those that are
 * never passed, such as symbols, end the last list. */
static void append_launches(GString *out, const Launch *launch)
{
    g_autoptr(GPtrArray) all = launch_list_args(launch->args, &launch->kernel);
    g_autoptr(GPtrArray) unseen = launch_list_args(launch->args, &launch->kernel);
    for (const KernelEntry *entry = &launch->kernel; entry; entry = entry->next) {
        append_entry(out, entry);
        g_autofree char *keywords = entry->params ? point_describe(entry->params) : NULL;
        g_string_append_printf(out, "(%s", keywords ? keywords : "");
        g_autoptr(GPtrArray) args = kernel_entry_pick(entry, all, all->pdata);
        for (guint i = 0; !entry->next && i < unseen->len; i++) {
            const LaunchArg *arg = unseen->pdata[i];
            if (arg->form == FORM_DATA && !g_ptr_array_find(args, arg, NULL))
                g_ptr_array_add(args, unseen->pdata[i]);
        }
        for (guint i = 0; i < args->len; i++) {
            g_string_append(out, i ? ", " : "");
            if (g_ptr_array_remove(unseen, args->pdata[i]))
                append_arg(out, args->pdata[i], all, launch->tolerance);
            else
                g_string_append(out, ((const LaunchArg *)args->pdata[i])->name);
        }
        g_string_append(out, entry->next ? "); " : ")");
    }
}

static void append_helper(GString *out, const char *role, const KernelEntry *entry)
{
    if (!entry)
        return;
    append_entry(g_string_append(out, role), entry);
    g_autofree char *params = entry->params ? point_describe(entry->params) : NULL;
    if (params)
        g_string_append_printf(out, " with %s", params);
}

char *launch_describe(const Launch *launch)
{
    GString *out = g_string_new(NULL);
    append_launches(out, launch);
    g_string_append(out, launch->cold ? ", cache cold" : "");
    if (launch->params) {
        g_autofree char *params = point_describe(launch->params);
        g_string_append_printf(out, ", where %s", params);
    }
    append_helper(out, ", on inputs from ", launch->inputs);
    append_helper(out, ", against ", launch->reference);
    append_helper(out, ", judged by ", launch->check);
    append_tolerance(out, ", ", launch->tolerance);
    if (launch->precision != PRECISION_F64)
        g_string_append_printf(out, ", precision %s", precision_names[launch->precision]);
    return g_string_free(out, false);
}
