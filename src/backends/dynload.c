#include "backends/dynload.h"

#include <dlfcn.h>
#include <glob.h>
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

/* Adds the folders under `prefix`, which may be NULL, that match a pattern. */
static void add_matches(GPtrArray *roots, const char *prefix, const char *pattern)
{
    if (!prefix || !*prefix)
        return;
    g_autoptr(GRegex) special = g_regex_new("[][*?\\\\]", G_REGEX_RAW, 0, NULL);
    g_autofree char *escaped = g_regex_replace(special, prefix, -1, 0, "\\\\\\0", 0, NULL);
    g_autofree char *whole = g_build_filename(escaped, pattern, NULL);
    glob_t found;
    if (glob(whole, 0, NULL, &found) == 0)
        words_add_all(roots, (const char **)found.gl_pathv);
    globfree(&found);
}

/* pip may have installed NVIDIA's packages in an active environment, beside Python, beside this
 * program, or for the user. */
static void add_pip_roots(GPtrArray *roots)
{
    g_autoptr(GPtrArray) prefixes = words_new();
    add_variable(prefixes, "VIRTUAL_ENV");
    add_variable(prefixes, "CONDA_PREFIX");
    add_root_of(prefixes, g_getenv("PYTHON") ? g_getenv("PYTHON") : "python3");
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    const char *packages = self ? strstr(self, "/lib/python") : NULL;
    if (packages)
        g_ptr_array_add(prefixes, g_strndup(self, packages - self));
    else if (self)
        add_root_of(prefixes, self);
    words_add_printf(prefixes, "%s/.local", g_get_home_dir());
    words_add(prefixes, "/usr/local");
    for (guint i = 0; i < prefixes->len; i++)
        add_matches(roots, prefixes->pdata[i], "lib/python3*/*-packages/nvidia/cu[1d]*");
}

/* Lists the toolkits that the user has named, or else the others, most likely first. */
static GStrv list_roots(Toolkit toolkit, bool named)
{
    GPtrArray *roots = words_new();
    if (named && toolkit == TOOLKIT_CUDA) {
        add_variable(roots, "CUDA_HOME");
        add_variable(roots, "CUDA_PATH");
    } else if (named) {
        add_variable(roots, "ROCM_PATH");
    } else if (toolkit == TOOLKIT_CUDA) {
        add_root_of(roots, "nvcc");
        words_add(roots, "/usr/local/cuda");
        add_matches(roots, g_getenv("CONDA_PREFIX"), "targets/*");
        add_variable(roots, "CONDA_PREFIX");
        add_pip_roots(roots);
    } else {
        words_add(roots, "/opt/rocm");
        add_variable(roots, "CONDA_PREFIX");
    }
    return words_finish(roots);
}

static void add_existing(GPtrArray *paths, const char *root, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(root, folder, name, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        words_add(paths, path);
}

static void add_libraries(GPtrArray *paths, Toolkit toolkit, bool named, const char *const *names)
{
    g_auto(GStrv) roots = list_roots(toolkit, named);
    for (char **root = roots; *root; root++) {
        for (const char *const *name = names; *name; name++) {
            add_existing(paths, *root, "lib64", *name);
            add_existing(paths, *root, "lib", *name);
        }
    }
}

bool toolkit_load(Toolkit toolkit, const char *const *names, const LibrarySymbol *symbols,
                  void *functions, GError **error)
{
    g_autoptr(GPtrArray) paths = words_new();
    add_libraries(paths, toolkit, true, names);
    words_add_all(paths, names);
    add_libraries(paths, toolkit, false, names);
    return library_load(words_lend(paths), symbols, functions, error) != NULL;
}

/* Returns that folder of the first toolkit in which it has the file. */
static char *find_folder(Toolkit toolkit, bool named, const char *folder, const char *file)
{
    g_auto(GStrv) roots = list_roots(toolkit, named);
    for (char **root = roots; *root; root++) {
        g_autofree char *path = g_build_filename(*root, folder, file, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_build_filename(*root, folder, NULL);
    }
    return NULL;
}

char *toolkit_include_folder(Toolkit toolkit, const char *header)
{
    char *folder = find_folder(toolkit, true, "include", header);
    return folder ? folder : find_folder(toolkit, false, "include", header);
}

static char *find_program_folder(Toolkit toolkit, bool named, const char *name)
{
    char *folder = find_folder(toolkit, named, "bin", name);
    return folder ? folder : find_folder(toolkit, named, "llvm/bin", name);
}

char *toolkit_find_program(Toolkit toolkit, const char *name)
{
    g_autofree char *folder = find_program_folder(toolkit, true, name);
    char *on_path = folder ? NULL : g_find_program_in_path(name);
    if (!folder && !on_path)
        folder = find_program_folder(toolkit, false, name);
    return folder ? g_build_filename(folder, name, NULL) : on_path;
}
