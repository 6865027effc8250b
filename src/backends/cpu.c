/* The CPU back end, which calls a function of a shared object on the host. */
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define NEVER_HAD_THREADS __libc_single_threaded
#else
#define NEVER_HAD_THREADS false
#endif

#include "backends/backend.h"
#include "base/error.h"
#include "base/file.h"

enum { CACHE_LINE = 64, GUARD_BYTES = 1 << 20, DEFAULT_CACHE_BYTES = 32 << 20 };

typedef struct {
    void *library;
    void (*entry)(void **values);
} Module;

static struct {
    bool is_open, is_pinned;
    cpu_set_t usable, chosen;
} cores;

/* New threads inherit the affinity, and OpenMP counts the cores as it loads. So a kernel is loaded
 * and first called with all cores, and is pinned to one only if that started no thread. */
static void set_pinned(bool pinned)
{
    if (cores.is_open && cores.is_pinned != pinned &&
        sched_setaffinity(0, sizeof(cpu_set_t), pinned ? &cores.chosen : &cores.usable) == 0)
        cores.is_pinned = pinned;
}

static Device describe(void)
{
    Device device = device_cpu();
    device.limits = device_cpu_limits();
    return device;
}

static bool list(GArray *devices, GError **error G_GNUC_UNUSED)
{
    Device device = describe();
    g_array_append_val(devices, device);
    return true;
}

/* It always chooses the same core, since a machine's cores may differ in speed. */
static bool open_cpu(int ordinal G_GNUC_UNUSED, Device *device, GError **error G_GNUC_UNUSED)
{
    *device = describe();
    cores.is_open = sched_getaffinity(0, sizeof cores.usable, &cores.usable) == 0;
    for (int core = 0; core < CPU_SETSIZE && !CPU_COUNT(&cores.chosen); core++) {
        if (CPU_ISSET(core, &cores.usable))
            CPU_SET(core, &cores.chosen);
    }
    return true;
}

static bool is_usable(void)
{
    return true;
}

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static size_t whole_pages(size_t bytes)
{
    return round_up(bytes, sysconf(_SC_PAGESIZE));
}

/* A buffer starts on a cache line, and ends as near to an inaccessible guard region as that allows.
 * Another guard region lies before its first page. */
static void *allocate(size_t bytes, GError **error)
{
    size_t pages = whole_pages(bytes), total = GUARD_BYTES + pages + GUARD_BYTES;
    char *start = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + GUARD_BYTES, pages, PROT_READ | PROT_WRITE) != 0) {
        fail_work(error, "cannot allocate %zu bytes: %s", bytes, g_strerror(errno));
        if (start != MAP_FAILED)
            munmap(start, total);
        return NULL;
    }
    return start + GUARD_BYTES + pages - round_up(bytes, CACHE_LINE);
}

static void release(void *buffer, size_t bytes)
{
    size_t pages = whole_pages(bytes);
    munmap((char *)buffer + round_up(bytes, CACHE_LINE) - pages - GUARD_BYTES,
           GUARD_BYTES + pages + GUARD_BYTES);
}

static void *view(void *buffer, size_t offset, size_t bytes G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED)
{
    return (char *)buffer + offset;
}

static bool write_buffer(void *buffer, size_t offset, const void *from, size_t bytes,
                         GError **error G_GNUC_UNUSED)
{
    memcpy((char *)buffer + offset, from, bytes);
    return true;
}

static bool read_buffer(void *buffer, size_t offset, void *to, size_t bytes,
                        GError **error G_GNUC_UNUSED)
{
    memcpy(to, (char *)buffer + offset, bytes);
    return true;
}

/* The C compiler has already checked the arguments' types. */
static void *load(const KernelEntry *entry, const GPtrArray *args G_GNUC_UNUSED, GError **error)
{
    set_pinned(false);
    Module module = {.library = dlopen(entry->binary, RTLD_NOW | RTLD_LOCAL)};
    if (module.library)
        module.entry = (void (*)(void **))dlsym(module.library, "kbench_entry");
    if (module.entry)
        return g_memdup2(&module, sizeof module);
    const char *why = dlerror();
    if (g_str_has_prefix(why, entry->binary))
        why += strlen(entry->binary) + strlen(": ");
    fail_work(error, "cannot load %s: %s", entry->name, why);
    if (module.library)
        dlclose(module.library);
    return NULL;
}

/* Once there has been a thread, the library stays loaded: a thread pool may still be running its
 * code, or that of a library that would be unloaded with it. */
static void unload(void *self)
{
    g_autofree Module *module = self;
    if (NEVER_HAD_THREADS)
        dlclose(module->library);
}

static bool launch(void *self, const KernelEntry *entry G_GNUC_UNUSED,
                   const GPtrArray *args G_GNUC_UNUSED, void **values, int times, double *ms,
                   GError **error G_GNUC_UNUSED)
{
    static struct {
        const void *module, *values;
    } latest;
    const Module *module = self;
    if (latest.module != module || latest.values != (void *)values)
        set_pinned(false);
    latest.module = module;
    latest.values = (void *)values;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < times; i++)
        module->entry(values);
    clock_gettime(CLOCK_MONOTONIC, &end);
    *ms =
        ((double)(end.tv_sec - start.tv_sec) * 1e3 + (double)(end.tv_nsec - start.tv_nsec) / 1e6) /
        times;
    set_pinned(NEVER_HAD_THREADS);
    return true;
}

/* Writes to twice as much memory as the largest cache holds. */
static bool flush_cache(GError **error)
{
    static volatile char *flush_buffer;
    static size_t bytes;
    if (!flush_buffer) {
        double largest = MAX(device_cpu_cache_bytes(2), device_cpu_cache_bytes(3));
        bytes = 2 * (size_t)(largest > 0 ? largest : DEFAULT_CACHE_BYTES);
        if (!(flush_buffer = allocate(bytes, error)))
            return false;
    }
    for (size_t i = 0; i < bytes; i += CACHE_LINE)
        flush_buffer[i]++;
    return true;
}

const Backend backend_cpu = {
    .name = "cpu",
    .language = "C or C++",
    .extensions = {".c", ".cpp", ".cc", ".cxx"},
    .kind = &device_kind_cpu,
    .has_addresses = true,
    .list = list,
    .open = open_cpu,
    .is_usable = is_usable,
    .allocate = allocate,
    .release = release,
    .is_host = true,
    .has_guard_pages = true,
    .view = view,
    .write = write_buffer,
    .read = read_buffer,
    .load = load,
    .unload = unload,
    .launch = launch,
    .flush_cache = flush_cache,
};
