/* The toolchains of C, C++, CUDA and HIP. They read the same variables as make does. */
#include <string.h>

#include "backends/gpu/gpu.h"
#include "backends/target.h"
#include "base/words.h"
#include "build/lang/toolchain.h"

static void add_common_flags(GPtrArray *words, const CompilerFlags *flags)
{
    if (flags->optimization)
        words_add_printf(words, "-O%s", flags->optimization);
    if (flags->experimental)
        words_add(words, "-DUSE_EXPERIMENTAL_KERNELS=1");
    if (flags->no_warnings)
        words_add(words, "-w");
}

/* The levels are Mojo's: none, line-tables and full. */
static void add_debug_level(GPtrArray *words, const char *level, const char *line_tables)
{
    if (level && !g_str_equal(level, "none"))
        words_add(words, g_str_equal(level, "line-tables") ? line_tables : "-g");
}

static void add_c_flags(GPtrArray *words, const CompilerFlags *flags)
{
    add_common_flags(words, flags);
    add_debug_level(words, flags->debug_level, "-g1");
    if (flags->march)
        words_add_printf(words, "-march=%s", flags->march);
}

/* -arch=sm_90a would also compile for plain compute_90, in which Hopper's instructions fail. */
static void add_cuda_arch(GPtrArray *words, const char *arch)
{
    g_autofree char *real = cuda_arch_with_features(arch);
    if (g_str_has_prefix(real, "sm_") && g_str_has_suffix(real, "a"))
        words_add_printf(words, "-gencode=arch=compute_%s,code=%s", real + strlen("sm_"), real);
    else
        words_add_printf(words, "-arch=%s", real);
}

static void add_cuda_flags(GPtrArray *words, const CompilerFlags *flags)
{
    add_common_flags(words, flags);
    add_debug_level(words, flags->debug_level, "-lineinfo");
    if (flags->march)
        words_add_printf(words, "-Xcompiler=-march=%s", flags->march);
    if (flags->target)
        add_cuda_arch(words, target_arch(flags->target));
}

static void add_hip_flags(GPtrArray *words, const CompilerFlags *flags)
{
    add_c_flags(words, flags);
    if (flags->target)
        words_add_printf(words, "--offload-arch=%s", target_arch(flags->target));
}

static bool sets_optimization(const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++) {
        if (g_str_has_prefix(words->pdata[i], "-O"))
            return true;
    }
    return false;
}

static void add_arguments(GPtrArray *words, const Compilation *compilation,
                          const Toolchain *toolchain, const char *variable)
{
    guint first = words->len;
    words_add_variable(words, "CPPFLAGS");
    words_add_variable(words, variable);
    toolchain->add_flags(words, compilation->flags);
    words_add_all(words, compilation->defines);
    words_add(words, compilation->source, "-o", compilation->out);
    words_add_all(words, (const char **)compilation->flags->words);
    /* -O3 is added unless a level is given, so that CFLAGS=-g does not turn optimisation off. */
    if (!sets_optimization(words))
        g_ptr_array_insert(words, (int)first, g_strdup("-O3"));
    words_add_printf(words, "-I%s", compilation->include);
    /* nvcc does not know the host linker's options. */
    if (toolchain != &toolchain_cuda)
        words_add_variable(words, "LDFLAGS");
    words_add_variable(words, "LDLIBS");
    words_add(words, "-lm");
}

static void add_c_arguments(GPtrArray *words, const Compilation *compilation)
{
    add_arguments(words, compilation, &toolchain_c, "CFLAGS");
}

static void add_cxx_arguments(GPtrArray *words, const Compilation *compilation)
{
    add_arguments(words, compilation, &toolchain_cxx, "CXXFLAGS");
}

static void add_cuda_arguments(GPtrArray *words, const Compilation *compilation)
{
    add_arguments(words, compilation, &toolchain_cuda, "NVCCFLAGS");
    for (guint i = 0; i < words->len; i++) {
        if (g_regex_match_simple("^--?(arch|gpu-architecture|gencode|generate-code)\\b",
                                 words->pdata[i], G_REGEX_RAW, 0))
            return;
    }
    if (compilation->arch)
        add_cuda_arch(words, compilation->arch);
}

static void add_hip_arguments(GPtrArray *words, const Compilation *compilation)
{
    add_arguments(words, compilation, &toolchain_hip, "HIPFLAGS");
}

/* nvcc takes a bare comma as the start of another define. */
static void add_cuda_define(GPtrArray *words, const Binding *binding)
{
    toolchain_add_c_define(words, binding);
    g_autofree char *word = g_ptr_array_steal_index(words, words->len - 1);
    GString *escaped = g_string_new(word);
    g_string_replace(escaped, ",", "\\,", 0);
    g_ptr_array_add(words, g_string_free(escaped, false));
}

const Toolchain toolchain_c = {
    .extensions = {".c"},
    .variable = "CC",
    .program = "cc",
    .device = &device_kind_cpu,
    .add_arguments = add_c_arguments,
    .add_flags = add_c_flags,
};

const Toolchain toolchain_cxx = {
    .extensions = {".cpp", ".cc", ".cxx", ".C"},
    .variable = "CXX",
    .program = "c++",
    .device = &device_kind_cpu,
    .add_arguments = add_cxx_arguments,
    .add_flags = add_c_flags,
};

const Toolchain toolchain_cuda = {
    .extensions = {".cu"},
    .variable = "NVCC",
    .program = "nvcc",
    .device = &device_kind_cuda,
    .add_arguments = add_cuda_arguments,
    .add_flags = add_cuda_flags,
    .add_define = add_cuda_define,
};

const Toolchain toolchain_hip = {
    .extensions = {".hip"},
    .variable = "HIPCC",
    .program = "hipcc",
    .device = &device_kind_hip,
    .add_arguments = add_hip_arguments,
    .add_flags = add_hip_flags,
};
