/* C and C++, with the variables that make would use. */
#include "base/words.h"
#include "toolchain/toolchain.h"

static void add_arguments(GPtrArray *words, const Compilation *compilation, const char *variable)
{
    /* It comes first so that any level of the user's wins, while CFLAGS=-g still optimises. */
    words_add(words, "-O3");
    words_add_variable(words, "CPPFLAGS");
    words_add_variable(words, variable);
    words_add_all(words, compilation->defines);
    words_add(words, compilation->source, "-o", compilation->out);
    words_add_all(words, (const char **)compilation->flags->words);
    words_add_printf(words, "-I%s", compilation->include);
    words_add_variable(words, "LDFLAGS");
    words_add_variable(words, "LDLIBS");
    words_add(words, "-lm");
    if (compilation->listing)
        words_add(words, "-MD", "-MF", compilation->listing);
}

static void add_c_arguments(GPtrArray *words, const Compilation *compilation)
{
    add_arguments(words, compilation, "CFLAGS");
}

static void add_cxx_arguments(GPtrArray *words, const Compilation *compilation)
{
    add_arguments(words, compilation, "CXXFLAGS");
}

const Toolchain toolchain_c = {
    .extensions = {".c"},
    .variable = "CC",
    .program = "cc",
    .add_arguments = add_c_arguments,
};

const Toolchain toolchain_cxx = {
    .extensions = {".cpp", ".cc", ".cxx", ".C"},
    .variable = "CXX",
    .program = "c++",
    .add_arguments = add_cxx_arguments,
};
