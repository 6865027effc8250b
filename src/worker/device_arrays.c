#include "worker/device_arrays.h"

#include <float.h>
#include <string.h>

#include "base/child.h"
#include "base/file.h"
#include "base/spawn.h"
#include "base/words.h"
#include "worker/dtype.h"
#include "worker/protocol.h"
#include "worker/subprocess.h"

#define KERNEL_NAME "kbench_arrays"
extern const char device_arrays_source[];

enum { THREADS = 256, PIECES = 4, PIECE_BYTES = 16, GROUP_BYTES = THREADS * PIECES * PIECE_BYTES };
/* A smaller array crosses the bus too quickly to repay the kernel's compilation. */
enum { LEAST_BYTES = 4 << 20 };

/* The next two are as in device_arrays.cl. */
typedef enum { JOB_COPY, JOB_FILL, JOB_COMPARE_BITS, JOB_COMPARE_VALUES } Job;

typedef struct {
    uint32_t suspects, not_finite;
    float max_error;
} Totals;

/* A buffer that the job does not use may be NULL. */
typedef struct {
    int32_t job;
    uint64_t bytes;
    void *array, *other;
    uint64_t pattern;
    void *atols;
    float rtol;
    int32_t size, fraction, least_exponent;
    float largest;
    void *totals;
} Call;

static const struct {
    size_t offset;
    Dtype type;
    bool is_array;
} parameters[] = {
    {offsetof(Call, job), DTYPE_I32, false},
    {offsetof(Call, bytes), DTYPE_U64, false},
    {offsetof(Call, array), DTYPE_U8, true},
    {offsetof(Call, other), DTYPE_U8, true},
    {offsetof(Call, pattern), DTYPE_U64, false},
    {offsetof(Call, atols), DTYPE_F32, true},
    {offsetof(Call, rtol), DTYPE_F32, false},
    {offsetof(Call, size), DTYPE_I32, false},
    {offsetof(Call, fraction), DTYPE_I32, false},
    {offsetof(Call, least_exponent), DTYPE_I32, false},
    {offsetof(Call, largest), DTYPE_F32, false},
    {offsetof(Call, totals), DTYPE_U32, true},
};

static struct {
    const Backend *backend;
    int ordinal;
    bool was_tried, is_ready;
    GPtrArray *args; /* of LaunchArg */
    void *module, *totals;
} device;

void device_arrays_choose(const Backend *backend, int ordinal)
{
    device.backend = backend;
    device.ordinal = ordinal;
}

/* The grid is never small, so PoCL needs only one variant of the kernel. */
static KernelEntry entry_for(uint64_t bytes)
{
    int64_t groups = (int64_t)((MAX(bytes, LEAST_BYTES) + GROUP_BYTES - 1) / GROUP_BYTES);
    return (KernelEntry){.name = (char *)KERNEL_NAME,
                         .grid = {groups, 1, 1},
                         .block = {THREADS, 1, 1},
                         .dimensions = 1};
}

static bool launch(Call call, GError **error)
{
    void *values[G_N_ELEMENTS(parameters)];
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++)
        values[i] = (char *)&call + parameters[i].offset;
    KernelEntry entry = entry_for(call.bytes);
    call.totals = device.totals;
    return device.backend->launch(device.module, &entry, device.args, values, 1, &(double){0},
                                  error);
}

static bool compile(const char *source, const char *binary)
{
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, SPAWN_SELF, COMPILER_ARGUMENT, device.backend->name, source, "-o", binary,
              "--name", KERNEL_NAME, "--device");
    words_add_printf(argv, "%d", device.ordinal);
    words_add(argv, "--block");
    words_add_printf(argv, "%dx1x1", THREADS);
    words_add(argv, "--grid");
    words_add_printf(argv, "%dx1x1", LEAST_BYTES / GROUP_BYTES);
    words_add(argv, "--");
    words_add_printf(argv, "-DTHREADS=%d", THREADS);
    words_add_printf(argv, "-DPIECES=%d", PIECES);
    words_add_printf(argv, "-DCOMPARE_BLOCK=%d", DTYPE_BLOCK);
    if (!file_write(source, device_arrays_source, strlen(device_arrays_source), NULL))
        return false;
    g_autoptr(Child) child = child_run(&(ChildRequest){.argv = words_lend(argv)});
    return child_succeeded(child);
}

static void *load(const char *folder)
{
    g_autofree char *source = g_strconcat(folder, "/arrays", device.backend->extensions[0], NULL);
    g_autofree char *binary = g_build_filename(folder, "arrays", NULL);
    KernelEntry entry = entry_for(0);
    entry.binary = binary;
    return compile(source, binary) ? device.backend->load(&entry, device.args, NULL) : NULL;
}

/* A launch on no bytes shows whether the device takes blocks of this size. */
static bool prepare(void)
{
    g_autofree char *folder = g_dir_make_tmp("kbench-XXXXXX", NULL);
    if (!folder)
        return false;
    device.args = launch_args_new();
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        LaunchArg *arg = launch_args_add(device.args);
        arg->name = g_strdup("");
        arg->type = parameters[i].type;
        arg->is_array = parameters[i].is_array;
    }
    device.module = load(folder);
    file_remove_tree(folder);
    device.totals = device.module ? device.backend->allocate(sizeof(Totals), NULL) : NULL;
    return device.totals && launch((Call){.job = JOB_FILL}, NULL);
}

/* The totals count elements in 32 bits. */
bool device_arrays_accept(const Backend *backend, const LaunchArg *arg)
{
    if (backend != device.backend || !backend->compile || launch_arg_bytes(arg) < LEAST_BYTES ||
        arg->count > UINT32_MAX)
        return false;
    if (!device.was_tried) {
        device.was_tried = true;
        backend_on_stage(STAGE_BUILD);
        device.is_ready = prepare();
        backend_on_stage(STAGE_KERNEL);
    }
    return device.is_ready;
}

bool device_arrays_copy(void *to, void *from, size_t bytes, GError **error)
{
    return launch((Call){.job = JOB_COPY, .bytes = bytes, .array = to, .other = from}, error);
}

bool device_arrays_fill(void *to, uint64_t pattern, size_t bytes, GError **error)
{
    return launch((Call){.job = JOB_FILL, .bytes = bytes, .array = to, .pattern = pattern}, error);
}

bool device_arrays_compare(const DeviceComparison *comparison, DeviceDifferences *differences,
                           GError **error)
{
    size_t size = dtype_size(comparison->type);
    FloatFormat format =
        comparison->atols ? dtype_float_format(comparison->type) : (FloatFormat){0};
    Call call = {.job = comparison->atols ? JOB_COMPARE_VALUES : JOB_COMPARE_BITS,
                 .bytes = comparison->count * size,
                 .array = comparison->got,
                 .other = comparison->want,
                 .atols = comparison->atols,
                 .rtol = comparison->rtol,
                 .size = (int32_t)size,
                 .fraction = format.fraction,
                 .least_exponent = format.least_exponent,
                 .largest = (float)MIN(format.largest, FLT_MAX)};
    Totals totals = {0};
    if (!device.backend->write(device.totals, 0, &totals, sizeof totals, error) ||
        !launch(call, error) ||
        !device.backend->read(device.totals, 0, &totals, sizeof totals, error))
        return false;
    *differences = (DeviceDifferences){totals.suspects, totals.not_finite, totals.max_error};
    return true;
}
