/* The commands that compile a bare kernel. */
#pragma once

#include "backends/backend.h"
#include "build/lang/toolchain.h"

/* What is to be made of a source: the kernel, or its reference. All is lent. */
typedef struct {
    const Kernel *kernel;
    const Backend *backend;
    const char *name;
    bool is_reference; /* it gets the symbols as arguments, and none of the kernel's options */
    const char *arch;  /* or NULL */
    int device;        /* its ordinal */
} KernelTarget;

/* Describes a kernel for its own back end. It is compiled for the architecture of `accelerator`,
 * which is --target-accelerator, or for `device` if that is NULL. */
bool kernel_target_init(KernelTarget *target, const Kernel *kernel, const char *accelerator,
                        const Device *device, GError **error);

/* For the CPU, a shared object is made of this file, with the source included before it. Its one
 * function, `void kbench_entry(void **values)`, calls the kernel, so that the compiler checks the
 * arguments and C++ needs no `extern "C"`. */
extern const char kernel_entry_source[];
#define KERNEL_ENTRY_FILE "kbench_entry"

/* Whether it is compiled by a helper process of our own, rather than by a C compiler. */
bool kernel_needs_helper(const KernelTarget *target);
/* The words of that helper, up to its arguments. */
void kernel_add_helper(GPtrArray *words, const KernelTarget *target);
void kernel_add_command(GPtrArray *words, const KernelTarget *target, const Point *point,
                        Compilation compilation);
/* What the spec puts into that command, without any path of this machine. */
void kernel_add_identity(GPtrArray *words, const KernelTarget *target, const Point *point);

/* Sets what the helper has printed as metrics. */
void kernel_read_metrics(const char *log, GArray *metrics);
