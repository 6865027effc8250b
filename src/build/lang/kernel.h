/* Makes the commands that compile a spec's kernel and its reference. */
#pragma once

#include "backends/backend.h"
#include "build/lang/toolchain.h"

/* The function that a source is compiled for: the kernel, or its reference. All of it is
 * borrowed. */
typedef struct {
    const Kernel *kernel;
    const Backend *backend;
    const char *name;  /* of a reference; NULL for the kernel's own launches */
    bool is_reference; /* it gets the symbols as arguments, and none of the kernel's options */
    const char *arch;  /* or NULL */
    int device;        /* its ordinal */
} KernelTarget;

/* Describes a kernel for its own back end. It is compiled for the architecture of `accelerator`,
 * which is --target-accelerator, or for `device` if that is NULL. */
bool kernel_target_init(KernelTarget *target, const Kernel *kernel, const char *accelerator,
                        const Device *device, GError **error);

/* For the CPU, this source is compiled to a shared object, with the user's source included before
 * it. Its only function, `void kbench_entry(void **values)`, calls the kernel, so the compiler
 * checks the arguments and C++ needs no `extern "C"`. */
extern const char kernel_entry_source[];
#define KERNEL_ENTRY_FILE "kbench_entry"

/* Tells whether the back end's own compiler builds the target, rather than the host's C compiler.
 * `target` may be NULL. */
bool kernel_has_own_compiler(const KernelTarget *target);
/* Adds the first words of the command that runs that compiler (worker/subprocess.h). */
void kernel_add_compiler(GPtrArray *words, const KernelTarget *target);
void kernel_add_command(GPtrArray *words, const KernelTarget *target, const Point *point,
                        Compilation compilation);
/* Adds what the spec contributes to that command, without any path of this machine. */
void kernel_add_identity(GPtrArray *words, const KernelTarget *target, const Point *point);

/* Sets the metrics that backend_print_metric wrote into a build's log. */
void kernel_read_metrics(const char *log, GArray *metrics);
