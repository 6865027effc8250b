/* What the worker must know to call the kernels of a build. It is kept as JSON in a file beside the
 * binary, with an item for each name that the compiler was given. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *symbol;   /* the lowered name */
    GArray *sizes;  /* of int: each parameter's bytes; or NULL */
    int cuda_major; /* of the toolkit that built it; or 0 */
    /* The rest is only reported, and not kept in the file. */
    bool has_usage;
    int64_t registers, spills, stack; /* of a thread; the last two in bytes */
    int64_t shared;                   /* static bytes of a block */
} Signature;

/* Returns a list of that many empty Signatures. */
GArray *signatures_new(guint count);
/* Writes the file, and prints the most that any of the kernels uses of each resource. */
bool signatures_save(const char *binary, const GArray *signatures, GError **error);
/* Fails unless the file has `count` of them. */
GArray *signatures_read(const char *binary, guint count, GError **error);
