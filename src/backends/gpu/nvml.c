#include "backends/gpu/nvml.h"

#include <math.h>

#include "backends/dynload.h"
#include "backends/gpu/gpu.h"

enum {
    THROTTLED = GPU_NVML_POWER_CAP | GPU_NVML_SLOWDOWN | GPU_NVML_WARM | GPU_NVML_HOT |
                GPU_NVML_POWER_BRAKE,
};

typedef struct {
    NVML_CALLS(GPU_FIELD)
    NVML_OPTIONAL_CALLS(GPU_FIELD)
} Nvml;

#define NEEDED(field, parameters, name, older) GPU_SYMBOL(Nvml, field, #name, #older, false)
#define OPTIONAL(field, parameters, name, older) GPU_SYMBOL(Nvml, field, #name, #older, true)
static const LibrarySymbol symbols[] = {NVML_CALLS(NEEDED) NVML_OPTIONAL_CALLS(OPTIONAL){0}};

static Nvml nvml;
static Handle gpu;

/* NVML numbers devices differently from CUDA, so this goes by the UUID. NVML does not know a MIG
 * slice by CUDA's UUID, so the bus address is the fallback. */
void nvml_open(const char *uuid, const char *bus)
{
    const char *names[] = {"libnvidia-ml.so.1", NULL};
    if (!toolkit_load(TOOLKIT_CUDA, names, symbols, &nvml, NULL) || nvml.init())
        return;
    if (nvml.by_uuid(uuid, &gpu) && (!bus || !nvml.by_bus || nvml.by_bus(bus, &gpu)))
        gpu = NULL;
}

static double read_gauge(int (*read)(Handle, int, unsigned *), int which)
{
    unsigned value = 0;
    return read && !read(gpu, which, &value) ? (double)value : NAN;
}

bool nvml_sense(Sensors *sensors)
{
    if (!gpu)
        return false;
    unsigned long long reasons = 0, millijoules = 0;
    sensors->throttled = nvml.reasons && !nvml.reasons(gpu, &reasons) && reasons & THROTTLED;
    sensors->clock_mhz = read_gauge(nvml.clock, GPU_NVML_SM_CLOCK);
    sensors->celsius = read_gauge(nvml.temperature, GPU_NVML_DIE);
    sensors->joules =
        nvml.energy && !nvml.energy(gpu, &millijoules) ? (double)millijoules / 1e3 : NAN;
    return true;
}
