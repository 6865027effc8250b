#include "plan/devices.h"

#include "backends/backend.h"
#include "backends/target.h"
#include "base/words.h"
#include "build/lang/toolchain.h"
#include "device/select.h"

void limits_to_values(const Limits *limits, Value *values)
{
    const int64_t numbers[LIMIT_COUNT] = {
        [LIMIT_MAX_THREADS] = limits->max_threads,
        [LIMIT_MAX_SHARED] = limits->max_shared,
        [LIMIT_WARP] = limits->warp,
        [LIMIT_CORES] = limits->cores,
        [LIMIT_L2] = limits->l2,
    };
    for (int i = 0; i < LIMIT_COUNT; i++)
        values[i] = numbers[i] ? value_int(numbers[i]) : value_missing();
    if (limits->arch)
        values[LIMIT_ARCH] = value_text(limits->arch);
}

/* Returns the kind that the spec's kernel needs, or NULL if it is measured like a program. */
static const DeviceKind *kernel_kind(const Spec *spec)
{
    return spec->kernel ? backend_of(spec->kernel)->kind : NULL;
}

static bool asks_for_gpus(const Spec *spec, const RunConfig *config)
{
    return config->gpus > 1 || config->devices || spec->devices.expr;
}

/* The target decides a program's kind of device, or else its language does. A C program may still
 * use GPUs, so its language yields to options that ask for them. */
static const DeviceKind *program_kind(const Spec *spec, const RunConfig *config, const char *source)
{
    const DeviceKind *kind = target_kind(config->flags.target);
    const Toolchain *toolchain = toolchain_for(source);
    if (kind || !toolchain)
        return kind;
    if (toolchain->device == &device_kind_cpu && asks_for_gpus(spec, config))
        return NULL;
    return toolchain->device;
}

GArray *devices_choose(const Spec *spec, const RunConfig *config, const char *source,
                       bool *confines, GError **error)
{
    static const char *const all[] = {"all", NULL};
    g_autoptr(GPtrArray) kinds = backends_list_kinds();
    const DeviceKind *needed = kernel_kind(spec);
    DeviceRequest request = {
        .known_kinds = kinds,
        .kind = needed ? needed : program_kind(spec, config, source),
        .target = config->flags.target,
        .count = config->gpus,
        .names = (const char **)config->devices,
        .asks_driver = needed && !config->dry_run,
    };
    if (spec->devices.expr && !config->gpus && !config->devices)
        request.names = all;
    /* --build needs a device only to call a Python kernel, or to compile a kernel for it when no
     * target is named. */
    const Backend *backend = spec->kernel ? backend_of(spec->kernel) : NULL;
    bool is_called = backend && backend->script && !backend->compile;
    bool needs_device = is_called || (request.asks_driver && !request.target);
    if (config->slurm || (config->build_only && !needs_device))
        request = (DeviceRequest){.known_kinds = kinds, .kind = &device_kind_cpu};
    *confines = asks_for_gpus(spec, config) && !request.asks_driver;
    return device_choose(&request, error);
}

/* Returns the first device of the request, or one that is all zero. */
static Device first_device(DeviceRequest request)
{
    g_autoptr(GPtrArray) kinds = backends_list_kinds();
    request.known_kinds = kinds;
    g_autoptr(GArray) slots = device_choose(&request, NULL);
    return slots ? g_array_index(slots, Device, 0) : (Device){0};
}

static Limits ask_device(const Spec *spec, const RunConfig *config)
{
    const char *const *names = (const char **)config->devices;
    const DeviceKind *kind = kernel_kind(spec);
    if (!kind) {
        DeviceRequest request = {
            .kind = program_kind(spec, config, spec->file), .count = config->gpus, .names = names};
        kind = first_device(request).kind;
    }
    if (!kind)
        return (Limits){0};
    if (kind == &device_kind_cpu)
        return device_cpu_limits();
    return first_device((DeviceRequest){.kind = kind, .names = names, .asks_driver = true}).limits;
}

const char *devices_find_program_arch(const Spec *spec, const RunConfig *config)
{
    bool is_cuda = !spec->build.words && toolchain_for(spec->file) == &toolchain_cuda;
    return is_cuda && !config->flags.target ? ask_device(spec, config).arch : NULL;
}

static Limits choose_limits(const Spec *spec, const RunConfig *config)
{
    if (!config->flags.target)
        return ask_device(spec, config);
    Limits target = target_limits(config->flags.target);
    bool tells_all = target.warp && !spec->limits[LIMIT_CORES] && !spec->limits[LIMIT_L2];
    Limits device = tells_all ? (Limits){0} : ask_device(spec, config);
    if (!device.arch || !g_str_has_prefix(target.arch, device.arch))
        return target;
    device.arch = target.arch;
    return device;
}

void limits_find(const Spec *spec, const RunConfig *config, Value *values, GPtrArray *notes)
{
    bool wanted = false;
    for (int i = 0; i < LIMIT_COUNT; i++)
        wanted |= spec->limits[i] != NULL;
    Limits limits = wanted ? choose_limits(spec, config) : (Limits){0};
    limits_to_values(&limits, values);
    const char *target = config->flags.target;
    for (int i = 0; i < LIMIT_COUNT; i++) {
        if (spec->limits[i] && values[i].type == VALUE_MISSING)
            words_add_printf(notes,
                             "%s: %s is not known %s%s, so a rule that needs it passes and a "
                             "derived value is left out",
                             spec->limits[i], limit_names[i], target ? "of " : "here",
                             target ? target : " (--target-accelerator names a GPU)");
    }
}
