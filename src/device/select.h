/* Chooses the devices that a run measures on. */
#pragma once

#include "device/device.h"

/* All may be zero. */
typedef struct {
    const char *kind;         /* NULL for GPUs if the machine has any, and else the CPU */
    const char *target;       /* --target-accelerator: the model, where no tool names it */
    int count;                /* --num-gpu */
    const char *const *names; /* --device: each an index or a name such as cuda:1; or `all` */
    bool asks_driver;         /* for a kernel: what its back end finds, all of one model */
} DeviceRequest;

/* Of Device. Only those that the user's variable of visible devices lets through are chosen. */
GArray *device_choose(const DeviceRequest *request, GError **error);

/* Adds all that a back end finds to `listed`, each with its kind and token. */
bool device_ask_driver(const char *kind, GArray *listed, GError **error);

/* Adds NAME=VALUE to `env`, so that a child sees these devices and no others. */
void device_confine(GPtrArray *env, const Device *const *devices, int count);
