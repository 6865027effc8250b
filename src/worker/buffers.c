#include "worker/buffers.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"

enum { CACHE_LINE = 64, PAGE = 4096, MARGIN = 2 * PAGE, HUGE_PAGE = 2 << 20 };

static bool may_be_corrupt;

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

void *host_allocate(size_t bytes, GError **error)
{
    char *memory = g_try_malloc(MAX(bytes, 1));
    if (!memory)
        fail_work(error, "there is no memory for %zu bytes", bytes);
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (memory && bytes >= skipped + HUGE_PAGE)
        madvise(memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

Image *image_new(GBytes *bytes)
{
    return bytes ? g_rc_box_dup(sizeof(Image), &(Image){.bytes = bytes}) : NULL;
}

Image *image_ref(Image *image)
{
    return g_rc_box_acquire(image);
}

static void image_clear(void *self)
{
    Image *image = self;
    if (image->buffer)
        image->backend->release(image->buffer, g_bytes_get_size(image->bytes));
    g_bytes_unref(image->bytes);
}

void image_unref(Image *image)
{
    g_rc_box_release_full(image, image_clear);
}

const void *image_data(const Image *image)
{
    return g_bytes_get_data(image->bytes, NULL);
}

/* Returns false if the device has no room for it. The host's copy then serves. */
static bool upload(const Backend *backend, Image *image)
{
    if (image->buffer)
        return true;
    size_t bytes = g_bytes_get_size(image->bytes);
    void *buffer = backend->allocate(bytes, NULL);
    if (buffer && !backend->write(buffer, 0, image_data(image), bytes, NULL)) {
        backend->release(buffer, bytes);
        return false;
    }
    image->backend = backend;
    image->buffer = buffer;
    return buffer != NULL;
}

static const LaunchArg *arg_at(const Buffers *buffers, guint index)
{
    return buffers->args->pdata[index];
}

static void repeat_pattern(void *to, uint64_t pattern, size_t bytes)
{
    uint64_t line[CACHE_LINE / sizeof pattern];
    for (size_t i = 0; i < G_N_ELEMENTS(line); i++)
        line[i] = pattern;
    size_t at = 0;
    for (; at + CACHE_LINE <= bytes; at += CACHE_LINE)
        memcpy((char *)to + at, line, CACHE_LINE);
    memcpy((char *)to + at, line, bytes - at);
}

/* Arrays have different patterns, so that a copy from one margin to another shows. */
static uint64_t margin_pattern(Dtype type, guint index)
{
    uint64_t payload = 1 + index % 63;
    switch (type) {
    case DTYPE_F8E4M3:
        return 0x7f * UINT64_C(0x0101010101010101);
    case DTYPE_F8E5M2:
        return 0x7d * UINT64_C(0x0101010101010101);
    case DTYPE_F16:
        return (0x7c00 + payload) * UINT64_C(0x0001000100010001);
    case DTYPE_BF16:
        return (0x7f80 + payload) * UINT64_C(0x0001000100010001);
    case DTYPE_F32:
        return (0x7f800000 + (payload << 16)) * UINT64_C(0x0000000100000001);
    case DTYPE_F64:
        return 0x7ff0000000000000 + (payload << 44);
    default:
        return hash_scramble(index) | UINT64_C(0x4242424242424242);
    }
}

static bool write_margins(const Buffers *buffers, guint index, GError **error)
{
    const Operand *operand = &buffers->operands[index];
    size_t longest = MAX(operand->front, operand->back);
    if (!longest)
        return true;
    g_autofree void *margin = g_malloc(longest);
    repeat_pattern(margin, margin_pattern(arg_at(buffers, index)->type, index), longest);
    return buffers->backend->write(operand->allocation, 0, margin, operand->front, error) &&
           buffers->backend->write(operand->allocation, operand->front + operand->bytes, margin,
                                   operand->back, error);
}

/* Where there are guard pages, the margins only fill the gaps between them and the array. */
static void choose_margins(const Backend *backend, Operand *operand)
{
    size_t lines = round_up(operand->bytes, CACHE_LINE);
    if (!backend->view)
        return;
    operand->back = lines - operand->bytes;
    if (backend->has_guard_pages) {
        operand->front = round_up(lines, sysconf(_SC_PAGESIZE)) - lines;
        return;
    }
    operand->front = MARGIN;
    operand->back += MARGIN;
}

static size_t allocated_bytes(const Operand *operand)
{
    return operand->front + operand->bytes + operand->back;
}

static bool allocate_operand(Buffers *buffers, guint index, GError **error)
{
    const Backend *backend = buffers->backend;
    const LaunchArg *arg = arg_at(buffers, index);
    Operand *operand = &buffers->operands[index];
    operand->bytes = launch_arg_bytes(arg);
    buffers->values[index] = (void *)&operand->buffer;
    if (!arg->is_array || (arg->symbol && backend->write_symbol))
        return true;
    operand->is_remote = device_arrays_accept(backend, arg);
    choose_margins(backend, operand);
    if (!(operand->allocation = backend->allocate(allocated_bytes(operand), error)))
        return false;
    operand->buffer = operand->allocation;
    if (backend->view)
        operand->buffer = backend->view(operand->allocation, operand->front, operand->bytes, error);
    return operand->buffer && write_margins(buffers, index, error);
}

Buffers *buffers_new(const Backend *backend, GPtrArray *args, GError **error)
{
    g_autoptr(Buffers) buffers = g_new(Buffers, 1);
    *buffers = (Buffers){backend, g_ptr_array_ref(args), g_new0(Operand, args->len),
                         g_new0(void *, args->len)};
    for (guint i = 0; i < args->len; i++) {
        if (!allocate_operand(buffers, i, error)) {
            fail_within(error, "%s", arg_at(buffers, i)->name);
            return NULL;
        }
    }
    return g_steal_pointer(&buffers);
}

void buffers_free(Buffers *buffers)
{
    const Backend *backend = buffers->backend;
    for (guint i = 0; i < buffers->args->len; i++) {
        Operand *operand = &buffers->operands[i];
        if (operand->buffer && backend->release_view)
            backend->release_view(operand->buffer);
        if (operand->allocation)
            backend->release(operand->allocation, allocated_bytes(operand));
        g_clear_pointer(&operand->contents, image_unref);
        g_free(operand->copy);
    }
    g_ptr_array_unref(buffers->args);
    g_free(buffers->operands);
    g_free((void *)buffers->values);
    g_free(buffers);
}

static bool write_elements(const Buffers *buffers, const Operand *operand, const void *from,
                           GError **error)
{
    return buffers->backend->write(operand->allocation, operand->front, from, operand->bytes,
                                   error);
}

bool buffers_load(Buffers *buffers, guint index, Image *image, GError **error)
{
    const Backend *backend = buffers->backend;
    Operand *operand = &buffers->operands[index];
    if (operand->contents == image && operand->is_current)
        return true;
    image_ref(image);
    g_clear_pointer(&operand->contents, image_unref);
    operand->contents = image;
    if (!operand->buffer) {
        buffers->values[index] = (void *)image_data(image);
        operand->is_current = true;
    } else if (operand->is_remote && upload(backend, image)) {
        operand->is_current =
            device_arrays_copy(operand->buffer, image->buffer, operand->bytes, error);
    } else {
        operand->is_current = write_elements(buffers, operand, image_data(image), error);
    }
    return operand->is_current;
}

static void *host_copy(Operand *operand, GError **error)
{
    if (!operand->copy)
        operand->copy = host_allocate(operand->bytes, error);
    return operand->copy;
}

static bool fill(Buffers *buffers, guint index, uint64_t pattern, GError **error)
{
    Operand *operand = &buffers->operands[index];
    if (operand->is_remote)
        return device_arrays_fill(operand->buffer, pattern, operand->bytes, error);
    void *to = buffers->backend->is_host ? operand->buffer : host_copy(operand, error);
    if (!to)
        return false;
    repeat_pattern(to, pattern, operand->bytes);
    return buffers->backend->is_host || write_elements(buffers, operand, to, error);
}

bool buffers_fill(Buffers *buffers, guint index, uint64_t pattern, GError **error)
{
    Operand *operand = &buffers->operands[index];
    if (operand->is_current && !operand->contents && operand->pattern == pattern)
        return true;
    g_clear_pointer(&operand->contents, image_unref);
    operand->pattern = pattern;
    operand->is_current = fill(buffers, index, pattern, error);
    return operand->is_current;
}

bool buffers_write_symbols(const Buffers *buffers, void *module, GError **error)
{
    const Backend *backend = buffers->backend;
    for (guint i = 0; backend->write_symbol && i < buffers->args->len; i++) {
        const LaunchArg *arg = arg_at(buffers, i);
        if (arg->symbol && !backend->write_symbol(module, arg->name, buffers->values[i],
                                                  buffers->operands[i].bytes, error))
            return false;
    }
    return true;
}

void buffers_mark_changed(Buffers *buffers)
{
    for (guint i = 0; i < buffers->args->len; i++) {
        if (buffers->operands[i].buffer)
            buffers->operands[i].is_current = false;
    }
}

const void *buffers_read(Buffers *buffers, guint index, GError **error)
{
    Operand *operand = &buffers->operands[index];
    if (!operand->buffer)
        return buffers->values[index];
    if (buffers->backend->is_host)
        return operand->buffer;
    void *copy = host_copy(operand, error);
    bool is_read = copy && buffers->backend->read(operand->allocation, operand->front, copy,
                                                  operand->bytes, error);
    return is_read ? copy : NULL;
}

/* If an image does not fit on the device, every element is a suspect. */
bool buffers_compare(Buffers *buffers, guint index, Image *want, Image *atols, double rtol,
                     DeviceDifferences *differences, GError **error)
{
    const Backend *backend = buffers->backend;
    const LaunchArg *arg = arg_at(buffers, index);
    *differences = (DeviceDifferences){arg->count, arg->count, 0};
    if (!upload(backend, want) || (atols && !upload(backend, atols)))
        return true;
    DeviceComparison comparison = {buffers->operands[index].buffer,
                                   want->buffer,
                                   atols ? atols->buffer : NULL,
                                   arg->type,
                                   arg->count,
                                   (float)rtol};
    return device_arrays_compare(&comparison, differences, error);
}

bool buffers_confirm(Buffers *buffers, guint index, GError **error)
{
    Operand *operand = &buffers->operands[index];
    if (!operand->is_current && operand->is_remote) {
        DeviceDifferences differences;
        if (!buffers_compare(buffers, index, operand->contents, NULL, 0, &differences, error))
            return false;
        operand->is_current = !differences.suspects;
    }
    if (operand->is_current)
        return true;
    const void *now = buffers_read(buffers, index, error);
    operand->is_current = now && memcmp(now, image_data(operand->contents), operand->bytes) == 0;
    return now != NULL;
}

/* Sets `stray` to the index, in the array's terms, of the damaged element that is nearest to it.
 * It is left alone if there is none. */
static bool check_margin(const Buffers *buffers, guint index, bool is_front, int64_t *stray,
                         GError **error)
{
    const LaunchArg *arg = arg_at(buffers, index);
    const Operand *operand = &buffers->operands[index];
    size_t bytes = is_front ? operand->front : operand->back, size = dtype_size(arg->type);
    if (!bytes)
        return true;
    g_autofree char *found = g_malloc(2 * bytes);
    char *pattern = found + bytes;
    repeat_pattern(pattern, margin_pattern(arg->type, index), bytes);
    size_t offset = is_front ? 0 : operand->front + operand->bytes;
    if (!buffers->backend->read(operand->allocation, offset, found, bytes, error))
        return false;
    if (memcmp(found, pattern, bytes) == 0)
        return true;
    size_t at = is_front ? bytes - 1 : 0;
    while (found[at] == pattern[at])
        at = is_front ? at - 1 : at + 1;
    *stray = (int64_t)(at / size) + (is_front ? -(int64_t)(bytes / size) : arg->count);
    may_be_corrupt |= !buffers->backend->has_guard_pages;
    return true;
}

static bool report_stray(Buffers *buffers, const LaunchArg *arg, int64_t stray, GError **error)
{
    for (guint i = 0; i < buffers->args->len; i++) {
        if (!write_margins(buffers, i, error))
            return false;
    }
    return fail_work(error, "it wrote to %s[%" PRId64 "], %s of its %" PRId64 " elements",
                     arg->name, stray, stray < 0 ? "before the start" : "past the end", arg->count);
}

bool buffers_check_margins(Buffers *buffers, GError **error)
{
    for (guint i = 0; i < buffers->args->len; i++) {
        int64_t stray = 0;
        if (!check_margin(buffers, i, true, &stray, error) ||
            !check_margin(buffers, i, false, &stray, error))
            return false;
        if (stray)
            return report_stray(buffers, arg_at(buffers, i), stray, error);
    }
    return true;
}

bool buffers_may_be_corrupt(void)
{
    return may_be_corrupt;
}
