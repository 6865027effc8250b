/* Reads NumPy's .npy and .npz files. */
#pragma once

#include <glib.h>

#include "base/dtype.h"

/* Returns the elements as a flat array of `type`. It fails if one does not fit that type. */
void *npy_read(const char *path, Dtype type, size_t *count, GError **error);
/* Reads the array `name` of a .npz file in the same way. With `or_only`, a file that holds one
 * array gives that, whatever its name is. */
void *npz_read(const char *path, const char *name, bool or_only, Dtype type, size_t *count,
               GError **error);
