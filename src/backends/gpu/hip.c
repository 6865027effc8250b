/* The HIP back end, which uses the runtime and hiprtc of ROCm 5 to 7. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "backends/dynload.h"
#include "backends/gpu/amd_metadata.h"
#include "backends/gpu/smi.h"
#include "base/error.h"
#include "base/text.h"
#include "base/words.h"

#define RUNTIME_NAMES "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"

typedef struct {
    GpuCalls common;
    HIP_CALLS(GPU_FIELD)
    HIP_OPTIONAL_CALLS(GPU_FIELD)
    HIP_COOPERATIVE_CALLS(GPU_FIELD)
} Runtime;

#define COMMON(field, parameters, cuda, name) GPU_SYMBOL(Runtime, common.field, #name, NULL, false)
#define NEEDED(field, parameters, name, older) GPU_SYMBOL(Runtime, field, #name, #older, false)
#define OPTIONAL(field, parameters, name, older) GPU_SYMBOL(Runtime, field, #name, #older, true)
#define COMPILER(field, parameters, cuda, name) GPU_SYMBOL(RtcCalls, field, #name, NULL, false)
static const LibrarySymbol runtime_symbols[] = {GPU_CALLS(COMMON) HIP_CALLS(
    NEEDED) HIP_OPTIONAL_CALLS(OPTIONAL) HIP_COOPERATIVE_CALLS(OPTIONAL){0}};
static const LibrarySymbol hiprtc_symbols[] = {RTC_CALLS(COMPILER){0}};
static const GpuError errors[] = {HIP_ERRORS(GPU_ERROR){0}};

static const Architecture architectures[] = {
    {"gfx900", 1024, 64, 64},
    {"gfx906", 1024, 64, 64},
    {"gfx908", 1024, 64, 64},
    {"gfx90a", 1024, 64, 64},
    {"gfx940", 1024, 64, 64},
    {"gfx941", 1024, 64, 64},
    {"gfx942", 1024, 64, 64},
    {"gfx950", 1024, 160, 64},
    {"gfx1010", 1024, 64, 32},
    {"gfx1030", 1024, 64, 32},
    {"gfx1031", 1024, 64, 32},
    {"gfx1100", 1024, 64, 32},
    {"gfx1101", 1024, 64, 32},
    {"gfx1102", 1024, 64, 32},
    {"gfx1150", 1024, 64, 32},
    {"gfx1151", 1024, 64, 32},
    {"gfx1200", 1024, 64, 32},
    {"gfx1201", 1024, 64, 32},
    {0},
};

/* A target may name a product, and a bare architecture may have features after a colon. */
static const char *arch_of_target(const char *target)
{
    static const char *const products[][2] = {
        {"mi250x", "gfx90a"}, {"mi300a", "gfx942"}, {"mi300x", "gfx942"},
        {"mi325x", "gfx942"}, {"mi350x", "gfx950"}, {"mi355x", "gfx950"},
    };
    if (g_str_has_prefix(target, "gfx"))
        return target;
    const char *colon = strchr(target, ':');
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++) {
        if (g_str_equal(colon ? colon + 1 : target, products[i][0]))
            return products[i][1];
    }
    return NULL;
}

/* HIP_VISIBLE_DEVICES, or else CUDA_VISIBLE_DEVICES, picks among the devices that
 * ROCR_VISIBLE_DEVICES lets through. */
static const char *visibility_variable(void)
{
    const char *cuda = g_getenv("CUDA_VISIBLE_DEVICES");
    if (g_getenv("HIP_VISIBLE_DEVICES"))
        return "HIP_VISIBLE_DEVICES";
    return cuda && g_strcmp0(cuda, g_getenv("ROCR_VISIBLE_DEVICES")) != 0 ? "CUDA_VISIBLE_DEVICES"
                                                                          : "ROCR_VISIBLE_DEVICES";
}

/* Slurm sets CUDA_VISIBLE_DEVICES to the same list as ROCR_VISIBLE_DEVICES. HIP would apply it to
 * the devices that the latter has left, so it must count those from zero. */
static void add_visibility(GPtrArray *env, int count)
{
    if (!g_str_equal(visibility_variable(), "ROCR_VISIBLE_DEVICES") ||
        !g_getenv("CUDA_VISIBLE_DEVICES"))
        return;
    g_autoptr(GString) entry = g_string_new("CUDA_VISIBLE_DEVICES=0");
    for (int i = 1; i < count; i++)
        g_string_append_printf(entry, ",%d", i);
    words_add(env, entry->str);
}

const DeviceKind device_kind_hip = {
    .name = "hip",
    .target_words = {"amd", "gfx", "mi3"},
    .architectures = architectures,
    .arch_of_target = arch_of_target,
    .visibility_variable = visibility_variable,
    .add_visibility = add_visibility,
    .list_with_tool = smi_list_amd,
};

static Runtime hip;
static RtcCalls hiprtc;
static char crash_message[256];

static bool start_runtime(GError **error)
{
    const char *names[] = {RUNTIME_NAMES, NULL};
    return toolkit_load(TOOLKIT_ROCM, names, runtime_symbols, &hip, error) ||
           fail_within(error, "no HIP runtime (set ROCM_PATH to a ROCm)");
}

/* Returns the architecture without its features: gfx90a for gfx90a:sramecc+:xnack-. Code that is
 * built so runs with any of them. */
static const char *read_arch(int id, GError **error)
{
    g_autofree char *properties = g_malloc0(HIP_PROPERTIES_ROOM);
    int (*read)(void *, int) = hip.properties_6 ? hip.properties_6 : hip.properties_5;
    if (!read) {
        fail_work(error, "the HIP runtime has no hipGetDeviceProperties");
        return NULL;
    }
    if (!gpu_check(read(properties, id), "describe the GPU", error))
        return NULL;
    char *arch = properties + (hip.properties_6 ? HIP_6_ARCH_OFFSET : HIP_5_ARCH_OFFSET);
    arch[strcspn(arch, ":")] = '\0';
    return text_intern(arch);
}

