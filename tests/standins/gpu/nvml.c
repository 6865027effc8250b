/* libnvidia-ml.so.1. Not every toolkit has nvml.h, so this has plain types. A handle is the address
 * of a GPU's number. */
#include <stdlib.h>
#include <string.h>

#include "machine.h"

enum { NOT_FOUND = 6, CLOCK_SM = 1, REASON_THERMAL = 0x40, CELSIUS = 55 };

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const int **gpu)
{
    static const int numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    char *rest = NULL;
    long number = strncmp(uuid, "GPU-", 4) == 0 ? strtol(uuid + 4, &rest, 16) : -1;
    if (number < 0 || number >= machine_gpus() || strcmp(rest, "-aaaa-bbbb-cccc-dddddddddddd") != 0)
        return NOT_FOUND;
    *gpu = &numbers[number];
    return 0;
}

int nvmlDeviceGetClockInfo(const int *gpu, int clock, unsigned *mhz)
{
    *mhz = clock != CLOCK_SM ? 1 : machine_meters(*gpu).throttled ? MACHINE_MHZ / 2 : MACHINE_MHZ;
    return 0;
}

int nvmlDeviceGetTemperature(const int *gpu, int sensor, unsigned *celsius)
{
    *celsius = CELSIUS + *gpu;
    return sensor == 0 ? 0 : NOT_FOUND;
}

int nvmlDeviceGetCurrentClocksEventReasons(const int *gpu, unsigned long long *reasons)
{
    *reasons = machine_meters(*gpu).throttled ? REASON_THERMAL : 0;
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const int *gpu, unsigned long long *reasons)
{
    return nvmlDeviceGetCurrentClocksEventReasons(gpu, reasons);
}

int nvmlDeviceGetTotalEnergyConsumption(const int *gpu, unsigned long long *millijoules)
{
    *millijoules = (unsigned long long)(machine_meters(*gpu).ms * MACHINE_WATTS);
    return 0;
}
