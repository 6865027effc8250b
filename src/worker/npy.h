/* Reads NumPy's .npy files. */
#pragma once

#include <glib.h>

#include "base/dtype.h"

/* Returns the elements as a flat array of `type`. It fails if one does not fit that type. */
void *npy_read(const char *path, Dtype type, size_t *count, GError **error);
