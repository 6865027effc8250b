#include "backends/gpu/rtc.h"

#include <string.h>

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

char *rtc_version(const Rtc *rtc, int device, GError **error)
{
    if (!rtc->start(error))
        return NULL;
    int major = 0, minor = 0;
    rtc->calls->version(&major, &minor);
    const char *arch = device_arch(rtc, device, NULL);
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

static bool build_program(const Rtc *rtc, Handle program, const char *const *names,
                          GPtrArray *options, const char *out, GError **error)
{
    int count = (int)options->len, code = 0;
    for (const char *const *name = names; *name && !code; name++)
        code = rtc->calls->add_name(program, *name);
    if (!code)
        code = rtc->calls->compile(program, count, words_lend(options));
    g_auto(RtcBuild) build = {.log = fetch_log(rtc->calls, program)};
    backend_print_log(build.log, strlen(build.log));
    if (code)
        return fail_work(error, "%s cannot compile %s (status %d)", rtc->name, *names, code);
    if (!fetch_code(rtc, program, &build, error))
        return false;
    g_autoptr(GArray) signatures = signatures_new(g_strv_length((char **)names));
    for (guint i = 0; names[i]; i++) {
        Signature *signature = &g_array_index(signatures, Signature, i);
        const char *lowered = NULL;
        if (!rtc->calls->lowered_name(program, names[i], &lowered))
            signature->symbol = g_strdup(lowered);
        rtc->inspect(&build, names[i], signature);
        if (!signature->symbol)
            return fail_work(error, "%s cannot tell which __global__ function is %s", rtc->name,
                             names[i]);
    }
    return signatures_save(out, signatures, error) &&
           file_write(out, build.code, build.code_size, error);
}

bool rtc_compile(const Rtc *rtc, const KernelCompilation *compilation, GError **error)
{
    if (!rtc->start(error))
        return false;
    const char *arch =
        compilation->arch ? compilation->arch : device_arch(rtc, compilation->device, error);
    g_autofree char *source = arch ? backend_read_source(compilation->source, error) : NULL;
    if (!source)
        return false;
    g_autoptr(GPtrArray) options = words_new();
    words_add_all(options, compilation->options);
    rtc->prepare(options, arch);
    g_autofree char *file = g_path_get_basename(compilation->source);
    g_autoptr(GPtrArray) names = words_new();
    for (const char *const *name = compilation->names; *name; name++)
        g_ptr_array_add(names, expand_name(compilation, *name));
    Handle program = NULL;
    if (rtc->calls->create(&program, source, file, 0, NULL, NULL))
        return fail_work(error, "%s cannot take %s", rtc->name, compilation->source);
    bool built = build_program(rtc, program, words_lend(names), options, compilation->out, error);
    rtc->calls->destroy(&program);
    return built;
}
