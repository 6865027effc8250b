#include "machine.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_GPUS = 8, GUARD = 1 << 20, ALIGNMENT = 256, MOST_REPEATS = 20 };

static int visible[MOST_GPUS], visible_count, current = -1, fault;
static int repeats;         /* the launches since the last call of another kind */
static GHashTable *buffers; /* from an address to its size */
static size_t allocated;    /* the sum of those sizes */
static sigjmp_buf escape;

static const char *setting(const char *name, const char *usual)
{
    return g_getenv(name) ? g_getenv(name) : usual;
}

int machine_gpus(void)
{
    return (int)MIN(strtol(setting("STANDIN_GPUS", "2"), NULL, 10), MOST_GPUS);
}

/* A GPU is named by its index, or by a UUID as the stand-in for nvidia-smi prints it. */
static int gpu_of_token(const char *token)
{
    const char *digits = g_str_has_prefix(token, "GPU-") ? token + 4 : token;
    long gpu = g_ascii_isdigit(*digits) ? strtol(digits, NULL, 10) : -1;
    return gpu < machine_gpus() ? (int)gpu : -1;
}

int machine_init(const char *mask)
{
    g_auto(GStrv) tokens = g_strsplit(mask ? mask : "0,1,2,3,4,5,6,7", ",", MOST_GPUS);
    visible_count = 0;
    for (char **token = tokens; *token && gpu_of_token(*token) >= 0; token++)
        visible[visible_count++] = gpu_of_token(*token);
    return visible_count ? 0 : FAULT_NO_DEVICE;
}

int machine_count(int *count)
{
    *count = visible_count;
    return visible_count ? 0 : FAULT_NO_DEVICE;
}

int machine_gpu(int ordinal)
{
    return ordinal >= 0 && ordinal < visible_count ? visible[ordinal] : -1;
}

int machine_describe(int ordinal, char *name, int size, char *uuid)
{
    if (machine_gpu(ordinal) < 0)
        return FAULT_DEVICE;
    if (name)
        g_strlcpy(name, "Stand-in GPU", size);
    if (uuid) {
        static const unsigned char bytes[] = {0,    0,    0,    0,    0xaa, 0xaa, 0xbb, 0xbb,
                                              0xcc, 0xcc, 0xdd, 0xdd, 0xdd, 0xdd, 0xdd, 0xdd};
        memcpy(uuid, bytes, sizeof bytes);
        uuid[3] = (char)machine_gpu(ordinal);
    }
    return 0;
}

int machine_bus(int ordinal, char *bus, int size)
{
    g_snprintf(bus, size, "0000:%02x:00.0", machine_gpu(ordinal));
    return machine_describe(ordinal, NULL, 0, NULL);
}

int machine_select(int ordinal)
{
    current = machine_gpu(ordinal);
    return current < 0 ? FAULT_DEVICE : 0;
}

int machine_call(const char *name, size_t number)
{
    repeats = g_str_equal(name, "launch") ? repeats + 1 : 0;
    FILE *log = fopen(setting("STANDIN_LOG", "/dev/null"), "ae");
    if (log) {
        (void)fprintf(log, "%d %d %s %zu\n", getpid(), current, name, number);
        (void)fclose(log);
    }
    return current < 0 ? FAULT_CONTEXT : fault;
}

int machine_wait(void)
{
    clock_wait();
    return machine_call("synchronize", 0);
}

int machine_callback(Callback function, void *data)
{
    int status = machine_call("callback", 0);
    if (!status)
        clock_queue_callback(function, data);
    return status;
}

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

/* A buffer ends where its guard begins, apart from the padding for alignment. */
int machine_allocate(void **buffer, size_t bytes)
{
    int status = machine_call("allocate", bytes);
    size_t memory = strtoul(setting("STANDIN_MEMORY", "0"), NULL, 10);
    if (status || !bytes || bytes > (memory ? memory : MACHINE_MEMORY) - allocated)
        return status ? status : bytes ? FAULT_MEMORY : FAULT_VALUE;
    size_t room = round_up(bytes, GUARD);
    char *start = mmap(NULL, room + GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start, room, PROT_READ | PROT_WRITE) != 0)
        return FAULT_MEMORY;
    *buffer = start + room - round_up(bytes, ALIGNMENT);
    buffers = buffers ? buffers : g_hash_table_new(NULL, NULL);
    g_hash_table_insert(buffers, *buffer, GSIZE_TO_POINTER(bytes));
    allocated += bytes;
    return 0;
}

int machine_free(void *buffer)
{
    size_t bytes = buffers ? GPOINTER_TO_SIZE(g_hash_table_lookup(buffers, buffer)) : 0;
    int status = machine_call("free", bytes);
    if (status || !bytes)
        return status ? status : FAULT_VALUE;
    size_t room = round_up(bytes, GUARD);
    g_hash_table_remove(buffers, buffer);
    allocated -= bytes;
    munmap((char *)buffer + round_up(bytes, ALIGNMENT) - room, room + GUARD);
    return 0;
}

int machine_copy(void *to, const void *from, size_t bytes)
{
    int status = machine_call("copy", bytes);
    clock_wait();
    if (!status)
        memcpy(to, from, bytes);
    return status;
}

/* Setting a buffer takes a second on the scripted clock, so any timing that includes it stands
 * out. */
int machine_set(void *buffer, int byte, size_t bytes)
{
    int status = machine_call("set", bytes);
    if (!status) {
        memset(buffer, byte, bytes);
        clock_queue_work(1000);
    }
    return status;
}

