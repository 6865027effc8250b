#include "worker/buffers.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "worker/dtype.h"
#include "worker/npy.h"

static const LaunchArg *arg_at(const Launch *launch, guint index)
{
    return launch->args->pdata[index];
}

static size_t bytes_of(const LaunchArg *arg)
{
    return (arg->is_array ? arg->count : 1) * dtype_size(arg->type);
}

double buffers_estimate_bytes(const Launch *launch)
{
    double bytes = 0;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        bytes += (double)bytes_of(arg) * (launch->reference && arg->role != ROLE_IN ? 4 : 2);
    }
    return bytes;
}

static void *allocate(size_t bytes, GError **error)
{
    void *memory = g_try_malloc(bytes);
    if (!memory)
        fail_work(error, "there is no memory for %zu bytes", bytes);
    return memory;
}

static void *load_input(const LaunchArg *arg, GError **error)
{
    size_t count;
    g_autofree void *array = npy_read(arg->text, arg->type, &count, error);
    if (!array || count == (size_t)arg->count)
        return g_steal_pointer(&array);
    fail_input(error, "its size is %" PRId64 ", but %s has %zu elements", arg->count, arg->text,
               count);
    return NULL;
}

static void *make_initial(const LaunchArg *arg, uint64_t seed, GError **error)
{
    if (arg->text)
        return load_input(arg, error);
    void *array = allocate(bytes_of(arg), error);
    size_t count = arg->is_array ? arg->count : 1;
    if (!array)
        return NULL;
    if (arg->role == ROLE_OUT)
        verify_poison(arg, NULL, array);
    else if (!arg->values->len)
        dtype_array_randomize(arg->type, array, count, seed);
    else
        for (size_t i = 0; i < count; i++)
            dtype_array_set(arg->type, array, i, g_array_index(arg->values, Value, 0));
    return array;
}

/* Only the CPU back end passes symbols in buffers. */
static bool allocate_operand(Buffers *buffers, const LaunchArg *arg, guint index, GError **error)
{
    Operand *operand = &buffers->operands[index];
    buffers->values[index] = arg->is_array ? (void *)&operand->buffer : operand->initial;
    if (!arg->is_array || (arg->symbol && buffers->backend != &backend_cpu))
        return true;
    return (operand->buffer = buffers->backend->allocate(operand->bytes, error));
}

/* If `original` is given, the inputs are copied from it. */
static Buffers *create(const Backend *backend, const Launch *launch, const Buffers *original,
                       GError **error)
{
    guint count = launch->args->len;
    g_autoptr(Buffers) buffers = g_new(Buffers, 1);
    *buffers = (Buffers){launch->problem, backend, count, g_new0(Operand, count),
                         .values = g_new0(void *, count)};
    for (guint i = 0; i < count; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        Operand *operand = &buffers->operands[i];
        operand->bytes = bytes_of(arg);
        operand->initial = original ? g_memdup2(original->operands[i].initial, operand->bytes)
                                    : make_initial(arg, hash_mix(launch->problem, i), error);
        if (!operand->initial || !allocate_operand(buffers, arg, i, error)) {
            fail_within(error, "%s", arg->name);
            return NULL;
        }
    }
    return g_steal_pointer(&buffers);
}

Buffers *buffers_new(const Backend *backend, const Launch *launch, GError **error)
{
    return create(backend, launch, NULL, error);
}

void buffers_free(Buffers *buffers)
{
    for (guint i = 0; i < buffers->count; i++) {
        Operand *operand = &buffers->operands[i];
        if (operand->buffer)
            buffers->backend->release(operand->buffer, operand->bytes);
        g_free(operand->initial);
        g_free(operand->expected.elements);
    }
    g_free(buffers->operands);
    g_free((void *)buffers->values);
    g_free(buffers->scratch);
    g_free(buffers);
}

static bool restore(const Buffers *buffers, const Operand *operand, GError **error)
{
    return buffers->backend->write(operand->buffer, 0, operand->initial, operand->bytes, error);
}

bool buffers_reset(Buffers *buffers, const Launch *launch, void *module, GError **error)
{
    for (guint i = 0; i < buffers->count; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        const Operand *operand = &buffers->operands[i];
        if (operand->buffer && !restore(buffers, operand, error))
            return false;
        if (arg->symbol && buffers->backend->write_symbol &&
            !buffers->backend->write_symbol(module, arg->name, operand->initial, operand->bytes,
                                            error))
            return false;
    }
    return true;
}

bool buffers_restore_inout(Buffers *buffers, const Launch *launch, GError **error)
{
    for (guint i = 0; i < buffers->count; i++) {
        if (arg_at(launch, i)->role == ROLE_INOUT &&
            !restore(buffers, &buffers->operands[i], error))
            return false;
    }
    return true;
}

static bool launch_reference(Buffers *buffers, const Launch *launch, GError **error)
{
    const Backend *backend = buffers->backend;
    void *module = backend->load(launch->reference, launch->args, error);
    if (!module)
        return false;
    double ms;
    bool ok =
        buffers_reset(buffers, launch, module, error) &&
        backend->launch(module, launch->reference, launch->args, buffers->values, 1, &ms, error);
    backend->unload(module);
    return ok;
}

static bool keep_expected(Buffers *buffers, const Buffers *reference, const Launch *launch,
                          GError **error)
{
    size_t largest = 1;
    for (guint i = 0; i < buffers->count; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        Operand *operand = &buffers->operands[i];
        Expected *expected = &operand->expected;
        if (arg->role == ROLE_IN)
            continue;
        if (!(expected->elements = allocate(operand->bytes, error)) ||
            !reference->backend->read(reference->operands[i].buffer, 0, expected->elements,
                                      operand->bytes, error) ||
            !verify_prepare(arg, expected, error))
            return false;
        if (arg->role == ROLE_OUT)
            verify_poison(arg, expected->elements, operand->initial);
        largest = MAX(largest, operand->bytes);
    }
    return (buffers->scratch = allocate(largest, error));
}

bool buffers_run_reference(Buffers *buffers, const Launch *launch, GError **error)
{
    bool elsewhere = launch->reference_kind == REFERENCE_HOST && buffers->backend != &backend_cpu;
    g_autoptr(Buffers) host_copy = elsewhere ? create(&backend_cpu, launch, buffers, error) : NULL;
    Buffers *reference = elsewhere ? host_copy : buffers;
    bool ok = reference && launch_reference(reference, launch, error) &&
              keep_expected(buffers, reference, launch, error);
    return ok || fail_within(error, "the reference failed");
}

bool buffers_check(Buffers *buffers, const Launch *launch, char **mismatch, GError **error)
{
    for (guint i = 0; i < buffers->count && !*mismatch; i++) {
        const Operand *operand = &buffers->operands[i];
        if (!operand->expected.elements)
            continue;
        if (!buffers->backend->read(operand->buffer, 0, buffers->scratch, operand->bytes, error))
            return false;
        *mismatch = verify_compare(launch, arg_at(launch, i), &operand->expected, operand->initial,
                                   buffers->scratch);
    }
    return true;
}
