#include "plan/devices.h"

#include "base/words.h"
#include "build/lang/toolchain.h"
#include "device/arch.h"
#include "device/select.h"
#include "spec/kernel.h"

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

/* The kind of device that the spec is measured on; NULL if there is no telling. */
static const char *find_kind(const Spec *spec, const RunConfig *options)
{
    if (spec->kernel && !kernel_is_for(spec->kernel, "python"))
        return spec->kernel->backend;
    const Toolchain *toolchain = toolchain_for(spec->file);
    DeviceRequest request = {.kind = device_target_kind(options->flags.target),
                             .count = options->gpus,
                             .names = (const char **)options->devices};
    bool asks_for_gpus = options->gpus > 1 || options->devices || spec->devices.expr;
    if (!request.kind && toolchain && (!asks_for_gpus || g_strcmp0(toolchain->device, DEVICE_CPU)))
        request.kind = toolchain->device;
    g_autoptr(GArray) slots = device_choose(&request, NULL);
    return slots ? g_array_index(slots, Device, 0).kind : NULL;
}

static Limits ask_device(const Spec *spec, const RunConfig *options)
{
    const char *kind = find_kind(spec, options);
    if (!g_strcmp0(kind, DEVICE_CPU))
        return arch_host_limits();
    DeviceRequest request = {
        .kind = kind, .names = (const char **)options->devices, .asks_driver = true};
    g_autoptr(GArray) slots = kind ? device_choose(&request, NULL) : NULL;
    return slots ? g_array_index(slots, Device, 0).limits : (Limits){0};
}

static Limits choose_limits(const Spec *spec, const RunConfig *options)
{
    if (!options->flags.target)
        return ask_device(spec, options);
    Limits target = arch_limits(options->flags.target);
    bool tells_all = target.warp && !spec->limits[LIMIT_CORES] && !spec->limits[LIMIT_L2];
    Limits device = tells_all ? (Limits){0} : ask_device(spec, options);
    if (!device.arch || !g_str_has_prefix(target.arch, device.arch))
        return target;
    device.arch = target.arch;
    return device;
}

void limits_find(const Spec *spec, const RunConfig *options, Value *values, GPtrArray *notes)
{
    bool wanted = false;
    for (int i = 0; i < LIMIT_COUNT; i++)
        wanted |= spec->limits[i] != NULL;
    Limits limits = wanted ? choose_limits(spec, options) : (Limits){0};
    limits_to_values(&limits, values);
    const char *target = options->flags.target;
    for (int i = 0; i < LIMIT_COUNT; i++) {
        if (spec->limits[i] && values[i].type == VALUE_MISSING)
            words_add_printf(notes,
                             "%s: %s is not known %s%s, so a rule that needs it passes and a "
                             "derived value is left out",
                             spec->limits[i], limit_names[i], target ? "of " : "here",
                             target ? target : " (--target-accelerator names a GPU)");
    }
}
