/* The CUDA back end, which uses the Driver API and NVRTC. */
#include <string.h>

#include "backends/dynload.h"
#include "backends/gpu/nvml.h"
#include "backends/gpu/nvrtc.h"
#include "backends/gpu/smi.h"
#include "base/error.h"
#include "base/text.h"
#include "base/words.h"

/* A block gets more shared memory than this only if its kernel opts in. */
enum { PLAIN_SHARED_BYTES = 48 * 1024 };

typedef struct {
    GpuCalls common;
    CUDA_CALLS(GPU_FIELD)
    CUDA_OPTIONAL_CALLS(GPU_FIELD)
} Driver;

#define COMMON(field, parameters, name, hip) GPU_SYMBOL(Driver, common.field, #name, NULL, false)
#define NEEDED(field, parameters, name, older) GPU_SYMBOL(Driver, field, #name, #older, false)
#define OPTIONAL(field, parameters, name, older) GPU_SYMBOL(Driver, field, #name, #older, true)
static const LibrarySymbol driver_symbols[] = {GPU_CALLS(COMMON) CUDA_CALLS(NEEDED)
                                                   CUDA_OPTIONAL_CALLS(OPTIONAL){0}};
static const GpuError errors[] = {CUDA_ERRORS(GPU_ERROR){0}};

static const Architecture architectures[] = {
    {"sm_50", 1024, 48, 32},   {"sm_52", 1024, 48, 32},
    {"sm_53", 1024, 48, 32},   {"sm_60", 1024, 48, 32},
    {"sm_61", 1024, 48, 32},   {"sm_62", 1024, 48, 32},
    {"sm_70", 1024, 96, 32},   {"sm_72", 1024, 96, 32},
    {"sm_75", 1024, 64, 32},   {"sm_80", 1024, 163, 32},
    {"sm_86", 1024, 99, 32},   {"sm_87", 1024, 163, 32},
    {"sm_89", 1024, 99, 32},   {"sm_90", 1024, 227, 32},
    {"sm_100", 1024, 227, 32}, {"sm_103", 1024, 227, 32},
    {"sm_110", 1024, 227, 32}, {"sm_120", 1024, 99, 32},
    {"sm_121", 1024, 99, 32},  {0},
};

