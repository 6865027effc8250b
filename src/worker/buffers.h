/* What a worker keeps of one problem: its inputs, its device buffers and the expected outputs. */
#pragma once

#include "backends/backend.h"
#include "worker/verify.h"

/* The memory of one argument. */
typedef struct {
    size_t bytes;
    void *initial;     /* what a launch starts from: a scalar, an input, or poison */
    void *buffer;      /* on the device; NULL for a scalar or a symbol */
    Expected expected; /* of an output, once the reference has run */
} Operand;

typedef struct {
    uint64_t key;
    const Backend *backend;
    guint count;
    Operand *operands;
    void **values; /* for Backend.launch */
    void *scratch; /* as large as the largest output */
} Buffers;

/* Estimates the bytes that the launch's problem takes on the host and the device together. */
double buffers_estimate_bytes(const Launch *launch);

Buffers *buffers_new(const Backend *backend, const Launch *launch, GError **error);
void buffers_free(Buffers *buffers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffers, buffers_free)

/* Runs the launch's reference, and keeps its outputs as the expected ones. */
bool buffers_run_reference(Buffers *buffers, const Launch *launch, GError **error);

/* Restores the inputs and the module's symbols, and poisons the outputs. */
bool buffers_reset(Buffers *buffers, const Launch *launch, void *module, GError **error);
/* Restores only the `inout` arrays. */
bool buffers_restore_inout(Buffers *buffers, const Launch *launch, GError **error);

/* Compares the outputs with the expected ones, and sets `mismatch` if they are wrong. */
bool buffers_check(Buffers *buffers, const Launch *launch, char **mismatch, GError **error);
