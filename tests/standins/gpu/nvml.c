/* The stand-in for libnvidia-ml.so.1. A handle is the address of a GPU's number. */
#include <stdlib.h>
#include <string.h>

#include "machine.h"

/* Not every toolkit has the header. */
#if __has_include(<nvml.h>)
#include <nvml.h>
#else
typedef unsigned nvmlReturn_t, nvmlClockType_t, nvmlTemperatureSensors_t;
typedef void *nvmlDevice_t;
typedef struct {
    unsigned fieldId, scopeId;
    long long timestamp, latencyUsec;
    unsigned valueType, nvmlReturn;
    union {
        unsigned long long ullVal;
    } value;
} nvmlFieldValue_t;
#endif

static const nvmlReturn_t NOT_FOUND = 6;
enum {
    CLOCK_SM = 1,
    REASON_POWER_CAP = 0x4,
    REASON_THERMAL = 0x40,
    FIELD_ENERGY = 83,
    CELSIUS = 55
};
static int numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};

nvmlReturn_t nvmlInit_v2(void)
{
    return 0;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *gpu)
{
    if (getenv("STANDIN_MIG"))
        return NOT_FOUND;
    char *rest = NULL;
    long number = strncmp(uuid, "GPU-", 4) == 0 ? strtol(uuid + 4, &rest, 16) : -1;
    if (number < 0 || number >= machine_gpus() || strcmp(rest, "-aaaa-bbbb-cccc-dddddddddddd") != 0)
        return NOT_FOUND;
    *gpu = (nvmlDevice_t)&numbers[number];
    return 0;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *bus, nvmlDevice_t *gpu)
{
    *gpu = (nvmlDevice_t)&numbers[strtol(bus + strlen("0000:"), NULL, 16)];
    return 0;
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t gpu, nvmlClockType_t clock, unsigned *mhz)
{
    *mhz = (int)clock == CLOCK_SM ? MACHINE_MHZ : 1;
    return gpu ? 0 : NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t gpu, nvmlClockType_t clock, unsigned *mhz)
{
    machine_call("sense", 0);
    *mhz = (int)clock == CLOCK_SM ? (unsigned)(MACHINE_MHZ * clock_meters().speed) : 1;
    return gpu ? 0 : NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t gpu, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius)
{
    *celsius = CELSIUS + *(int *)gpu;
    return sensor == 0 ? 0 : NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t gpu, unsigned long long *reasons)
{
    Meters meters = clock_meters();
    *reasons = meters.is_hot ? REASON_THERMAL : meters.speed < 1 ? REASON_POWER_CAP : 0;
    return gpu ? 0 : NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t gpu, int count, nvmlFieldValue_t *values)
{
    double ms;
    values->value.ullVal = (unsigned long long)(clock_read_energy(&ms) * 1e3);
    values->timestamp = (long long)(ms * 1e3);
    values->nvmlReturn = values->fieldId == FIELD_ENERGY ? 0 : NOT_FOUND;
    return gpu && count == 1 ? 0 : NOT_FOUND;
}
