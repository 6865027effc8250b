#include "build/lang/kernel.h"

#include <string.h>

#include "backends/target.h"
#include "base/error.h"
#include "base/json_read.h"
#include "base/placeholders.h"
#include "base/spawn.h"
#include "base/words.h"
#include "build/lang/host_call.h"
#include "results/record.h"
#include "worker/subprocess.h"

const char kernel_entry_source[] =
    "#include <stdint.h>\n"
    "#ifdef __cplusplus\n"
    "struct kbench_any {\n"
    "    void *kbench_p;\n"
    "    template <class kbench_t> operator kbench_t *() const { return (kbench_t *)kbench_p; }\n"
    "};\n"
    "template <unsigned long kbench_n> struct kbench_bytes {\n"
    "    void *kbench_p;\n"
    "    template <class kbench_t> operator kbench_t() const {\n"
    "        static_assert(sizeof(kbench_t) == kbench_n, \"the spec's struct has another size\");\n"
    "        return *(kbench_t *)kbench_p;\n"
    "    }\n"
    "};\n"
    "#define KBENCH_ANY(p) kbench_any{p}\n"
    "extern \"C\"\n"
    "#else\n"
    "#define KBENCH_ANY(p) (p)\n"
    "#endif\n"
    "__attribute__((visibility(\"default\"))) void kbench_entry(void **kbench_v)\n"
    "{\n"
    "    (void)kbench_v;\n"
    "    KBENCH_CALL;\n"
    "}\n";

bool kernel_target_init(KernelTarget *target, const Kernel *kernel, const char *accelerator,
                        const Device *device, GError **error)
{
    const Backend *backend = backend_of(kernel);
    *target = (KernelTarget){.kernel = kernel, .backend = backend, .device = device->ordinal};
    if (!backend->kind || !backend->kind->architectures)
        return true;
    const DeviceKind *kind = target_kind(accelerator);
    if (kind && kind != backend->kind)
        return fail_input(error, "%s: its back end is %s, but --target-accelerator %s is for %s",
                          kernel->where, backend->name, accelerator, kind->name);
    target->arch = accelerator ? target_arch(accelerator) : device->limits.arch;
    return true;
}

bool kernel_has_own_compiler(const KernelTarget *target)
{
    return target && target->backend->compile;
}

void kernel_add_compiler(GPtrArray *words, const KernelTarget *target)
{
    words_add(words, SPAWN_SELF, COMPILER_ARGUMENT, target->backend->name);
    if (target->kernel->compiler)
        words_add(words, "--compiler", target->kernel->compiler);
    if (target->device && !target->arch) {
        words_add(words, "--device");
        words_add_printf(words, "%d", target->device);
    }
}

static GStrv list_names(const KernelTarget *target, const Placeholders *placeholders)
{
    const GPtrArray *launches = target->kernel->launches;
    GPtrArray *names = words_new();
    for (guint i = 0; i < (target->name ? 1 : launches->len); i++) {
        const LaunchSpec *launch = launches->pdata[i];
        g_ptr_array_add(names, placeholders_fill_text(target->name ? target->name : launch->name,
                                                      placeholders));
    }
    return words_finish(names);
}

static void add_calls(GPtrArray *words, const KernelTarget *target, char *const *names,
                      const Point *point, bool is_cxx)
{
    const Kernel *kernel = target->kernel;
    GString *calls = g_string_new("-DKBENCH_CALL=");
    for (guint i = 0; names[i]; i++) {
        const LaunchSpec *launch = kernel->launches->pdata[i];
        g_autoptr(GPtrArray) args = target->name ? kernel_list_reference_args(kernel)
                                                 : kernel_list_args(kernel, launch->args);
        host_call_append(i ? g_string_append_c(calls, ';') : calls, names[i], args, point, is_cxx);
    }
    g_ptr_array_add(words, g_string_free(calls, false));
}

