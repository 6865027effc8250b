/* What a kernel's section must and must not have, by its back end. */
#include "base/error.h"
#include "base/text.h"
#include "spec/kernel.h"

static const char *backend_of_file(const char *path)
{
    static const char *const known[][2] = {
        {".c", "cpu"},     {".cpp", "cpu"}, {".cc", "cpu"},  {".cxx", "cpu"},
        {".cl", "opencl"}, {".cu", "cuda"}, {".hip", "hip"}, {".py", "python"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_str_has_suffix(path, known[i][0]))
            return text_intern(known[i][1]);
    }
    return NULL;
}

static bool has_arg(const Kernel *kernel, bool symbol, bool written)
{
    for (guint i = 0; i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        if (arg->symbol == symbol && (!written || arg->role != ROLE_IN))
            return true;
    }
    return false;
}

static const char *find_fault_in_reference(const Spec *spec)
{
    const Kernel *kernel = spec->kernel;
    const KernelReference *reference = kernel->reference;
    bool python = kernel_is_for(kernel, "python");
    if (!python && !has_arg(kernel, false, true))
        return "there is a reference, but no argument with `role: out` or `inout` to check";
    const char *language = backend_of_file(reference->file ? reference->file : spec->file);
    if (reference->name && g_strcmp0(language, python ? "python" : "cpu") != 0)
        return python ? "the reference must be a Python function"
                      : "the reference must be a C or C++ function: give its `file`";
    return NULL;
}

static const char *find_fault(const Spec *spec)
{
    const Kernel *kernel = spec->kernel;
    bool python = kernel_is_for(kernel, "python"), on_host = python || kernel_is_for(kernel, "cpu");
    if (spec->build.words || spec->run.words || spec->measure.where || spec->sweep ||
        spec->devices.expr)
        return "kbench builds and times a kernel itself, so the spec takes no build, run, measure, "
               "sweep or devices";
    if (on_host && (kernel->grid[0].expr || kernel->block[0].expr || kernel->shared.expr))
        return "this back end takes no grid, block or shared";
    if (!on_host && (!kernel->grid[0].expr || !kernel->block[0].expr))
        return "this back end needs a `grid` (in blocks) and a `block`";
    if (python && kernel->args->len)
        return "a Python kernel makes its own inputs, so it takes no args";
    if ((on_host || kernel_is_for(kernel, "opencl")) && has_arg(kernel, true, false))
        return "only CUDA and HIP have symbols; pass the array under args";
    return kernel->reference ? find_fault_in_reference(spec) : NULL;
}

bool kernel_settle(Spec *spec, GError **error)
{
    Kernel *kernel = spec->kernel;
    if (!spec->file)
        return fail_input(error, "%s: the spec has no `file` to hold it", kernel->where);
    if (!kernel->backend && !(kernel->backend = backend_of_file(spec->file)))
        return fail_input(error, "%s: the name %s does not tell its back end (give `backend`)",
                          kernel->where, spec->file);
    const char *fault = find_fault(spec);
    return !fault || fail_input(error, "%s: %s", kernel->where, fault);
}