/* HIP's UUID holds, as text, the hexadecimal digits that rocm-smi shows. Many cards have none, and
 * are then known by their bus address. */
static const char *read_identity(int id)
{
    GpuUuid uuid = {0};
    if (!hip.uuid || hip.uuid(&uuid, id))
        return gpu_bus(id);
    g_autofree char *text = g_strdup_printf("GPU-%.*s", (int)sizeof uuid, (char *)uuid.bytes);
    return g_regex_match_simple("^GPU-0*[1-9a-f][0-9a-f]*$", text, G_REGEX_RAW, 0)
               ? text_intern(text)
               : gpu_bus(id);
}

static bool describe(int id, Device *device, GError **error)
{
    int version = 0;
    if (!gpu_check(hip.common.version(&version), "ask for the runtime's version", error))
        return false;
    g_autofree char *driver =
        g_strdup_printf("HIP %d.%d", version / 10000000, version / 100000 % 100);
    const char *identity = read_identity(id);
    device->driver = text_intern(driver);
    device->identity = identity ? identity : device->name;
    device->limits = (Limits){
        .max_threads = gpu_attribute(id, GPU_HIP_THREADS),
        .max_shared = gpu_attribute(id, GPU_HIP_SHARED),
        .warp = gpu_attribute(id, GPU_HIP_WARP),
        .cores = gpu_attribute(id, GPU_HIP_CORES),
        .l2 = gpu_attribute(id, GPU_HIP_L2),
        .arch = read_arch(id, error),
    };
    return device->limits.arch && gpu_read_model(id, device, error);
}

static bool enter(const Device *device, GError **error)
{
    return gpu_check(hip.enter(device->ordinal), "open the GPU", error);
}

static int new_event(Handle *event)
{
    return hip.event(event);
}

static int launch_cooperative(Handle function, const KernelEntry *entry, Handle stream,
                              void **values)
{
    const int64_t *grid = entry->grid, *block = entry->block;
    return hip.launch_cooperative
               ? hip.launch_cooperative(function, grid[0], grid[1], grid[2], block[0], block[1],
                                        block[2], entry->shared, stream, values)
               : GPU_HIP_NOT_SUPPORTED;
}

static const GpuVendor amd = {
    .kind = &device_kind_hip,
    .calls = &hip.common,
    .errors = errors,
    .start = start_runtime,
    .describe = describe,
    .enter = enter,
    .new_event = new_event,
    .elapsed = &hip.elapsed,
    .launch_special = launch_cooperative,
};

/* Early releases of ROCm 5 have hiprtc in the runtime's library. */
static bool start_hiprtc(GError **error)
{
    const char *names[] = {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5",
                           "libhiprtc.so",   RUNTIME_NAMES,    NULL};
    return toolkit_load(TOOLKIT_ROCM, names, hiprtc_symbols, &hiprtc, error) ||
           fail_within(error, "no hiprtc (set ROCM_PATH to a ROCm)");
}

static void explain_crash(int number)
{
    if (write(STDERR_FILENO, crash_message, strlen(crash_message)) < 0)
        _exit(EXIT_WORK);
    signal(number, SIG_DFL);
    raise(number);
}

static void prepare(GPtrArray *options, const char *arch)
{
    g_snprintf(crash_message, sizeof crash_message,
               "error: hiprtc crashed; it may not know the architecture %.64s\n", arch);
    signal(SIGABRT, explain_crash);
    signal(SIGSEGV, explain_crash);
    words_add_printf(options, "--offload-arch=%s", arch);
    g_autofree char *include = toolkit_include_folder(TOOLKIT_ROCM, "hip/hip_runtime.h");
    if (include)
        words_add_printf(options, "-I%s", include);
}

/* hiprtc gives the same version in every release, so its runtime's version tells them apart. */
static void append_release(GString *version)
{
    int runtime = 0;
    if (hip.common.version && !hip.common.version(&runtime))
        g_string_append_printf(version, " of HIP %d", runtime);
}

static const Rtc compiler = {
    .name = "hiprtc",
    .vendor = &amd,
    .calls = &hiprtc,
    .start = start_hiprtc,
    .prepare = prepare,
    .inspect = amd_metadata_inspect,
    .append_release = append_release,
};

static void add_levels(GPtrArray *words, const char *optimization, const char *debug)
{
    if (optimization)
        words_add_printf(words, "-O%s", optimization);
    if (g_strcmp0(debug, "full") == 0)
        words_add(words, "-g");
    if (g_strcmp0(debug, "line-tables") == 0)
        words_add(words, "-gline-tables-only");
}

static bool list(GArray *devices, GError **error)
{
    return gpu_list(&amd, devices, error);
}

static bool open_device(int ordinal, Device *device, GError **error)
{
    return gpu_open(&amd, ordinal, device, error);
}

static char *compiler_version(const KernelCompilation *compilation, GError **error)
{
    return rtc_version(&compiler, compilation, error);
}

static bool compile(const KernelCompilation *compilation, GError **error)
{
    return rtc_compile(&compiler, compilation, error);
}

const Backend backend_hip = {
    .name = "hip",
    .language = "HIP",
    .extensions = {".hip"},
    .kind = &device_kind_hip,
    .has_grid = true,
    .has_symbols = true,
    .compilers = {"hiprtc", "hipcc"},
    .add_levels = add_levels,
    .list = list,
    .compiler_version = compiler_version,
    .compile = compile,
    .open = open_device,
    GPU_BACKEND_FUNCTIONS,
};
