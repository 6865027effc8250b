#include "build/lang/host_call.h"

static const char *const c_types[DTYPE_COUNT] = {
    "int8_t",  "int16_t", "int32_t", "int64_t",  "uint8_t",  "uint16_t", "uint32_t", "uint64_t",
    "uint8_t", "uint8_t", "uint8_t", "_Float16", "uint16_t", "float",    "double"};

/* A type that the point does not have is reported by the launch. */
static Dtype type_of(const KernelArg *arg, const Point *point)
{
    Dtype type = DTYPE_U8;
    if (arg->form == FORM_DATA)
        kernel_arg_type(arg, point, &type, NULL);
    return type;
}

static bool is_scalar(const KernelArg *arg)
{
    return arg->form == FORM_DATA && arg->value.expr;
}

static void append_struct(GString *out, const KernelArg *arg, const Point *point)
{
    g_string_append(out, "struct{");
    for (guint i = 0; i < arg->fields->len; i++) {
        const KernelArg *field = arg->fields->pdata[i];
        if (field->form == FORM_STRUCT)
            append_struct(out, field, point);
        else
            g_string_append(out,
                            field->form == FORM_DATA ? c_types[type_of(field, point)] : "void*");
        g_string_append_printf(out, " kbench_%u[%u];", i, MAX(field->formulas->len, 1));
    }
    g_string_append_c(out, '}');
}

/* Several C types may stand for the 8-bit and 64-bit integers and for the narrow floats, so the
 * type of a pointer to one of these is not checked. Nor is that of a null pointer. */
static void append_argument(GString *out, const KernelArg *arg, const Point *point, bool is_cxx)
{
    Dtype type = type_of(arg, point);
    size_t size = dtype_size(type);
    bool unchecked = dtype_is_float(type) ? size <= 2 : size == 1 || size == 8;
    if (arg->form == FORM_STRUCT)
        g_string_append_printf(out,
                               is_cxx ? "kbench_bytes<sizeof(kbench_struct%u)>{kbench_v[%u]}"
                                      : "*(kbench_struct%u*)kbench_v[%u]",
                               arg->slot, arg->slot);
    else if (!is_scalar(arg) && unchecked)
        g_string_append_printf(out, "KBENCH_ANY(*(void**)kbench_v[%u])", arg->slot);
    else
        g_string_append_printf(out, "*(%s%s)kbench_v[%u]", c_types[type],
                               is_scalar(arg) ? "*" : "**", arg->slot);
}

/* C cannot name the type of a function's parameter. So a function that takes a struct is called
 * through a pointer whose parameters have the same layout, and which the compiler cannot follow. */
static void append_pointer(GString *out, const char *name, const GPtrArray *args,
                           const Point *point)
{
    g_string_append(out, "typedef void(*kbench_function)(");
    for (guint i = 0; i < args->len; i++) {
        const KernelArg *arg = args->pdata[i];
        g_string_append(out, i ? "," : "");
        if (arg->form == FORM_STRUCT)
            g_string_append_printf(out, "kbench_struct%u", arg->slot);
        else
            g_string_append(out, is_scalar(arg) ? c_types[type_of(arg, point)] : "void*");
    }
    g_string_append_printf(out, ");volatile kbench_function kbench_f=(kbench_function)%s;kbench_f",
                           name);
}

void host_call_append(GString *out, const char *name, const GPtrArray *args, const Point *point,
                      bool is_cxx)
{
    bool has_struct = false;
    for (guint i = 0; i < args->len; i++) {
        const KernelArg *arg = args->pdata[i];
        guint first = i;
        if (arg->form != FORM_STRUCT ||
            (g_ptr_array_find((GPtrArray *)args, arg, &first) && first < i))
            continue;
        append_struct(g_string_append(out, has_struct ? "typedef " : "{typedef "), arg, point);
        g_string_append_printf(out, "kbench_struct%u;", arg->slot);
        has_struct = true;
    }
    if (has_struct && !is_cxx)
        append_pointer(out, name, args, point);
    else
        g_string_append(out, name);
    g_string_append_c(out, '(');
    for (guint i = 0; i < args->len; i++)
        append_argument(i ? g_string_append_c(out, ',') : out, args->pdata[i], point, is_cxx);
    g_string_append(out, has_struct ? ");}" : ")");
}
