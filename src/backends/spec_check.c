/* Checks a spec's `kernel` section against what its back end says that it needs and takes. */
#include "backends/backend.h"
#include "base/error.h"
#include "base/text.h"
#include "base/words.h"

static const Backend *find_by_extension(const char *path)
{
    for (const Backend *const *backend = backends; *backend; backend++) {
        for (const char *const *extension = (*backend)->extensions; *extension; extension++) {
            if (g_str_has_suffix(path, *extension))
                return *backend;
        }
    }
    return NULL;
}

static bool check_name(const Kernel *kernel, GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    for (const Backend *const *backend = backends; *backend; backend++) {
        if ((*backend)->extensions[0])
            words_add(names, (*backend)->name);
    }
    if (g_strv_contains(words_lend(names), kernel->backend))
        return true;
    g_autofree char *all = g_strjoinv(", ", (char **)words_lend(names));
    g_autofree char *suggestion = text_suggestion(kernel->backend, words_lend(names));
    return fail_input(error, "%s: %s is not one of %s%s", kernel->backend_where, kernel->backend,
                      all, suggestion);
}

static bool has_output(const Kernel *kernel)
{
    for (guint i = 0; i < kernel->args->len; i++) {
        if (((const KernelArg *)kernel->args->pdata[i])->role != ROLE_IN)
            return true;
    }
    return false;
}

static bool check_symbols(const Backend *backend, const Kernel *kernel, GError **error)
{
    const GPtrArray *args = kernel->args;
    bool has_symbol = args->len && ((const KernelArg *)args->pdata[args->len - 1])->symbol;
    if (!has_symbol || backend->has_symbols)
        return true;
    g_autoptr(GPtrArray) languages = words_new();
    for (const Backend *const *other = backends; *other; other++) {
        if ((*other)->has_symbols)
            words_add(languages, (*other)->language);
    }
    g_autofree char *all = g_strjoinv(" and ", (char **)words_lend(languages));
    return fail_input(error, "only %s have symbols; pass the array under args", all);
}

static bool check_reference(const Backend *backend, const Spec *spec, GError **error)
{
    const KernelReference *reference = spec->kernel->reference;
    if (!backend->makes_inputs && !has_output(spec->kernel))
        return fail_input(
            error, "there is a reference, but no argument with `role: out` or `inout` to check");
    const Backend *wanted = backend->script ? backend : &backend_cpu;
    const char *file = reference->file ? reference->file : spec->file;
    if (!reference->name || find_by_extension(file) == wanted)
        return true;
    return fail_input(error, "the reference must be a %s function%s", wanted->language,
                      backend->script ? "" : ": give its `file`");
}

static bool check_section(const Backend *backend, const Spec *spec, GError **error)
{
    const Kernel *kernel = spec->kernel;
    const Expr *grid = kernel->grid[0].expr, *block = kernel->block[0].expr;
    if (spec->build.words || spec->run.words || spec->measure.where || spec->sweep ||
        spec->devices.expr)
        return fail_input(error, "kbench builds and times a kernel itself, so the spec takes no "
                                 "build, run, measure, sweep or devices");
    if (!backend->has_grid && (grid || block || kernel->shared.expr))
        return fail_input(error, "this back end takes no grid, block or shared");
    if (backend->has_grid && (!grid || !block))
        return fail_input(error, "this back end needs a `grid` (in blocks) and a `block`");
    if (backend->makes_inputs && kernel->args->len)
        return fail_input(error, "a %s kernel makes its own inputs, so it takes no args",
                          backend->language);
    if (!check_symbols(backend, kernel, error))
        return false;
    return !kernel->reference || check_reference(backend, spec, error);
}

bool backend_check_spec(Spec *spec, GError **error)
{
    Kernel *kernel = spec->kernel;
    if (!kernel)
        return true;
    if (kernel->backend && !check_name(kernel, error))
        return false;
    const Backend *backend = kernel->backend ? backend_of(kernel) : find_by_extension(spec->file);
    if (!backend)
        return fail_input(error, "%s: the name %s does not tell its back end (give `backend`)",
                          kernel->where, spec->file);
    kernel->backend = text_intern(backend->name);
    return check_section(backend, spec, error) || fail_within(error, "%s", kernel->where);
}
