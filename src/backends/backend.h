/* One way to compile and launch kernels. Its functions run only in helper processes, never in an
 * engine, and it loads its vendor's libraries at run time. */
#pragma once

#include "device/device.h"
#include "worker/protocol.h"

typedef struct {
    const char *source, *out;
    const char *name;           /* of the kernel */
    const char *arch;           /* sm_90, gfx90a; NULL for that of the device */
    const char *block, *grid;   /* of a likely launch, such as "16x8x1"; or NULL */
    int device;                 /* its ordinal */
    const char *const *options; /* defines, -I folders, then the user's own */
} KernelCompilation;

/* A compiler prints `kbench-metric NAME=NUMBER` lines, which become metrics of the build. */
#define BACKEND_METRIC "kbench-metric "

/* For `compile`: prints all `size` bytes of a log, printably. A NUL ends a line, not the log. */
void backend_print_log(const char *log, size_t size);

/* What is known of the device over a sample. NAN is unknown. */
typedef struct {
    double clock_mhz, celsius;
    double joules; /* a counter */
    bool throttled;
} Sensors;

/* A buffer is whatever `allocate` returns, and a module whatever `load` does. */
typedef struct {
    const char *name; /* its kind of device */

    /* Adds its visible devices in order of ordinal, with model, identity, driver, is_cpu and
     * limits. The error says why there are none. */
    bool (*list)(GArray *devices, GError **error);

    /* These two are NULL where the system's compiler does the work. They need no device, given an
     * `arch`. `compile` prints its log and its metrics, and may write files beside `out`. */
    char *(*compiler_version)(int device, GError **error);
    bool (*compile)(const KernelCompilation *compilation, GError **error);
    /* Optional. Loads what compilations like this one share, in a process that then forks for each.
     */
    void (*warm_compiler)(const KernelCompilation *compilation);

    /* Gets the ordinal's device ready, and describes it. */
    bool (*open)(int ordinal, Device *device, GError **error);
    /* False after an error that spoils all later calls. */
    bool (*is_usable)(void);

    void *(*allocate)(size_t bytes, GError **error);
    void (*release)(void *buffer, size_t bytes);
    bool (*write)(void *buffer, const void *from, size_t bytes, GError **error);
    bool (*read)(void *buffer, void *to, size_t bytes, GError **error);
    /* NULL if it has no __constant__ arrays. */
    bool (*write_symbol)(void *module, const char *name, const void *from, size_t bytes,
                         GError **error);

    /* Refuses `args` (of LaunchArg) that do not fit the function, wherever it can tell. */
    void *(*load)(const KernelEntry *entry, const GPtrArray *args, GError **error);
    void (*unload)(void *module);

    /* Launches it `times` times, waits, and gives the time of one by the device's own clock.
     * `values` has an address for each of `args`: of a scalar's bytes, or of an array's buffer
     * (that is, a void **). Symbols are among them; only the CPU passes those on. */
    bool (*launch)(void *module, const KernelEntry *entry, const GPtrArray *args, void **values,
                   int times, double *ms, GError **error);
    /* Empties the last-level cache before the next launch, outside its timed span. */
    bool (*flush_cache)(GError **error);
    /* Optional. False if there is no telling. */
    bool (*sense)(Sensors *sensors);
} Backend;

/* NULL-terminated. */
extern const Backend *const backends[];
const Backend *backend_find(const char *name);
