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
        ArgRole role = ((const KernelArg *)kernel->args->pdata[i])->role;
        if (role == ROLE_OUT || role == ROLE_INOUT)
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

static bool is_python(const char *path)
{
    return g_str_has_suffix(path, ".py");
}

static bool check_function(const Spec *spec, const KernelFunction *function, const char *key,
                           GError **error)
{
    return !function || is_python(function->file ? function->file : spec->file) ||
           fail_input(error, "`%s` must be a Python function: give its `file`", key);
}

static bool check_stored_reference(const Kernel *kernel, GError **error)
{
    for (guint i = 0; !kernel->inputs && i < kernel->args->len; i++) {
        const KernelArg *arg = kernel->args->pdata[i];
        bool is_input = arg->size.expr && (arg->role == ROLE_IN || arg->role == ROLE_INOUT);
        if (is_input && (arg->fill < FILL_INDEX || arg->fill == FILL_RANDOM))
            return fail_input(error, "stored answers need known inputs, but %s is random",
                              arg->name);
    }
    return true;
}

/* A reference with a name is of the kind that its file and its keys tell. */
static bool settle_named_reference(const Backend *backend, const Spec *spec, GError **error)
{
    KernelReference *reference = spec->kernel->reference;
    const char *file = reference->file ? reference->file : spec->file;
    const Backend *own = find_by_extension(file);
    bool has_grid = reference->grid[0].expr, has_block = reference->block[0].expr;
    bool has_shape = has_grid || has_block || reference->shared.expr;
    if (backend->has_grid && has_shape) {
        reference->kind = REFERENCE_DEVICE;
        if (!has_grid || !has_block)
            return fail_input(error, "a reference on the device needs a `grid` and a `block`");
        return !reference->file || !own || own == backend ||
               fail_input(error, "a reference on the device must be in %s", backend->language);
    }
    if (has_shape)
        return fail_input(error, "this back end's reference takes no grid, block or shared");
    if (is_python(file) && reference->args)
        return fail_input(error,
                          "a Python reference gets its arguments by name, and takes no `args`");
    if (is_python(file)) {
        bool makes_inputs = backend->makes_inputs && !spec->kernel->inputs;
        reference->kind = makes_inputs ? REFERENCE_DEVICE : REFERENCE_PYTHON;
        return true;
    }
    if (backend->makes_inputs)
        return fail_input(error, "the reference must be a %s function", backend->language);
    return own == &backend_cpu ||
           fail_input(error,
                      "the reference must be a C or C++ function, or a Python one: give its "
                      "`file`%s",
                      backend->has_grid ? " (a kernel on the device needs `grid` and `block`)"
                                        : "");
}

static bool check_reference(const Backend *backend, const Spec *spec, GError **error)
{
    const Kernel *kernel = spec->kernel;
    if (!kernel->reference)
        return !kernel->check || fail_input(error, "`check` needs a `reference` to compare with");
    if (!backend->makes_inputs && !has_output(kernel))
        return fail_input(
            error, "there is a reference, but no argument with `role: out` or `inout` to check");
    if (kernel->reference->kind == REFERENCE_STORED)
        return check_stored_reference(kernel, error);
    return !kernel->reference->name || settle_named_reference(backend, spec, error);
}

static bool check_launch(const Backend *backend, const Kernel *kernel, const LaunchSpec *launch,
                         GError **error)
{
    const Expr *grid = launch->grid[0].expr, *block = launch->block[0].expr;
    if (!backend->has_grid && (grid || block || launch->shared.expr))
        return fail_input(error, "this back end takes no grid, block or shared");
    if (backend->has_grid && (!grid || !block))
        return fail_input(error, "this back end needs a `grid` (in blocks) and a `block`");
    if (launch->cluster[0].expr && !backend->has_clusters)
        return fail_input(error, "%s has no clusters", backend->language);
    if (launch->cooperative && !backend->has_cooperative)
        return fail_input(error, "%s has no cooperative launch", backend->language);
    return !backend->script || (kernel->launches->len == 1 && !launch->args) ||
           fail_input(error, "a %s kernel makes its own launches, so it takes no `launches`",
                      backend->language);
}

static bool check_args(const Backend *backend, const GPtrArray *args, GError **error)
{
    for (guint i = 0; args && i < args->len; i++) {
        const KernelArg *arg = args->pdata[i];
        const char *lacks = NULL;
        if (backend->script && arg->form != FORM_DATA)
            lacks = "takes only numbers and arrays";
        else if (arg->role == ROLE_LOCAL && !backend->has_local)
            lacks = backend->has_grid ? "has no local arguments (give the bytes as `shared`)"
                                      : "has no local arguments";
        else if (arg->form == FORM_TENSOR_MAP && !backend->encode_tensor_map)
            lacks = "has no tensor maps";
        else if (arg->form == FORM_POINTER && !backend->has_addresses)
            lacks = "cannot put an array's address in a struct";
        if (lacks)
            return fail_input(error, "%s: %s: %s %s", arg->where, arg->name, backend->language,
                              lacks);
        if (!check_args(backend, arg->fields, error))
            return false;
    }
    return true;
}

static bool check_compiler(const Backend *backend, const char *compiler, GError **error)
{
    if (!compiler || g_strv_contains(backend->compilers, compiler))
        return true;
    if (!backend->compilers[0])
        return fail_input(error, "%s takes no `compiler`", backend->language);
    g_autofree char *all = g_strjoinv(" or ", (char **)backend->compilers);
    return fail_input(error, "the compiler for %s is %s, and not %s", backend->language, all,
                      compiler);
}

/* Python holds a kernel's arrays by name with the problem's inputs, so its scratch stays there. */
static void assign_slots(const Backend *backend, Kernel *kernel)
{
    guint slot = 0;
    for (int is_private = 0; is_private <= 1; is_private++) {
        for (guint i = 0; i < kernel->args->len; i++) {
            KernelArg *arg = kernel->args->pdata[i];
            arg->is_private = arg->form != FORM_DATA || arg->role == ROLE_LOCAL ||
                              (arg->role == ROLE_SCRATCH && arg->size.expr && !backend->script);
            if (arg->is_private == is_private)
                arg->slot = slot++;
        }
    }
}

static bool check_section(const Backend *backend, const Spec *spec, GError **error)
{
    const Kernel *kernel = spec->kernel;
    if (spec->build.words || spec->run.words || spec->measure.where || spec->sweep ||
        spec->devices.expr)
        return fail_input(error, "kbench builds and times a kernel itself, so the spec takes no "
                                 "build, run, measure, sweep or devices");
    if (backend->makes_inputs && kernel->args->len && !kernel->inputs)
        return fail_input(error, "a %s kernel with no `inputs` makes its own, so it takes no args",
                          backend->language);
    return check_compiler(backend, kernel->compiler, error) &&
           check_symbols(backend, kernel, error) &&
           check_function(spec, kernel->inputs, "inputs", error) &&
           check_function(spec, kernel->check, "check", error) &&
           check_reference(backend, spec, error);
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
    assign_slots(backend, kernel);
    if (!check_section(backend, spec, error))
        return fail_within(error, "%s", kernel->where);
    for (guint i = 0; i < kernel->launches->len; i++) {
        const LaunchSpec *launch = kernel->launches->pdata[i];
        if (!check_launch(backend, kernel, launch, error))
            return fail_within(error, "%s", launch->where);
    }
    return check_args(backend, kernel->args, error);
}
