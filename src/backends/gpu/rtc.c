#include "backends/gpu/rtc.h"

#include <string.h>

#include "backends/gpu/offline.h"
#include "base/error.h"
#include "base/file.h"
#include "base/words.h"

static void build_clear(RtcBuild *build)
{
    g_free(build->log);
    g_free(build->code);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RtcBuild, build_clear)

static const char *device_arch(const Rtc *rtc, int ordinal, GError **error)
{
    Device device = {0};
    if (gpu_describe(rtc->vendor, ordinal, &device, error))
        return device.limits.arch;
    fail_within(error, "no GPU to compile for, and no --target-accelerator");
    return NULL;
}

const char *rtc_choose_arch(const Rtc *rtc, const KernelCompilation *compilation, GError **error)
{
    return compilation->arch ? compilation->arch : device_arch(rtc, compilation->device, error);
}

static bool is_offline(const Rtc *rtc, const KernelCompilation *compilation)
{
    return compilation->compiler && g_ascii_strcasecmp(compilation->compiler, rtc->name) != 0;
}

char *rtc_version(const Rtc *rtc, const KernelCompilation *compilation, GError **error)
{
    if (is_offline(rtc, compilation))
        return offline_version(compilation, error);
    if (!rtc->start(error))
        return NULL;
    int major = 0, minor = 0;
    rtc->calls->version(&major, &minor);
    const char *arch = device_arch(rtc, compilation->device, NULL);
    GString *version = g_string_new(NULL);
    g_string_printf(version, "%s %d.%d", rtc->name, major, minor);
    if (rtc->append_release)
        rtc->append_release(version);
    if (arch)
        g_string_append_printf(version, " for %s", arch);
    return g_string_free(version, false);
}

static gboolean append_expansion(const GMatchInfo *match, GString *out, void *options)
{
    g_autofree char *word = g_match_info_fetch(match, 0);
    g_autofree char *prefix = g_strconcat("-D", word, "=", NULL);
    const char *value = word;
    for (char **option = options; *option; option++)
        if (g_str_has_prefix(*option, prefix))
            value = *option + strlen(prefix);
    g_string_append(out, value);
    return false;
}

/* Puts the values of the defines into a kernel's name, since ROCm 5 looks the name up by its
 * text. */
static char *expand_name(const KernelCompilation *compilation, const char *name)
{
    g_autoptr(GRegex) word = g_regex_new("\\b[A-Za-z_]\\w*", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(word, name, -1, 0, 0, append_expansion,
                                (void *)compilation->options, NULL);
}

/* NVRTC's log has NULs between its parts, which this removes. */
static char *fetch_log(const RtcCalls *calls, Handle program)
{
    size_t size = 0;
    calls->log_size(program, &size);
    char *log = g_malloc0(size + 1), *to = log;
    if (size)
        calls->log(program, log);
    for (size_t i = 0; i < size; i++)
        if (log[i])
            *to++ = log[i];
    *to = '\0';
    return log;
}

static bool fetch_code(const Rtc *rtc, Handle program, RtcBuild *build, GError **error)
{
    if (rtc->calls->code_size(program, &build->code_size) || !build->code_size)
        return fail_work(error, "%s made no machine code: the target must be a real architecture",
                         rtc->name);
    build->code = g_malloc0(build->code_size);
    return !rtc->calls->code(program, build->code) ||
           fail_work(error, "%s does not hand over its code", rtc->name);
}

bool rtc_inspect_all(const Rtc *rtc, const RtcBuild *build, const char *const *names,
                     GArray *signatures, GError **error)
{
    for (guint i = 0; names[i]; i++) {
        Signature *signature = &g_array_index(signatures, Signature, i);
        rtc->inspect(build, names[i], signature);
        if (!signature->symbol)
            return fail_work(error, "the compiler cannot tell which __global__ function is %s",
                             names[i]);
    }
    return true;
}

static bool build_program(const Rtc *rtc, Handle program, const char *const *names,
                          Prelude *prelude, const char *out, GError **error)
{
    int count = (int)prelude->options->len, code = 0;
    for (const char *const *name = names; *name && !code; name++)
        code = rtc->calls->add_name(program, *name);
    if (!code)
        code = rtc->calls->compile(program, count, words_lend(prelude->options));
    g_auto(RtcBuild) build = {.log = fetch_log(rtc->calls, program)};
    backend_print_log(build.log, strlen(build.log));
    if (code)
        return fail_work(error, "%s cannot compile %s (status %d)%s", rtc->name, *names, code,
                         rtc->advise ? rtc->advise(prelude->source) : "");
    g_autoptr(GArray) signatures = signatures_new(g_strv_length((char **)names));
    for (guint i = 0; names[i]; i++) {
        Signature *signature = &g_array_index(signatures, Signature, i);
        const char *lowered = NULL;
        if (!rtc->calls->lowered_name(program, names[i], &lowered))
            signature->symbol = g_strdup(lowered);
        if (rtc->vendor->kind == &device_kind_cuda)
            rtc->calls->version(&signature->cuda_major, &(int){0});
    }
    return fetch_code(rtc, program, &build, error) &&
           (!rtc->keep_stages || rtc->keep_stages(program, out, error)) &&
           rtc_inspect_all(rtc, &build, names, signatures, error) &&
           signatures_save(out, signatures, error) &&
           file_write(out, build.code, build.code_size, error);
}

static Handle create_program(const Rtc *rtc, const Prelude *prelude, const char *path,
                             GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    g_autoptr(GPtrArray) texts = words_new();
    if (rtc->add_headers)
        rtc->add_headers(prelude, names, texts);
    g_autofree char *file = g_path_get_basename(path);
    Handle program = NULL;
    if (!rtc->calls->create(&program, prelude->source, file, (int)names->len,
                            (const char **)texts->pdata, (const char **)names->pdata))
        return program;
    fail_work(error, "%s cannot take %s", rtc->name, path);
    return NULL;
}

bool rtc_compile(const Rtc *rtc, const KernelCompilation *compilation, GError **error)
{
    if (is_offline(rtc, compilation))
        return offline_compile(rtc, compilation, error);
    const char *arch = rtc->start(error) ? rtc_choose_arch(rtc, compilation, error) : NULL;
    if (!arch)
        return false;
    g_auto(GStrv) folders = rtc->list_folders ? rtc->list_folders() : NULL;
    g_autoptr(Prelude) prelude = prelude_new(compilation, (const char **)folders, error);
    Handle program = prelude ? create_program(rtc, prelude, compilation->source, error) : NULL;
    if (!program)
        return false;
    rtc->prepare(prelude->options, arch);
    for (char **folder = folders; folder && *folder; folder++)
        words_add_printf(prelude->options, "-I%s", *folder);
    g_autoptr(GPtrArray) names = words_new();
    for (const char *const *name = compilation->names; *name; name++)
        g_ptr_array_add(names, expand_name(compilation, *name));
    bool built = build_program(rtc, program, words_lend(names), prelude, compilation->out, error);
    rtc->calls->destroy(&program);
    return built;
}
