#include "backends/dynload.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"
#include "base/words.h"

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
    g_autofree char *load_error = NULL;
    for (const char *const *file = files; *file; file++) {
        void *library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
        if (library)
            return fill(library, *file, symbols, functions, error) ? library : NULL;
        /* The error of a library that is present but broken is more useful than that of an absent
         * one. */
        const char *why = dlerror();
        if (!load_error && !(g_str_has_prefix(why, *file) && strstr(why, "No such file")))
            load_error = g_strdup(why);
    }
    if (load_error)
        fail_work(error, "cannot load %s: %s", *files, load_error);
    else
        fail_work(error, "%s is not installed, or not on the library path", *files);
    return NULL;
}

static void add_variable(GPtrArray *roots, const char *name)
{
    const char *value = g_getenv(name);
    if (value && *value)
        words_add(roots, value);
}

static void add_root_of(GPtrArray *roots, const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (path) {
        g_autofree char *bin = g_path_get_dirname(path);
        g_ptr_array_add(roots, g_path_get_dirname(bin));
    }
}

static GStrv list_roots(Toolkit toolkit)
{
    GPtrArray *roots = words_new();
    if (toolkit == TOOLKIT_CUDA) {
        add_variable(roots, "CUDA_HOME");
        add_variable(roots, "CUDA_PATH");
        add_root_of(roots, "nvcc");
        words_add(roots, "/usr/local/cuda");
    } else {
        add_variable(roots, "ROCM_PATH");
        words_add(roots, "/opt/rocm");
    }
    return words_finish(roots);
}

static void add_existing(GPtrArray *paths, const char *root, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(root, folder, name, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        words_add(paths, path);
}

bool toolkit_load(Toolkit toolkit, const char *const *names, const LibrarySymbol *symbols,
                  void *functions, GError **error)
{
    g_autoptr(GPtrArray) paths = words_new();
    g_auto(GStrv) roots = list_roots(toolkit);
    words_add_all(paths, names);
    for (char **root = roots; *root; root++) {
        for (const char *const *name = names; *name; name++) {
            add_existing(paths, *root, "lib64", *name);
            add_existing(paths, *root, "lib", *name);
        }
    }
    return library_load(words_lend(paths), symbols, functions, error) != NULL;
}

char *toolkit_include_folder(Toolkit toolkit, const char *header)
{
    g_auto(GStrv) roots = list_roots(toolkit);
    for (char **root = roots; *root; root++) {
        g_autofree char *path = g_build_filename(*root, "include", header, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_build_filename(*root, "include", NULL);
    }
    return NULL;
}
