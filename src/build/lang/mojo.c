/* Mojo's toolchain. Its words are in the order in which Modular's kbench gives them.
 *
 * A shared library may not define `main`, so a library is built from a small entry file, which
 * imports the benchmark as a module and exports `int benchmark_entry(void)`. */
#include <string.h>

#include "base/file.h"
#include "base/words.h"
#include "build/lang/toolchain.h"

static void add_flags(GPtrArray *words, const CompilerFlags *flags)
{
    if (flags->debug_level)
        words_add(words, "--debug-level", flags->debug_level);
    if (flags->optimization)
        words_add_printf(words, "-O%s", flags->optimization);
    if (flags->experimental)
        words_add(words, "-D", "USE_EXPERIMENTAL_KERNELS=1");
    if (flags->target)
        words_add(words, "--target-accelerator", flags->target);
    if (flags->march)
        words_add(words, "--march", flags->march);
    if (flags->no_warnings)
        words_add(words, "--disable-warnings");
}

/* A program starts with the seed 0, so each call does too. */
static const char entry_source[] =
    "from std.random import seed\n"
    "from std.runtime import initialize_runtime\n"
    "from std.sys import stderr\n"
    "\n"
    "def call_benchmark() raises:\n"
    "    benchmark_main()\n"
    "\n"
    "@export\n"
    "def benchmark_entry() abi(\"C\") -> Int32:\n"
    "    initialize_runtime()\n"
    "    seed(0)\n"
    "    try:\n"
    "        call_benchmark()\n"
    "    except error:\n"
    "        print(\"Unhandled exception caught during execution:\", error, file=stderr)\n"
    "        return 1\n"
    "    return 0\n";

static char *entry_path(const char *out)
{
    return g_strconcat(out, ".entry.mojo", NULL);
}

/* Returns the source's path without its suffix. */
static char *module_path(const char *source)
{
    return g_strndup(source, strrchr(source, '.') - source);
}

/* An import must find the source itself, and not a package of the same name. */
static bool can_be_library(const char *source)
{
    static const char *const packages[] = {"", ".mojopkg", ".mojoc", ".\U0001F4E6"};
    g_autofree char *module = module_path(source);
    for (size_t i = 0; i < G_N_ELEMENTS(packages); i++) {
        g_autofree char *path = g_strconcat(module, packages[i], NULL);
        if (g_file_test(path, *packages[i] ? G_FILE_TEST_EXISTS : G_FILE_TEST_IS_DIR))
            return false;
    }
    return g_regex_match_simple("(^|/)[\\w-]+\\.mojo$", source, G_REGEX_RAW, 0);
}

static bool write_entry(const char *source, const char *out, GError **error)
{
    g_autofree char *module = module_path(source);
    g_autofree char *name = g_path_get_basename(module);
    g_autofree char *text =
        g_strdup_printf("from `%s` import main as benchmark_main\n%s", name, entry_source);
    g_autofree char *path = entry_path(out);
    return file_write(path, text, strlen(text), error);
}

/* The source's folder is searched first, as it is for a program. */
static void add_library_arguments(GPtrArray *words, const Compilation *compilation)
{
    g_autofree char *folder = g_path_get_dirname(compilation->source);
    g_autofree char *entry = entry_path(compilation->out);
    words_add(words, "build", "--emit", "shared-lib", "-I", folder);
    words_add_all(words, (const char **)compilation->flags->words);
    add_flags(words, compilation->flags);
    words_add(words, "-D", "KBENCH_USE_ENV_ARGS=True");
    words_add_all(words, compilation->defines);
    words_add(words, entry, "-o", compilation->out);
}

static void add_arguments(GPtrArray *words, const Compilation *compilation)
{
    words_add(words, "build");
    words_add_all(words, (const char **)compilation->flags->words);
    add_flags(words, compilation->flags);
    if (compilation->sweep) {
        g_autofree char *folder = g_path_get_dirname(compilation->source);
        words_add(words, "-I", folder);
    }
    words_add_all(words, compilation->defines);
    words_add(words, compilation->source, "-o", compilation->out);
}

static void add_define(GPtrArray *words, const Binding *binding)
{
    g_autofree char *value = value_to_string(binding->value);
    words_add(words, "-D");
    words_add_printf(words, "%s=%s", binding->param.name, value);
}

const Toolchain toolchain_mojo = {
    .extensions = {".mojo", ".\U0001F525"},
    .variable = "MODULAR_MOJO_MAX_DRIVER_PATH",
    .program = "mojo",
    .add_arguments = add_arguments,
    .add_flags = add_flags,
    .add_define = add_define,
    .can_be_library = can_be_library,
    .write_entry = write_entry,
    .add_library_arguments = add_library_arguments,
};
