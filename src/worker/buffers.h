/* What a worker keeps of one problem: its inputs, its buffers on the device, and the answer. */
#pragma once

#include "backends/backend.h"
#include "worker/verify.h"

/* One argument. */
typedef struct {
    size_t bytes;
    void *initial;     /* what a launch starts from: a scalar, an input, or poison */
    void *buffer;      /* on the device; NULL for a scalar or a symbol */
    Expected expected; /* of an output, once the problem is solved */
} Operand;

typedef struct {
    uint64_t key;
    const Backend *backend;
    guint count;
    Operand *operands;
    void **values; /* for Backend.launch */
    void *scratch; /* as large as the largest output */
} Buffers;

/* About the memory that the launch's problem takes, on the host and the device together. */
double buffers_weigh(const Launch *launch);

Buffers *buffers_new(const Backend *backend, const Launch *launch, GError **error);
void buffers_free(Buffers *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffers, buffers_free)

/* Runs the launch's reference, and keeps its answer. */
bool buffers_solve(Buffers *problem, const Launch *launch, GError **error);

/* Restores the inputs and the module's symbols, and poisons the outputs. */
bool buffers_reset(Buffers *problem, const Launch *launch, void *module, GError **error);
/* Restores only what is `inout`. */
bool buffers_rewind(Buffers *problem, const Launch *launch, GError **error);

/* Compares the outputs with the answer. `mismatch` is set if they are wrong. */
bool buffers_check(Buffers *problem, const Launch *launch, char **mismatch, GError **error);
