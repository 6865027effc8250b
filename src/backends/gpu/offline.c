#include "backends/gpu/offline.h"

#include <string.h>

#include "backends/gpu/nvcc_options.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/words.h"

#define MARKER "kbench_kernel_"

static bool is_nvcc(const KernelCompilation *compilation)
{
    return g_str_equal(compilation->compiler, "nvcc");
}

static GPtrArray *start_command(const KernelCompilation *compilation)
{
    GPtrArray *argv = words_new();
    if (words_add_variable(argv, is_nvcc(compilation) ? "NVCC" : "HIPCC"))
        return argv;
    g_autofree char *program = toolkit_find_program(
        is_nvcc(compilation) ? TOOLKIT_CUDA : TOOLKIT_ROCM, compilation->compiler);
    words_add(argv, program ? program : compilation->compiler);
    return argv;
}

/* The compiler stays in our process group, so that whatever ends this build ends it too. Both of
 * its streams are added to `log`. */
static bool run(const KernelCompilation *compilation, GPtrArray *argv, GString *log, GError **error)
{
    g_autofree char *out = NULL, *err = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)words_lend(argv), NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out,
                      &err, &status, NULL))
        return fail_work(error, "cannot start %s (install it, or set %s)", (char *)argv->pdata[0],
                         is_nvcc(compilation) ? "NVCC" : "HIPCC");
    g_string_append(g_string_append(log, out), err);
    return !status || fail_work(error, "%s failed", compilation->compiler);
}

char *offline_version(const KernelCompilation *compilation, GError **error)
{
    g_autoptr(GPtrArray) argv = start_command(compilation);
    g_autoptr(GString) log = g_string_new(NULL);
    words_add(argv, "--version");
    if (!run(compilation, argv, log, error))
        return NULL;
    const char *line = strstr(log->str, is_nvcc(compilation) ? "Cuda compilation" : "HIP version");
    line = line ? line : log->str;
    return g_strdup_printf("%s (%.*s)", compilation->compiler, (int)strcspn(line, "\n"), line);
}

/* Taking each kernel's address makes the compiler instantiate it. */
static char *write_source(const KernelCompilation *compilation, const Prelude *prelude,
                          GError **error)
{
    g_autoptr(GString) text = g_string_new(prelude->source);
    for (int i = 0; compilation->names[i]; i++)
        g_string_append_printf(
            text, "extern \"C\" { %s const void *" MARKER "%d = (const void *)(%s); }\n",
            is_nvcc(compilation) ? "__device__" : "", i, compilation->names[i]);
    g_autofree char *path = g_build_filename(
        prelude->folder, is_nvcc(compilation) ? "kbench_source.cu" : "kbench_source.hip", NULL);
    return file_write(path, text->str, text->len, error) ? g_steal_pointer(&path) : NULL;
}

/* The PTX tells each kernel's lowered name, as the value of its marker. The markers are then
 * emptied, since device code that holds a kernel's address is meant for dynamic parallelism. */
static bool read_markers(const char *path, GArray *signatures, GError **error)
{
    g_autofree char *ptx = file_read(path, G_MAXINT, NULL, error);
    if (!ptx)
        return false;
    g_autoptr(GRegex) marker = g_regex_new("(" MARKER "(\\d+)) = ([\\w$]+);", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *release = strstr(ptx, ", release ");
    for (g_regex_match(marker, ptx, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *digits = g_match_info_fetch(match, 2);
        guint64 index = g_ascii_strtoull(digits, NULL, 10);
        g_autofree char *symbol = g_match_info_fetch(match, 3);
        g_autofree char *entry = g_strconcat(".entry ", symbol, "(", NULL);
        if (index >= signatures->len || !strstr(ptx, entry))
            continue;
        Signature *signature = &g_array_index(signatures, Signature, index);
        g_free(signature->symbol);
        signature->symbol = g_steal_pointer(&symbol);
        signature->cuda_major =
            release ? (int)g_ascii_strtoll(release + strlen(", release "), NULL, 10) : 0;
    }
    g_autofree char *plain = g_regex_replace(marker, ptx, -1, 0, "\\1;", 0, NULL);
    return file_write(path, plain, strlen(plain), error);
}

static bool run_stage(const KernelCompilation *compilation, Prelude *prelude,
                      const char *const *words, GString *log, GError **error)
{
    g_autoptr(GPtrArray) argv = start_command(compilation);
    words_add_all(argv, words_lend(prelude->options));
    words_add_all(argv, words);
    return run(compilation, argv, log, error);
}

static bool run_nvcc(const KernelCompilation *compilation, Prelude *prelude, const char *source,
                     const char *arch, GArray *signatures, GString *log, GError **error)
{
    g_autofree char *ptx = g_strconcat(compilation->out, ".ptx", NULL);
    g_autofree char *real = cuda_arch_with_features(arch);
    nvcc_options_adapt(prelude->options, false);
    return run_stage(compilation, prelude,
                     (const char *[]){"-ptx", "-arch", real, source, "-o", ptx, NULL}, log,
                     error) &&
           read_markers(ptx, signatures, error) &&
           run_stage(compilation, prelude,
                     (const char *[]){"-cubin", "-arch", real, "-Xptxas=-v", ptx, "-o",
                                      compilation->out, NULL},
                     log, error);
}

static bool run_hipcc(const KernelCompilation *compilation, Prelude *prelude, const char *source,
                      const char *arch, GString *log, GError **error)
{
    g_autofree char *target = g_strconcat("--offload-arch=", arch, NULL);
    return run_stage(compilation, prelude,
                     (const char *[]){"--genco", target, "-include", "hip/hip_runtime.h", source,
                                      "-o", compilation->out, NULL},
                     log, error);
}

bool offline_compile(const Rtc *rtc, const KernelCompilation *compilation, GError **error)
{
    const char *arch = rtc_choose_arch(rtc, compilation, error);
    g_autoptr(Prelude) prelude = arch ? prelude_new(compilation, NULL, error) : NULL;
    g_autofree char *source = prelude ? write_source(compilation, prelude, error) : NULL;
    if (!source)
        return false;
    g_autoptr(GArray) signatures = signatures_new(g_strv_length((char **)compilation->names));
    g_autoptr(GString) log = g_string_new(NULL);
    bool is_built = is_nvcc(compilation)
                        ? run_nvcc(compilation, prelude, source, arch, signatures, log, error)
                        : run_hipcc(compilation, prelude, source, arch, log, error);
    backend_print_log(log->str, log->len);
    RtcBuild build = {.log = log->str};
    g_autofree char *code = build.code =
        is_built ? file_read(compilation->out, G_MAXINT, &build.code_size, error) : NULL;
    return code && rtc_inspect_all(rtc, &build, compilation->names, signatures, error) &&
           signatures_save(compilation->out, signatures, error);
}
