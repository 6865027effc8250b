/* The GPUs behind the stand-ins for CUDA, HIP and NVML. They run kernels on the CPU, by a clock
 * that only a script moves. Their errors are programmed, and are no evidence about a real driver.
 *
 *   STANDIN_GPUS       how many there are (2)
 *   STANDIN_LOG        a file that gets a line a call: process, GPU, call, number
 *   STANDIN_MEMORY     the bytes that all buffers together may have (1 GiB)
 *   STANDIN_FIRST_MS   ms that a function's first launch takes more than the others
 *   STANDIN_EVENT_MS   ms that the events add to a span
 *   STANDIN_DRIFT      ms that each launch of a process takes more than the one before
 *   STANDIN_THROTTLED  FIRST-LAST: these launches of a process, from 1, run at half the clock
 *   STANDIN_POWER_CAP  the share of its clock that the power cap leaves a GPU (1)
 *   STANDIN_MIG        if it is set, NVML knows a GPU only by its bus, as it does a MIG slice
 *   STANDIN_UNIT_MS    a kernel takes this long for each unit of its first argument, an int; one of
 *                      over 1024 threads then computes nothing
 *
 * A kernel scripts its own time: see kernel.hpp. One that traps, or runs off the end of a buffer,
 * spoils all later calls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* CUDA and HIP number these alike. */
enum {
    FAULT_VALUE = 1,
    FAULT_MEMORY = 2,
    FAULT_NO_DEVICE = 100,
    FAULT_DEVICE = 101,
    FAULT_IMAGE = 200,
    FAULT_CONTEXT = 201,
    FAULT_HANDLE = 400,
    FAULT_NOT_FOUND = 500,
    FAULT_ADDRESS = 700,
    FAULT_LAUNCH = 719,
};

enum {
    MACHINE_THREADS = 1024,
    MACHINE_SHARED = 48 << 10,
    MACHINE_SHARED_OPT_IN = 96 << 10,
    MACHINE_L2 = 1 << 20,
    MACHINE_CORES = 4,
    MACHINE_FUNCTIONS = 8, /* in a module */
    MACHINE_MEMORY = 1 << 30,
    MACHINE_MHZ = 1500,
    MACHINE_WATTS = 200,
    MACHINE_IDLE_WATTS = 60,
};

/* In an image, this follows the real compiler's code. Then come the kernels' lowered names between
 * blanks, a NUL, a size_t, and a shared object of that size. */
#define MACHINE_MARK "\n--stand-in--\n"

typedef struct Module {
    void *library;
    int fd;
    char *name;
    unsigned shared_limit;    /* dynamic bytes */
    int index;                /* of a function */
    bool was_launched;        /* of a function */
    struct Module *functions; /* of a module */
} Module;

typedef struct {
    double speed; /* the share of the full clock in the last launch */
    bool is_hot;
} Meters;

typedef void (*Callback)(void *stream, int status, void *data);

/* A process has one stream, whose time is kept by clock.c. */
void clock_queue_work(double ms);
void clock_queue_kernel(double ms);
void clock_queue_event(double *event);
void clock_queue_callback(Callback function, void *data);
void clock_wait(void);
Meters clock_meters(void);
/* Returns the joules at the counter's last step, and gives the host's time. */
double clock_read_energy(double *ms);

/* Every function that returns int returns 0 or a FAULT. */
int machine_gpus(void);
int machine_init(const char *mask);
int machine_count(int *count);
/* Returns the GPU that an ordinal stands for under the visibility mask, or -1. */
int machine_gpu(int ordinal);
int machine_describe(int ordinal, char *name, int size, char *uuid);
int machine_bus(int ordinal, char *bus, int size);
/* The list holds pairs of an attribute and its value. */
int machine_look_up(const int (*pairs)[2], size_t count, unsigned attribute, int *value);
int machine_select(int ordinal);
/* Logs a call, and returns the fault that prevents it, if any: no device is selected, or an earlier
 * call faulted. */
int machine_call(const char *name, size_t number);
int machine_wait(void);
int machine_callback(Callback function, void *data);

int machine_allocate(void **buffer, size_t bytes);
int machine_free(void *buffer);
int machine_copy(void *to, const void *from, size_t bytes);
int machine_set(void *buffer, int byte, size_t bytes);

int machine_load(Module **module, const char *image);
int machine_unload(Module *module);
/* A function's handle is a copy of its module, with an index. */
int machine_function(Module **function, Module *module, const char *name);
int machine_symbol(void **address, size_t *bytes, const Module *module, const char *name);
int machine_parameter(const Module *module, size_t index, size_t *offset, size_t *bytes);
/* `shape` is the grid, then the block. A kernel's fault shows only in later calls. */
int machine_launch(Module *module, const unsigned shape[6], unsigned shared, void **values);

int machine_event(double **event);
int machine_record(double *event);
int machine_elapsed(float *ms, const double *start, const double *end);
