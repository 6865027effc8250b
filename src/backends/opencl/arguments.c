/* Checks a spec's arguments against the parameters that an OpenCL kernel declares. */
#include <string.h>

#include "backends/opencl/opencl.h"
#include "base/error.h"

/* Returns zero if the driver does not report it. */
static uint32_t address_space(ClKernel kernel, uint32_t index)
{
    uint32_t space = 0;
    cl.GetKernelArgInfo(kernel, index, OPENCL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                        NULL);
    return space;
}

/* A vector type counts as the type of its elements, and signedness is not compared. A typedef or a
 * struct is accepted, since it could be anything. So are ushort and uchar for the narrow floats,
 * which is common. */
static bool type_fits(const char *declared, Dtype given)
{
    static const struct {
        const char *name;
        Dtype element;
    } types[] = {{"char", DTYPE_I8},   {"short", DTYPE_I16}, {"int", DTYPE_I32},
                 {"long", DTYPE_I64},  {"half", DTYPE_F16},  {"float", DTYPE_F32},
                 {"double", DTYPE_F64}};
    const char *name = declared + (*declared == 'u');
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (!g_str_has_prefix(name, types[i].name))
            continue;
        const char *rest = name + strlen(types[i].name);
        if (rest[strspn(rest, "0123456789 *")])
            continue;
        Dtype element = types[i].element;
        if (dtype_is_float(element))
            return element == given;
        return dtype_size(element) == dtype_size(given) &&
               (!dtype_is_float(given) || dtype_size(given) <= 2);
    }
    return true;
}

static bool check_argument(ClKernel kernel, const char *name, uint32_t index, const LaunchArg *arg,
                           GError **error)
{
    uint32_t space = address_space(kernel, index);
    char type[256] = "";
    cl.GetKernelArgInfo(kernel, index, OPENCL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type, NULL);
    bool is_local = space == OPENCL_KERNEL_ARG_ADDRESS_LOCAL;
    bool is_pointer = space != OPENCL_KERNEL_ARG_ADDRESS_PRIVATE;
    bool wants_local = arg->role == ROLE_LOCAL;
    bool wants_pointer = arg->is_array || wants_local || arg->form == FORM_NULL;
    if (!space || (is_local == wants_local && is_pointer == wants_pointer &&
                   (arg->form != FORM_DATA || type_fits(type, arg->type))))
        return true;
    const char *what = wants_local ? "local " : arg->is_array ? "an array of " : "a scalar ";
    if (arg->form != FORM_DATA)
        what = arg->form == FORM_NULL ? "a null pointer" : "a struct";
    return fail_work(error, "argument %u (%s) is %s%s in the spec, but %s takes %s%s", index + 1,
                     arg->name, what, arg->form == FORM_DATA ? dtype_name(arg->type) : "", name,
                     is_local ? "__local " : "", type);
}

static bool set_local_argument(ClKernel kernel, const KernelEntry *entry, uint32_t index,
                               GError **error)
{
    if (entry->shared <= 0)
        return fail_work(error, "%s ends with a __local argument: give its bytes as `shared`",
                         entry->name);
    return opencl_check(cl.SetKernelArg(kernel, index, (size_t)entry->shared, NULL),
                        "set the __local argument", error);
}

bool opencl_fit_arguments(ClKernel kernel, const KernelEntry *entry, const GPtrArray *args,
                          GError **error)
{
    uint32_t count = 0;
    cl.GetKernelInfo(kernel, OPENCL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    uint32_t last = count ? address_space(kernel, count - 1) : 0;
    bool ends_local =
        last ? last == OPENCL_KERNEL_ARG_ADDRESS_LOCAL : entry->shared && count == args->len + 1;
    if (ends_local && count == args->len)
        ends_local = ((const LaunchArg *)args->pdata[count - 1])->role != ROLE_LOCAL;
    count -= ends_local;
    if (count != args->len)
        return fail_work(error, "%s takes %u argument%s%s, but the spec gives %u", entry->name,
                         count, count == 1 ? "" : "s", ends_local ? " before its __local one" : "",
                         args->len);
    for (uint32_t i = 0; i < count; i++) {
        if (!check_argument(kernel, entry->name, i, args->pdata[i], error))
            return false;
    }
    return !ends_local || set_local_argument(kernel, entry, count, error);
}
