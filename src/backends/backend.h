/* A back end is one way to compile and launch kernels. The rest of kbench learns all that it knows
 * of one from its Backend, and never from its name. To add one, define a Backend in a new file, and
 * name it in the list in backend.c. */
#pragma once

#include "device/device.h"
#include "spec/kernel.h"

/* As TensorMapSpec, except that the strides are in bytes. */
typedef struct {
    int rank, swizzle;
    int64_t dims[TENSOR_MAP_MAX_RANK], box[TENSOR_MAP_MAX_RANK], strides[TENSOR_MAP_MAX_RANK];
} TensorMap;

enum { TENSOR_MAP_BYTES = 128 };

/* A KernelArg whose formulas have been evaluated for one point. Local memory has a `count`, but is
 * no array, since it has no buffer. The `count` of a struct is its size in bytes. */
typedef struct {
    char *name;
    ArgForm form;
    Dtype type;
    ArgRole role;
    bool is_array, symbol;
    int64_t count;  /* of an array; 0 until the `inputs` function has given it */
    FillKind fill;  /* a scalar has FILL_NUMBER */
    GArray *values; /* of Value: the fill's number, its list or its two parameters */
    char *text;     /* the path of FILL_FILE, or the expression of FILL_INDEX; else NULL */
    GBytes *data;   /* the elements of FILL_GIVEN and FILL_FOUND, in `type`; else NULL */
    Tolerance tolerance;
    GPtrArray *fields; /* of LaunchArg: a struct's scalars and pointers, however nested; or NULL */
    int64_t offset;    /* of a field */
    guint target;      /* the slot of the array of a pointer or a tensor map */
    TensorMap map;
} LaunchArg;

/* Returns an empty list of LaunchArg. */
GPtrArray *launch_args_new(void);
/* Adds a random scalar input with no name, for the caller to fill in. The list frees all that its
 * fields point to. */
LaunchArg *launch_args_add(GPtrArray *args);
size_t launch_arg_bytes(const LaunchArg *arg);
/* Returns the size of the parameter that takes it. */
size_t launch_arg_passed_bytes(const LaunchArg *arg);

/* A function, and the shape of its launch. Those that follow it by `next` are in the same binary,
 * and the whole chain is loaded, launched and timed as one. */
typedef struct KernelEntry {
    char *binary;              /* what the compiler made, or the source if there is no compiler */
    char *name;                /* as the spec has it */
    int64_t grid[3], block[3]; /* the grid is in blocks; a dimension that is not used is 1 */
    int dimensions;
    int64_t shared;
    Point *params;      /* a Python function's keywords, or a reference's `params`; else NULL */
    int64_t cluster[3]; /* in blocks; all 0 if there is none */
    bool cooperative;
    GArray *slots; /* of guint: which arguments it gets; NULL for all but the symbols */
    struct KernelEntry *next;
    /* Of LaunchArg, in the first of a chain: those that follow the problem's. It may be NULL. */
    GPtrArray *private_args;
    Point *index_params; /* for their expressions of FILL_INDEX; or NULL */
} KernelEntry;

/* Lists those of `items`, which has one for each of `args`, that the function gets, in order. */
GPtrArray *kernel_entry_pick(const KernelEntry *entry, const GPtrArray *args, void *const *items);

/* What a back end's own compiler is asked to build. */
typedef struct {
    const char *source, *out;
    const char *const *names;   /* of the kernels; there is at least one */
    const char *compiler;       /* one of the back end's `compilers`; NULL for the first */
    const char *arch;           /* sm_90, gfx90a; NULL for that of the device */
    const char *block, *grid;   /* of a likely launch, such as "16x8x1"; or NULL */
    int device;                 /* its ordinal */
    const char *const *options; /* defines, -I folders, then the user's own */
} KernelCompilation;

/* What the device's sensors read. NAN means unknown. */
typedef struct {
    double clock_mhz, celsius;
    bool throttled;
} Sensors;

/* A counter that grows in steps, and the time at which it was read. NAN means unknown. */
typedef struct {
    double joules, ms;
} EnergyReading;

/* The script that a worker starts to call the functions of an interpreted language. */
typedef struct {
    /* The interpreter is the words of this environment variable, or else this program. */
    const char *variable, *program;
    /* Its files are written into this folder of the cache, and `main` is the one to start. */
    const char *folder, *main;
    const char *const *files; /* each file's name and then its text; it ends with NULL */
} WorkerScript;

