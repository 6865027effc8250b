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
#endif

static const nvmlReturn_t NOT_FOUND = 6;
enum { CLOCK_SM = 1, REASON_THERMAL = 0x40, CELSIUS = 55 };

nvmlReturn_t nvmlInit_v2(void)
{
    return 0;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *gpu)
{
    static int numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    char *rest = NULL;
    long number = strncmp(uuid, "GPU-", 4) == 0 ? strtol(uuid + 4, &rest, 16) : -1;
    if (number < 0 || number >= machine_gpus() || strcmp(rest, "-aaaa-bbbb-cccc-dddddddddddd") != 0)
        return NOT_FOUND;
    *gpu = (nvmlDevice_t)&numbers[number];
    return 0;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t gpu, nvmlClockType_t clock, unsigned *mhz)
{
    *mhz = (int)clock != CLOCK_SM                  ? 1
           : machine_meters(*(int *)gpu).throttled ? MACHINE_MHZ / 2
                                                   : MACHINE_MHZ;
    return 0;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t gpu, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius)
{
    *celsius = CELSIUS + *(int *)gpu;
    return sensor == 0 ? 0 : NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t gpu, unsigned long long *reasons)
{
    *reasons = machine_meters(*(int *)gpu).throttled ? REASON_THERMAL : 0;
    return 0;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t gpu, unsigned long long *millijoules)
{
    *millijoules = (unsigned long long)(machine_meters(*(int *)gpu).ms * MACHINE_WATTS);
    return 0;
}
