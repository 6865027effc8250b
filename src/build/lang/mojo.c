/* Mojo's toolchain. Its words are in the order in which Modular's kbench gives them. */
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
};
