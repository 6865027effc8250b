#include "device/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

static bool fill(void *library, const char *file, const LibrarySymbol *symbol, char *functions,
                 GError **error)
{
    for (; symbol->name; symbol++) {
        void *address = dlsym(library, symbol->name);
        if (!address && symbol->fallback)
            address = dlsym(library, symbol->fallback);
        if (!address && !symbol->optional)
            return fail_work(error, "%s has no %s: it may be too old", file, symbol->name);
        memcpy(functions + symbol->offset, (const void *)&address, sizeof address);
    }
    return true;
}

void *library_load(const char *const *files, const LibrarySymbol *symbols, void *functions,
                   GError **error)
{
    g_autofree char *fault = NULL;
    for (const char *const *file = files; *file; file++) {
        void *library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
        if (library)
            return fill(library, *file, symbols, functions, error) ? library : NULL;
        /* A library that is there but broken says more than one that is absent. */
        const char *why = dlerror();
        if (!fault && !(g_str_has_prefix(why, *file) && strstr(why, "No such file")))
            fault = g_strdup(why);
    }
    if (fault)
        fail_work(error, "cannot load %s: %s", *files, fault);
    else
        fail_work(error, "%s is not installed, or not on the library path", *files);
    return NULL;
}
