#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "device/protocol.h"

static void append_dimensions(GString *out, const int64_t *sizes, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(out, "%s%" PRId64, i ? ", " : "(", sizes[i]);
    g_string_append_c(out, ')');
}

static void append_arg(GString *out, const LaunchArg *arg)
{
    static const char *const roles[] = {"", "out ", "inout "};
    g_string_append_printf(out, "%s%s %s", arg->symbol ? "symbol " : roles[arg->role],
                           element_name(arg->type), arg->name);
    if (arg->is_array)
        g_string_append_printf(out, "[%" PRId64 "]", arg->count);
    if (arg->value.type != VALUE_MISSING || arg->file)
        g_string_append_printf(out, "=%s", arg->file ? arg->file : "");
    value_append(out, arg->value);
}

static void append_entry(GString *out, const Entry *entry)
{
    g_string_append(out, entry->name);
    if (!entry->dimensions)
        return;
    append_dimensions(g_string_append(out, "<<<"), entry->grid, entry->dimensions);
    append_dimensions(g_string_append(out, ", "), entry->block, entry->dimensions);
    if (entry->shared)
        g_string_append_printf(out, ", %" PRId64, entry->shared);
    g_string_append(out, ">>>");
}

char *launch_describe(const Launch *launch)
{
    GString *out = g_string_new(NULL);
    append_entry(out, &launch->kernel);
    g_autofree char *keywords =
        launch->kernel.params ? point_describe(launch->kernel.params) : NULL;
    g_string_append_printf(out, "(%s", keywords ? keywords : "");
    for (guint i = 0; i < launch->args->len; i++)
        append_arg(i ? g_string_append(out, ", ") : out, launch->args->pdata[i]);
    g_string_append(out, launch->cold ? "), cache cold" : ")");
    if (launch->reference)
        append_entry(g_string_append(out, ", against "), launch->reference);
    if (launch->reference && launch->reference->params) {
        g_autofree char *params = point_describe(launch->reference->params);
        g_string_append_printf(out, " with %s", params);
    }
    if (!isnan(launch->rtol))
        number_append(g_string_append(out, ", rtol "), launch->rtol);
    if (!isnan(launch->atol))
        number_append(g_string_append(out, ", atol "), launch->atol);
    return g_string_free(out, false);
}
