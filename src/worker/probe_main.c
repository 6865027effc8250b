/* The child process of device/probe.h, which loads a driver and prints its devices. */
#include <stdio.h>

#include "backends/backend.h"
#include "base/error.h"
#include "worker/subprocess.h"

int probe_serve(char **args)
{
    const Backend *backend = backend_find(args[0]);
    g_autoptr(GArray) devices = g_array_new(false, true, sizeof(Device));
    g_autoptr(GError) error = NULL;
    if (!backend || !backend->list || !backend->list(devices, &error)) {
        fprintf(stderr, "%s\n", error ? error->message : "there is no such back end");
        return EXIT_WORK;
    }
    for (guint i = 0; i < devices->len; i++)
        probe_print_device(&g_array_index(devices, Device, i));
    return EXIT_DONE;
}
