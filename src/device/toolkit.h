/* Finds the libraries and headers of CUDA and ROCm. */
#pragma once

#include "device/library.h"

typedef enum { TOOLKIT_CUDA, TOOLKIT_ROCM } Toolkit;

/* As library_load. It looks for `names` on the library path, then in the toolkit. */
bool toolkit_load(Toolkit toolkit, const char *const *names, const LibrarySymbol *symbols,
                  void *functions, GError **error);
/* The include folder that has `header`, or NULL. */
char *toolkit_include_folder(Toolkit toolkit, const char *header);
