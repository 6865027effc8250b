/* Loads OpenCL, and finds its devices. */
#include "backends/dynload.h"
#include "backends/opencl/opencl.h"
#include "base/error.h"
#include "base/text.h"

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 256 };

const DeviceKind device_kind_opencl = {.name = "opencl"};
OpenclApi cl;

#define SYMBOL(result, member, ...) {.name = "cl" #member, .offset = offsetof(OpenclApi, member)},
#define ERROR_NAME(name, value) {(value), "CL_" #name},

bool opencl_check(int code, const char *doing, GError **error)
{
    static const struct {
        int code;
        const char *name;
    } errors[] = {OPENCL_ERRORS(ERROR_NAME)};
    for (size_t i = 0; code && i < G_N_ELEMENTS(errors); i++) {
        if (errors[i].code == code)
            return fail_work(error, "cannot %s: %s", doing, errors[i].name);
    }
    return !code || fail_work(error, "cannot %s: OpenCL error %d", doing, code);
}

/* Fills `ids` with the devices of all platforms, and returns their number. */
static int find_devices(ClDevice ids[MAX_DEVICES], GError **error)
{
    static const char *const files[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};
    static const LibrarySymbol symbols[] = {OPENCL_FUNCTIONS(SYMBOL){0}};
    if (!library_load(files, symbols, &cl, error))
        return 0;
    ClPlatform platforms[MAX_PLATFORMS];
    uint32_t platform_count = 0, total = 0;
    if (cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) || !platform_count)
        return fail_work(error, "no OpenCL driver is installed (PoCL is one for the CPU)");
    for (uint32_t i = 0; i < MIN(platform_count, MAX_PLATFORMS); i++) {
        uint32_t count = 0, room = MAX_DEVICES - total;
        if (!cl.GetDeviceIDs(platforms[i], OPENCL_DEVICE_TYPE_ALL, room, ids + total, &count))
            total += MIN(count, room);
    }
    return total ? (int)total : fail_work(error, "no OpenCL platform has a device");
}

/* Returns zero if the device does not report it. */
static int64_t number_of(ClDevice id, uint32_t what)
{
    union {
        uint64_t wide;
        uint32_t narrow;
    } value = {0};
    size_t size = 0;
    if (cl.GetDeviceInfo(id, what, sizeof value, &value, &size))
        return 0;
    return size == sizeof value.narrow ? value.narrow : (int64_t)value.wide;
}

static const char *text_of(ClDevice id, uint32_t what)
{
    char text[1024] = "";
    cl.GetDeviceInfo(id, what, sizeof text - 1, text, NULL);
    return text_intern(g_strstrip(text));
}

/* A UUID is spelled as CUDA spells it, so that both back ends take the same lock for one GPU. */
static const char *identity_of(ClDevice id, int ordinal)
{
    uint8_t uuid[16];
    g_autoptr(GString) text = g_string_new("GPU");
    if (cl.GetDeviceInfo(id, OPENCL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL)) {
        g_string_printf(text, "opencl-%d", ordinal);
        return text_intern(text->str);
    }
    for (size_t i = 0; i < sizeof uuid; i++)
        g_string_append_printf(text, "%s%02x", i <= 10 && i != 2 && i % 2 == 0 ? "-" : "", uuid[i]);
    return text_intern(text->str);
}

static Device describe(ClDevice id, int ordinal)
{
    g_autofree char *name = g_strdup_printf("%s:%d", device_kind_opencl.name, ordinal);
    int64_t warp = number_of(id, OPENCL_DEVICE_WARP_SIZE_NV);
    return (Device){
        .name = text_intern(name),
        .model = text_of(id, OPENCL_DEVICE_NAME),
        .identity = identity_of(id, ordinal),
        .driver = text_of(id, OPENCL_DRIVER_VERSION),
        .kind = &device_kind_opencl,
        .is_cpu = (number_of(id, OPENCL_DEVICE_TYPE) & OPENCL_DEVICE_TYPE_CPU) != 0,
        .ordinal = ordinal,
        .limits =
            {
                .max_threads = number_of(id, OPENCL_DEVICE_MAX_WORK_GROUP_SIZE),
                .max_shared = number_of(id, OPENCL_DEVICE_LOCAL_MEM_SIZE),
                .warp = warp ? warp : number_of(id, OPENCL_DEVICE_WAVEFRONT_WIDTH_AMD),
                .cores = number_of(id, OPENCL_DEVICE_MAX_COMPUTE_UNITS),
                .l2 = number_of(id, OPENCL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
            },
    };
}

bool opencl_list(GArray *devices, GError **error)
{
    ClDevice ids[MAX_DEVICES] = {0};
    int count = find_devices(ids, error);
    for (int i = 0; i < count; i++) {
        Device device = describe(ids[i], i);
        g_array_append_val(devices, device);
    }
    return count > 0;
}

static ClDevice find_device(int ordinal, GError **error)
{
    ClDevice ids[MAX_DEVICES] = {0};
    int count = find_devices(ids, error);
    if (ordinal >= 0 && ordinal < count)
        return ids[ordinal];
    if (count)
        fail_work(error, "there is no device opencl:%d", ordinal);
    return NULL;
}

bool opencl_connect(int ordinal, OpenclDevice *device, GError **error)
{
    if (!(device->id = find_device(ordinal, error)))
        return false;
    int code = 0;
    device->device = describe(device->id, ordinal);
    device->context = cl.CreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    return opencl_check(code, "open the device", error);
}

char *opencl_compiler_version(const KernelCompilation *compilation, GError **error)
{
    int ordinal = compilation->device;
    ClDevice id = find_device(ordinal, error);
    return id ? g_strjoin(", ", text_of(id, OPENCL_DEVICE_NAME), text_of(id, OPENCL_DEVICE_VERSION),
                          text_of(id, OPENCL_DRIVER_VERSION), NULL)
              : NULL;
}