typedef struct Backend {
    const char *name;     /* the value of `backend` in a spec */
    const char *language; /* as messages name it: "CUDA" */
    /* The endings of its sources. One with none only names a kind of device for programs. */
    const char *extensions[5];
    /* NULL if its kernels may use any device, which is then chosen as it is for a program. */
    const DeviceKind *kind;

    /* These say what a spec's `kernel` section must and must not have. */
    bool has_grid;      /* it needs `grid` and `block`, and takes `shared` */
    bool has_symbols;   /* it takes `symbols`, which `write_symbol` fills */
    bool makes_inputs;  /* it needs no `args`, and the point's parameters are its keywords */
    bool has_local;     /* it takes `role: local` */
    bool has_addresses; /* a buffer is an address, so a struct may hold it */
    bool has_clusters, has_cooperative;
    const char *compilers[3]; /* the values of `compiler`, with the usual one first */

    /* If this is set, nothing is compiled, and a reference is a function in the same language. */
    const WorkerScript *script;

    /* The engine uses the next three to make a compile command. All are optional. */
    /* Spells --optimization-level and --debug-level for the compiler. Either may be NULL. */
    void (*add_levels)(GPtrArray *words, const char *optimization, const char *debug);
    bool wants_launch_shape; /* `compile` is told the block and the grid of a likely launch */
    /* Tells whether a compiler of this version can be started once and forked for each build. */
    bool (*can_fork_compiler)(const char *version);

    /* The remaining functions may load a vendor's libraries, so only child processes call them. */

    /* Adds the visible devices in order of ordinal, with model, identity, driver, is_cpu and
     * limits. The error says why there are none. */
    bool (*list)(GArray *devices, GError **error);

    /* These two are NULL if the host's C compiler builds the kernels. Given an `arch`, they need no
     * device. `compile` prints its log and its metrics, and may write files beside `out`. */
    char *(*compiler_version)(const KernelCompilation *compilation, GError **error);
    bool (*compile)(const KernelCompilation *compilation, GError **error);
    /* Loads what compilations like this one share, before the first fork. It goes with
     * `can_fork_compiler`. */
    void (*warm_compiler)(const KernelCompilation *compilation);
    /* Where equal code gives unequal binaries, returns a digest of the code alone, or else NULL. */
    char *(*digest_code)(const char *binary);

    /* Makes the device of that ordinal ready, and describes it. */
    bool (*open)(int ordinal, Device *device, GError **error);
    /* Returns false after an error that makes all later calls fail. */
    bool (*is_usable)(void);

    /* A buffer is whatever `allocate` returns. */
    void *(*allocate)(size_t bytes, GError **error);
    void (*release)(void *buffer, size_t bytes);
    bool is_host; /* a buffer is an address that the worker can read and write by itself */
    /* An access before the page on which a buffer starts, or past its last cache line, faults. */
    bool has_guard_pages;
    /* Returns a buffer that is a part of `buffer`; `offset` is a multiple of 64, and of 4096 unless
     * there are guard pages. Arrays have margins only if this is set. */
    void *(*view)(void *buffer, size_t offset, size_t bytes, GError **error);
    void (*release_view)(void *view); /* optional */
    bool (*write)(void *buffer, size_t offset, const void *from, size_t bytes, GError **error);
    bool (*read)(void *buffer, size_t offset, void *to, size_t bytes, GError **error);
    bool (*write_symbol)(void *module, const char *name, const void *from, size_t bytes,
                         GError **error);
    /* This is optional. It writes TENSOR_MAP_BYTES to `encoded`, which is aligned to as many. */
    bool (*encode_tensor_map)(void *encoded, const TensorMap *map, Dtype type, void *buffer,
                              GError **error);

    /* Returns a module. Where it can tell, it refuses `args` (of LaunchArg) that do not fit. */
    void *(*load)(const KernelEntry *entry, const GPtrArray *args, GError **error);
    void (*unload)(void *module);

    /* Launches the entry's chain `times` times, waits, and gives the time of one round by the
     * device's clock. `values` has an address for each of `args`: that of the bytes that are
     * passed, which for an array are the pointer to its buffer. Symbols are among them, and only
     * the CPU passes those on. */
    bool (*launch)(void *module, const KernelEntry *entry, const GPtrArray *args, void **values,
                   int times, double *ms, GError **error);
    /* This is optional. It looks for faults of the latest launch's kernel that no buffer can show,
     * and fails with BACKEND_WRONG. It may change the outputs. */
    bool (*probe)(GError **error);
    /* Empties the last-level cache before the next launch, outside its timed span. */
    bool (*flush_cache)(GError **error);
    /* This is optional. It returns false if the device has no sensors that can be read. */
    bool (*sense)(Sensors *sensors);
    EnergyReading (*read_energy)(void); /* optional */
} Backend;

/* Any other error of a back end makes a config `run-failed`. */
typedef enum {
    BACKEND_WRONG,        /* such as an output of another type or shape than the reference's */
    BACKEND_BUILD_FAILED, /* an interpreted kernel could not be set up */
    BACKEND_FATAL,        /* no config could work, so the run ends */
} BackendFailure;

#define BACKEND_ERROR (g_quark_from_static_string("kbench-backend"))
/* Works as fail_work does. */
bool fail_backend(GError **error, BackendFailure failure, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* In a worker, this tells the engine what is about to run (see worker/protocol.h), and restarts its
 * timeout. */
extern void (*backend_on_stage)(const char *stage);

/* Ends with NULL. */
extern const Backend *const backends[];
/* References in C run on this one, whatever the kernel's back end is. It needs no `open` then. */
extern const Backend backend_cpu;
/* Its script also calls the Python functions that help to check the kernels of other back ends. */
extern const Backend backend_python;
/* Adds the words of the command that starts a script's interpreter. */
void backend_add_interpreter(GPtrArray *argv, const WorkerScript *script);

/* Returns NULL if no back end has that name. */
const Backend *backend_find(const char *name);

/* Finds the back end of the spec's kernel, if it has a kernel, and refuses a section that the back
 * end cannot run. Every spec that is loaded to be run must pass this. */
bool backend_check_spec(Spec *spec, GError **error);
/* Returns the back end of a kernel that has passed that check. */
const Backend *backend_of(const Kernel *kernel);

/* Returns every DeviceKind, for a DeviceRequest. */
GPtrArray *backends_list_kinds(void);

/* The rest is for a back end's `compile`. */

/* Reads a source for a compiler that takes it as a string, and puts a #line directive before it so
 * that messages name `path`. The bytes are not decoded; only a UTF-8 byte order mark is dropped. */
char *backend_read_source(const char *path, GError **error);
/* Prints all `size` bytes of a log, with control characters escaped. A NUL only ends a line. */
void backend_print_log(const char *log, size_t size);
/* Prints a metric of the build, which the builder then finds in the log. */
void backend_print_metric(const char *name, int64_t value);
/* Such a line is this mark and a JSON object. */
#define BACKEND_METRIC "kbench-metric "
