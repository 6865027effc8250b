#include "backends/gpu/nvml.h"

#include <math.h>

#include "backends/dynload.h"
#include "backends/gpu/gpu.h"

enum {
    SLOWDOWNS = GPU_NVML_POWER_CAP | GPU_NVML_SLOWDOWN | GPU_NVML_WARM | GPU_NVML_HOT |
                GPU_NVML_POWER_BRAKE,
};

/* A large GPU is at its power cap in any heavy kernel, so a reason to slow down is not enough. Nor
 * is a low clock, which the user may have locked. */
static const double THROTTLED_BELOW = 0.75;

typedef struct {
    NVML_CALLS(GPU_FIELD)
    NVML_OPTIONAL_CALLS(GPU_FIELD)
} Nvml;

#define NEEDED(field, parameters, name, older) GPU_SYMBOL(Nvml, field, #name, #older, false)
#define OPTIONAL(field, parameters, name, older) GPU_SYMBOL(Nvml, field, #name, #older, true)
static const LibrarySymbol symbols[] = {NVML_CALLS(NEEDED) NVML_OPTIONAL_CALLS(OPTIONAL){0}};

static Nvml nvml;
static Handle gpu;
static bool is_slice;
static double max_mhz;

static double read_gauge(int (*read)(Handle, int, unsigned *), int which)
{
    unsigned value = 0;
    return read && !read(gpu, which, &value) ? (double)value : NAN;
}

/* NVML numbers devices differently from CUDA, so this goes by the UUID. NVML does not know a MIG
 * slice by CUDA's UUID, so the bus address is the fallback. */
void nvml_open(const char *uuid, const char *bus)
{
    const char *names[] = {"libnvidia-ml.so.1", NULL};
    if (!toolkit_load(TOOLKIT_CUDA, names, symbols, &nvml, NULL) || nvml.init())
        return;
    is_slice = nvml.by_uuid(uuid, &gpu) != 0;
    if (is_slice && (!bus || !nvml.by_bus || nvml.by_bus(bus, &gpu)))
        gpu = NULL;
    max_mhz = gpu ? read_gauge(nvml.max_clock, GPU_NVML_SM_CLOCK) : NAN;
}

bool nvml_sense(Sensors *sensors)
{
    if (!gpu)
        return false;
    unsigned long long reasons = 0;
    sensors->clock_mhz = read_gauge(nvml.clock, GPU_NVML_SM_CLOCK);
    sensors->celsius = read_gauge(nvml.temperature, GPU_NVML_DIE);
    sensors->throttled = sensors->clock_mhz < THROTTLED_BELOW * max_mhz && nvml.reasons &&
                         !nvml.reasons(gpu, &reasons) && reasons & SLOWDOWNS;
    return true;
}

/* The counter of a MIG slice would be that of the whole GPU, with other people's work in it. */
EnergyReading nvml_read_energy(void)
{
    NvmlField energy = {.field = GPU_NVML_ENERGY};
    if (!gpu || is_slice || !nvml.fields || nvml.fields(gpu, 1, &energy) || energy.status)
        return (EnergyReading){NAN, NAN};
    return (EnergyReading){(double)energy.value / 1e3, (double)energy.microseconds / 1e3};
}
