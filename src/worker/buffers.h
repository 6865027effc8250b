/* The memory that a kernel is launched on: a buffer for each array, between two margins.
 *
 * A margin holds a pattern of its own array, which shows a write outside the array. For floats the
 * pattern is a signalling NaN. So a value that is read from there spoils the output, and one that
 * is read, scaled and written back changes the margin too.
 *
 * Large arrays never cross the bus after their first upload (worker/device_arrays.h). */
#pragma once

#include "worker/device_arrays.h"

/* Returns memory for g_free, in huge pages if it is large. */
void *host_allocate(size_t bytes, GError **error);

/* The contents of an array. It is on the host, and is uploaded when the device first needs it. */
typedef struct {
    GBytes *bytes;
    const Backend *backend; /* of `buffer` */
    void *buffer;           /* or NULL */
} Image;

/* Takes over `bytes`. Returns NULL if that is NULL. */
Image *image_new(GBytes *bytes);
Image *image_ref(Image *image);
void image_unref(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_unref)
const void *image_data(const Image *image);

/* The memory of one argument. */
typedef struct {
    size_t bytes, front, back; /* the last two are the margins */
    void *allocation;          /* NULL for a scalar, and for a symbol of a device */
    void *buffer;              /* what the kernel gets */
    Image *contents;           /* what it was last loaded with; or NULL */
    uint64_t pattern;          /* what it was last filled with, if it has no `contents` */
    bool is_current;           /* no launch can have changed it since then */
    bool is_remote;            /* it is restored and compared on the device */
    void *copy;                /* room for its elements on the host; or NULL */
} Operand;

typedef struct {
    const Backend *backend;
    GPtrArray *args; /* of LaunchArg */
    Operand *operands;
    void **values; /* for Backend.launch */
} Buffers;

Buffers *buffers_new(const Backend *backend, GPtrArray *args, GError **error);
void buffers_free(Buffers *buffers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffers, buffers_free)

/* Gives an argument these contents, unless it is known to have them. */
bool buffers_load(Buffers *buffers, guint index, Image *image, GError **error);
/* Fills an array with the repeated bytes of `pattern`. */
bool buffers_fill(Buffers *buffers, guint index, uint64_t pattern, GError **error);
/* Copies the symbols that have been loaded into a module. */
bool buffers_write_symbols(const Buffers *buffers, void *module, GError **error);

/* Notes that a launch may have changed every array. */
void buffers_mark_changed(Buffers *buffers);

/* Returns an argument's elements on the host. They are valid until it is next changed or read. */
const void *buffers_read(Buffers *buffers, guint index, GError **error);
/* Compares a remote array with `want`. `atols` is as in DeviceComparison, and may be NULL. */
bool buffers_compare(Buffers *buffers, guint index, Image *want, Image *atols, double rtol,
                     DeviceDifferences *differences, GError **error);
/* Sets `is_current` if the array still holds what it was loaded with. */
bool buffers_confirm(Buffers *buffers, guint index, GError **error);
/* Fails if anything was written to a margin, and then mends them all. */
bool buffers_check_margins(Buffers *buffers, GError **error);
/* Tells whether a write may have gone beyond a margin, so that no memory can be trusted. */
bool buffers_may_be_corrupt(void);