/* A target may name a product, as in nvidia:H100, nvidia:a100-80gb or "NVIDIA GeForce RTX 4090". */
static const char *arch_of_target(const char *target)
{
    static const char *const products[][2] = {
        {"p100", "sm_60"},
        {"v100s?", "sm_70"},
        {"t4|(rtx.?)?20[678]0", "sm_75"},
        {"a100|a800|a30", "sm_80"},
        {"a2|a10g?|a16|a40|(rtx.?)?(a[2456]000|30[5-9]0)", "sm_86"},
        {"l4|l20|l40s?|(rtx.?)?40[5-9]0", "sm_89"},
        {"h100|h200|h800|h20|gh200", "sm_90"},
        {"b100|g?b200", "sm_100"},
        {"g?b300", "sm_103"},
        {"(rtx.?)?50[5-9]0", "sm_120"},
        {"gb10", "sm_121"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++) {
        g_autofree char *pattern = g_strdup_printf("(?i)(^|[: ])(%s)(ti)?\\b", products[i][0]);
        if (g_regex_match_simple(pattern, target, G_REGEX_RAW, 0))
            return products[i][1];
    }
    return NULL;
}

char *cuda_arch_with_features(const char *arch)
{
    bool has_own = g_regex_match_simple("^sm_(9\\d|\\d{3})$", arch, G_REGEX_RAW, 0);
    return g_strconcat(arch, has_own ? "a" : "", NULL);
}

static const char *visibility_variable(void)
{
    return "CUDA_VISIBLE_DEVICES";
}

/* If the user has hidden no device, the indices came from nvidia-smi, which orders them by bus. */
static void add_visibility(GPtrArray *env, G_GNUC_UNUSED int count)
{
    if (!g_getenv(visibility_variable()) && !g_getenv("CUDA_DEVICE_ORDER"))
        words_add(env, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

const DeviceKind device_kind_cuda = {
    .name = "cuda",
    .target_words = {"nvidia", "cuda", "sm_"},
    .architectures = architectures,
    .arch_of_target = arch_of_target,
    .visibility_variable = visibility_variable,
    .add_visibility = add_visibility,
    .list_with_tool = smi_list_nvidia,
    .list_hazards = smi_list_nvidia_hazards,
};

static Driver cu;

static bool start_driver(GError **error)
{
    const char *names[] = {"libcuda.so.1", NULL};
    if (!toolkit_load(TOOLKIT_CUDA, names, driver_symbols, &cu, error))
        return fail_within(error, "no CUDA driver");
    return gpu_check(cu.init(0), "start the CUDA driver", error);
}

/* Spells the UUID as nvidia-smi does. */
static const char *intern_uuid(const GpuUuid *uuid)
{
    g_autoptr(GString) text = g_string_new("GPU-");
    for (size_t i = 0; i < sizeof uuid->bytes; i++)
        g_string_append_printf(text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                               uuid->bytes[i]);
    return text_intern(text->str);
}

static Limits read_limits(int id)
{
    g_autofree char *arch = g_strdup_printf("sm_%d%d", gpu_attribute(id, GPU_CUDA_MAJOR),
                                            gpu_attribute(id, GPU_CUDA_MINOR));
    int opt_in = gpu_attribute(id, GPU_CUDA_SHARED_OPT_IN);
    return (Limits){
        .max_threads = gpu_attribute(id, GPU_CUDA_THREADS),
        .max_shared = opt_in ? opt_in : gpu_attribute(id, GPU_CUDA_SHARED),
        .warp = gpu_attribute(id, GPU_CUDA_WARP),
        .cores = gpu_attribute(id, GPU_CUDA_CORES),
        .l2 = gpu_attribute(id, GPU_CUDA_L2),
        .arch = text_intern(arch),
    };
}

static bool describe(int ordinal, Device *device, GError **error)
{
    int id = 0, version = 0;
    GpuUuid uuid;
    if (!gpu_check(cu.device(&id, ordinal), "find the GPU", error) ||
        !gpu_check(cu.uuid(&uuid, id), "identify the GPU", error) ||
        !gpu_check(cu.common.version(&version), "ask for the driver's version", error))
        return false;
    g_autofree char *driver = g_strdup_printf("CUDA %d.%d", version / 1000, version % 1000 / 10);
    device->driver = text_intern(driver);
    device->identity = intern_uuid(&uuid);
    device->limits = read_limits(id);
    return gpu_read_model(id, device, error);
}

static bool enter(const Device *device, GError **error)
{
    int id = 0;
    Handle context = NULL;
    if (!gpu_check(cu.device(&id, device->ordinal), "find the GPU", error) ||
        !gpu_check(cu.retain(&context, id), "open the GPU", error))
        return false;
    nvml_open(device->identity, gpu_bus(id));
    return gpu_check(cu.enter(context), "open the GPU", error);
}

static int new_event(Handle *event)
{
    return cu.event(event, 0);
}

static bool parameter_sizes(Handle function, GArray *sizes)
{
    size_t offset, size;
    int code = 0;
    while (cu.parameter && !(code = cu.parameter(function, sizes->len, &offset, &size)))
        g_array_append_vals(sizes, &(int){(int)size}, 1);
    return code == GPU_CUDA_INVALID_VALUE;
}

static int allow_shared(Handle function, int fixed, int dynamic)
{
    return dynamic > PLAIN_SHARED_BYTES - fixed
               ? cu.set_attribute(function, GPU_CUDA_KERNEL_DYNAMIC, dynamic)
               : 0;
}

static int launch_special(Handle function, const KernelEntry *entry, Handle stream, void **values)
{
    enum { PORTABLE_CLUSTER_BLOCKS = 8 };
    const int64_t *grid = entry->grid, *block = entry->block, *cluster = entry->cluster;
    CudaLaunchAttribute attributes[2];
    CudaLaunchConfig config = {{grid[0], grid[1], grid[2]},
                               {block[0], block[1], block[2]},
                               entry->shared,
                               stream,
                               attributes,
                               0};
    if (!cu.launch_with)
        return GPU_CUDA_NOT_SUPPORTED;
    if (entry->cooperative)
        attributes[config.attribute_count++] =
            (CudaLaunchAttribute){.id = GPU_CUDA_LAUNCH_COOPERATIVE, .value.numbers = {1}};
    /* A cluster of one block is an ordinary launch, which any GPU can make. */
    double blocks = (double)cluster[0] * (double)cluster[1] * (double)cluster[2];
    if (blocks > 1)
        attributes[config.attribute_count++] = (CudaLaunchAttribute){
            .id = GPU_CUDA_LAUNCH_CLUSTER, .value.numbers = {cluster[0], cluster[1], cluster[2]}};
    int code = blocks > PORTABLE_CLUSTER_BLOCKS
                   ? cu.set_attribute(function, GPU_CUDA_KERNEL_LARGE_CLUSTER, 1)
                   : 0;
    return code ? code : cu.launch_with(&config, function, values, NULL);
}

/* A map only moves elements, so a type that it lacks goes by its size. */
static int map_type(Dtype type)
{
    switch (type) {
    case DTYPE_I16:
    case DTYPE_U16:
        return GPU_CUDA_MAP_U16;
    case DTYPE_U32:
        return GPU_CUDA_MAP_U32;
    case DTYPE_I32:
        return GPU_CUDA_MAP_I32;
    case DTYPE_U64:
        return GPU_CUDA_MAP_U64;
    case DTYPE_I64:
        return GPU_CUDA_MAP_I64;
    case DTYPE_F16:
        return GPU_CUDA_MAP_F16;
    case DTYPE_BF16:
        return GPU_CUDA_MAP_BF16;
    case DTYPE_F32:
        return GPU_CUDA_MAP_F32;
    case DTYPE_F64:
        return GPU_CUDA_MAP_F64;
    default:
        return GPU_CUDA_MAP_U8;
    }
}

static bool encode_tensor_map(void *encoded, const TensorMap *map, Dtype type, void *buffer,
                              GError **error)
{
    static const int swizzles[] = {[0] = GPU_CUDA_MAP_NO_SWIZZLE,
                                   [1] = GPU_CUDA_MAP_SWIZZLE_32,
                                   [2] = GPU_CUDA_MAP_SWIZZLE_64,
                                   [4] = GPU_CUDA_MAP_SWIZZLE_128};
    uint64_t dims[TENSOR_MAP_MAX_RANK], strides[TENSOR_MAP_MAX_RANK];
    uint32_t box[TENSOR_MAP_MAX_RANK], steps[TENSOR_MAP_MAX_RANK];
    for (int i = 0; i < TENSOR_MAP_MAX_RANK; i++) {
        dims[i] = map->dims[i];
        strides[i] = map->strides[i];
        box[i] = map->box[i];
        steps[i] = 1;
    }
    if (!cu.encode_tensor_map)
        return fail_work(error, "tensor maps need a driver for CUDA 12 or later");
    int code = cu.encode_tensor_map(encoded, map_type(type), map->rank, buffer, dims, strides, box,
                                    steps, GPU_CUDA_MAP_NO_INTERLEAVE, swizzles[map->swizzle / 32],
                                    GPU_CUDA_MAP_L2_128, GPU_CUDA_MAP_ZERO_FILL);
    return gpu_check(code, "encode the tensor map", error);
}

const GpuVendor gpu_vendor_nvidia = {
    .kind = &device_kind_cuda,
    .calls = &cu.common,
    .errors = errors,
    .start = start_driver,
    .describe = describe,
    .enter = enter,
    .new_event = new_event,
    .elapsed = &cu.elapsed,
    .parameter_sizes = parameter_sizes,
    .allow_shared = allow_shared,
    .launch_special = launch_special,
};

/* NVRTC has optimisation levels only for its last stage, ptxas. */
static void add_levels(GPtrArray *words, const char *optimization, const char *debug)
{
    if (optimization)
        words_add_printf(words, "--ptxas-options=-O%s", optimization);
    if (g_strcmp0(debug, "full") == 0)
        words_add(words, "--device-debug");
    if (g_strcmp0(debug, "line-tables") == 0)
        words_add(words, "--generate-line-info");
}

static bool list(GArray *devices, GError **error)
{
    return gpu_list(&gpu_vendor_nvidia, devices, error);
}

static bool open_device(int ordinal, Device *device, GError **error)
{
    return gpu_open(&gpu_vendor_nvidia, ordinal, device, error);
}

static char *compiler_version(const KernelCompilation *compilation, GError **error)
{
    return rtc_version(&rtc_nvidia, compilation, error);
}

static bool compile(const KernelCompilation *compilation, GError **error)
{
    return rtc_compile(&rtc_nvidia, compilation, error);
}

const Backend backend_cuda = {
    .name = "cuda",
    .language = "CUDA",
    .extensions = {".cu"},
    .kind = &device_kind_cuda,
    .has_grid = true,
    .has_symbols = true,
    .compilers = {"nvrtc", "nvcc"},
    .add_levels = add_levels,
    .list = list,
    .compiler_version = compiler_version,
    .compile = compile,
    .open = open_device,
    .has_clusters = true,
    .encode_tensor_map = encode_tensor_map,
    .sense = nvml_sense,
    .read_energy = nvml_read_energy,
    GPU_BACKEND_FUNCTIONS,
};
