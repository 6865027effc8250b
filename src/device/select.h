/* Chooses the devices that a run measures on, and hides the others from its children. */
#pragma once

#include "device/device.h"

/* Every field but `known_kinds` may be zero. */
typedef struct {
    const GPtrArray *known_kinds; /* of DeviceKind, in the order in which GPUs are looked for */
    const DeviceKind *kind;       /* NULL means GPUs if the machine has any, and else the CPU */
    const char *target;           /* --target-accelerator: the model, if no tool names one */
    int count;                    /* --num-gpu */
    const char *const *names;     /* --device: each an index or a name such as cuda:1; or `all` */
    bool asks_driver; /* the driver lists the devices, and they must all be of one model */
} DeviceRequest;

/* Returns an array of Device. It chooses only among the devices that the user's visibility variable
 * lets through. */
GArray *device_choose(const DeviceRequest *request, GError **error);

/* Adds every device that the driver finds to `listed`, with its kind and its token. */
bool device_ask_driver(const DeviceKind *kind, GArray *listed, GError **error);

/* Adds NAME=VALUE entries to `env`, so that a child sees these devices and no others. */
void device_confine(GPtrArray *env, const Device *const *devices, int count);
