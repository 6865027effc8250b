/* NumPy's .npy files. */
#pragma once

#include <glib.h>

#include "base/dtype.h"

/* Its elements, whatever its shape, converted to `type`. NULL if one does not fit. */
void *npy_read(const char *path, Dtype type, size_t *count, GError **error);
