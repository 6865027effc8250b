/* Loads vendors' libraries at run time, so that kbench builds and runs without them, and finds the
 * CUDA and ROCm toolkits. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

/* Describes one member of a struct of function pointers. */
typedef struct {
    const char *name;
    size_t offset;
    const char *fallback; /* an older name with the same signature; or NULL */
    bool optional;        /* the pointer is NULL if the library lacks it */
} LibrarySymbol;

/* Loads the first of the NULL-terminated `files` that can be loaded, and fills `functions` from
 * `symbols`, which ends with a NULL name. The result is dlopen's handle, which is never closed. */
void *library_load(const char *const *files, const LibrarySymbol *symbols, void *functions,
                   GError **error);

typedef enum { TOOLKIT_CUDA, TOOLKIT_ROCM } Toolkit;

/* Works as library_load does, but looks for `names` in a toolkit that a variable such as CUDA_HOME
 * names, then on the library path, and then in the usual toolkits, conda's and pip's. */
bool toolkit_load(Toolkit toolkit, const char *const *names, const LibrarySymbol *symbols,
                  void *functions, GError **error);
/* Returns the toolkit's include folder that has `header`, or NULL. */
char *toolkit_include_folder(Toolkit toolkit, const char *header);
/* Looks for a program in the same order, with the PATH in the middle. It may return NULL. */
char *toolkit_find_program(Toolkit toolkit, const char *name);