static void add_cpu_command(GPtrArray *words, const KernelTarget *target, char *const *names,
                            const Point *point, Compilation compilation)
{
    const char *source = compilation.source;
    const Toolchain *toolchain =
        toolchain_for(source) == &toolchain_cxx ? &toolchain_cxx : &toolchain_c;
    g_autofree char *entry =
        g_strconcat(compilation.include, "/" KERNEL_ENTRY_FILE, toolchain->extensions[0], NULL);
    compilation.source = entry;
    toolchain_add_program(toolchain, words);
    toolchain->add_arguments(words, &compilation);
    /* Symbols are hidden, so that configs in one worker share no static data and no name resolves
     * to one of libc's. */
    words_add(words, "-shared", "-fPIC", "-fvisibility=hidden", "-include", source);
    if (toolchain == &toolchain_c)
        words_add(words, "-Werror=implicit-function-declaration", "-Werror=int-conversion",
                  "-Werror=incompatible-pointer-types");
    add_calls(words, target, names, point, toolchain == &toolchain_cxx);
}

static bool add_dimensions(GPtrArray *words, const char *option, const Formula formulas[3],
                           const Point *point)
{
    double sides[3];
    for (int i = 0; i < 3; i++) {
        sides[i] = formulas[i].expr ? expr_number_at(formulas[i].expr, point) : 1;
        if (!(sides[i] >= 1 && sides[i] <= G_MAXINT))
            return false;
    }
    words_add(words, option);
    words_add_printf(words, "%dx%dx%d", (int)sides[0], (int)sides[1], (int)sides[2]);
    return true;
}

static void add_backend_flags(GPtrArray *words, const Backend *backend, const CompilerFlags *flags)
{
    if (backend->add_levels)
        backend->add_levels(words, flags->optimization, flags->debug_level);
    if (flags->no_warnings)
        words_add(words, "-w");
    if (flags->experimental)
        words_add(words, "-DUSE_EXPERIMENTAL_KERNELS=1");
    words_add_all(words, (const char **)flags->words);
}

static void add_backend_command(GPtrArray *words, const KernelTarget *target, char *const *names,
                                const Point *point, const Compilation *compilation)
{
    kernel_add_compiler(words, target);
    words_add(words, compilation->source, "-o", compilation->out);
    for (char *const *name = names; *name; name++)
        words_add(words, "--name", *name);
    if (target->arch)
        words_add(words, "--arch", target->arch);
    /* The shape is that of the first point to need this build. The binary serves other shapes too,
     * so only the command that is run has the shape, and not the one that tells builds apart. */
    const LaunchSpec *first = target->kernel->launches->pdata[0];
    if (compilation->hints_at_launch && target->backend->wants_launch_shape &&
        add_dimensions(words, "--block", first->block, point))
        add_dimensions(words, "--grid", first->grid, point);
    g_autofree char *folder = g_path_get_dirname(compilation->source);
    words_add(words, "--");
    const WorkerScript *script = target->backend->script;
    if (script)
        words_add_printf(words, "%s/%s/%s", compilation->include, script->folder, script->main);
    words_add_all(words, compilation->defines);
    words_add_printf(words, "-I%s", folder);
    add_backend_flags(words, target->backend, compilation->flags);
}

void kernel_add_command(GPtrArray *words, const KernelTarget *target, const Point *point,
                        Compilation compilation)
{
    Placeholders placeholders = {.point = point, .file = compilation.source};
    g_auto(GStrv) names = list_names(target, &placeholders);
    if (kernel_has_own_compiler(target))
        add_backend_command(words, target, names, point, &compilation);
    else
        add_cpu_command(words, target, names, point, compilation);
    for (char **folder = target->kernel->include; *folder; folder++)
        words_add_printf(words, "-I%s", *folder);
    if (!target->is_reference)
        placeholders_fill_words(words, (const char **)target->kernel->options.words, &placeholders);
}

void kernel_add_identity(GPtrArray *words, const KernelTarget *target, const Point *point)
{
    Placeholders placeholders = {.point = point, .file = ""};
    g_auto(GStrv) names = list_names(target, &placeholders);
    words_add(words, target->backend->name, target->kernel->compiler);
    words_add_all(words, (const char **)names);
    words_add(words, target->arch);
    if (!kernel_has_own_compiler(target))
        add_calls(words, target, names, point, false);
    if (!target->is_reference)
        placeholders_fill_words(words, (const char **)target->kernel->options.words, &placeholders);
}

void kernel_read_metrics(const char *log, GArray *metrics)
{
    for (const char *at = log; at && (at = strstr(at, BACKEND_METRIC));) {
        at += strlen(BACKEND_METRIC);
        g_autoptr(json_object) object = json_parse(at, strcspn(at, "\n"));
        JSON_FOR_MEMBERS (object, it)
            metrics_set(metrics, it.key, json_as_number(it.val));
    }
}