int machine_load(Module **module, const char *image)
{
    int status = machine_call("load", 0);
    if (status)
        return status;
    while (strncmp(image, MACHINE_MARK, strlen(MACHINE_MARK)) != 0)
        image++;
    const char *name = image + strlen(MACHINE_MARK), *rest = name + strlen(name) + 1;
    size_t size;
    memcpy(&size, rest, sizeof size);
    int fd = memfd_create("kernel", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    bool written = write(fd, rest + sizeof size, size) == (ssize_t)size;
    void *library = written ? dlopen(path, RTLD_NOW) : NULL;
    if (!library) {
        close(fd);
        return FAULT_IMAGE;
    }
    *module = g_new(Module, 1);
    **module = (Module){library, fd, g_strdup(name), MACHINE_SHARED,
                        .functions = g_new(Module, MACHINE_FUNCTIONS)};
    for (int i = 0; i < MACHINE_FUNCTIONS; i++) {
        (*module)->functions[i] = **module;
        (*module)->functions[i].index = i;
    }
    return 0;
}

int machine_unload(Module *module)
{
    dlclose(module->library);
    close(module->fd);
    g_free(module->functions);
    g_free(module->name);
    g_free(module);
    return machine_call("unload", 0);
}

int machine_function(Module **function, Module *module, const char *name)
{
    g_auto(GStrv) names = g_strsplit(module->name, " ", -1);
    for (int i = 0; names[i]; i++) {
        *function = &module->functions[i];
        if (g_pattern_match_simple(names[i], name))
            return 0;
    }
    return FAULT_NOT_FOUND;
}

static void *find_export(const Module *function, const char *stem)
{
    g_autofree char *name = g_strdup_printf("%s_%d", stem, function->index);
    return dlsym(function->library, name);
}

int machine_symbol(void **address, size_t *bytes, const Module *module, const char *name)
{
    Dl_info info;
    ElfW(Sym) *symbol = NULL;
    *address = dlsym(module->library, name);
    if (!*address || !dladdr1(*address, &info, (void **)&symbol, RTLD_DL_SYMENT))
        return FAULT_NOT_FOUND;
    *bytes = symbol->st_size;
    return 0;
}

int machine_parameter(const Module *module, size_t index, size_t *offset, size_t *bytes)
{
    size_t (*size_of)(size_t) = find_export(module, "standin_parameter");
    size_t end = 0;
    for (size_t i = 0; i <= index; i++) {
        if (!size_of(i))
            return FAULT_VALUE;
        end = round_up(end, size_of(i)) + size_of(i);
    }
    if (offset)
        *offset = end - size_of(index);
    if (bytes)
        *bytes = size_of(index);
    return 0;
}

static void on_fault(int number)
{
    fault = number == SIGSEGV ? FAULT_ADDRESS : FAULT_LAUNCH;
    siglongjmp(escape, 1);
}

static double latest_ms;

static void pass_time(double ms, void **values)
{
    double unit = g_ascii_strtod(setting("STANDIN_UNIT_MS", "0"), NULL);
    latest_ms = unit > 0 ? unit * *(int *)values[0] : ms;
    clock_queue_kernel(latest_ms);
}

int machine_launch(Module *module, const unsigned shape[6], unsigned shared, void **values)
{
    static double function_ms[MACHINE_FUNCTIONS];
    /* A second of the clock may hold a million launches, so a long row of them only takes time. */
    if (repeats >= MOST_REPEATS && !fault) {
        clock_queue_kernel(function_ms[module->index]);
        return 0;
    }
    int status = machine_call("launch", shared);
    if (status)
        return status;
    size_t threads = (size_t)shape[3] * shape[4] * shape[5];
    if (!threads || threads > MACHINE_THREADS || shared > module->shared_limit || !shape[0] ||
        !shape[1] || !shape[2])
        return FAULT_VALUE;
    if (!module->was_launched && g_getenv("STANDIN_FIRST_MS"))
        clock_queue_work(g_ascii_strtod(g_getenv("STANDIN_FIRST_MS"), NULL));
    module->was_launched = true;
    if (g_getenv("STANDIN_UNIT_MS") && threads * shape[0] > MACHINE_THREADS) {
        pass_time(0, values);
        return 0;
    }
    double (*run)(const unsigned *, unsigned, void **) = find_export(module, "standin_run");
    struct sigaction ours = {.sa_handler = on_fault}, segv, ill;
    sigaction(SIGSEGV, &ours, &segv);
    sigaction(SIGILL, &ours, &ill);
    if (!sigsetjmp(escape, 1))
        pass_time(run(shape, shared, values), values);
    function_ms[module->index] = latest_ms;
    sigaction(SIGSEGV, &segv, NULL);
    sigaction(SIGILL, &ill, NULL);
    return 0;
}

int machine_event(double **event)
{
    *event = g_new(double, 1);
    **event = NAN;
    return machine_call("event", 0);
}

int machine_record(double *event)
{
    int status = machine_call("record", 0);
    if (!status)
        clock_queue_event(event);
    return status;
}

int machine_elapsed(float *ms, const double *start, const double *end)
{
    /* Events count nanoseconds, which also hides the rounding of the sums. */
    *ms = (float)(round((*end - *start) * 1e6) / 1e6);
    return isnan(*ms) ? FAULT_HANDLE : machine_call("elapsed", 0);
}

int machine_look_up(const int (*pairs)[2], size_t count, unsigned attribute, int *value)
{
    for (size_t i = 0; i < count; i++) {
        if (pairs[i][0] == (int)attribute) {
            *value = pairs[i][1];
            return 0;
        }
    }
    return FAULT_VALUE;
}
