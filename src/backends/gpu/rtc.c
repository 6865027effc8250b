#include "backends/gpu/rtc.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/json_read.h"
#include "base/words.h"

#define SIGNATURE_SUFFIX ".signature"

static bool signature_write(const char *binary, const Signature *signature, GError **error)
{
    g_autoptr(GString) json = g_string_new("{");
    json_put_text(json, "symbol", signature->symbol);
    if (signature->sizes) {
        json_append_key(json, "sizes");
        g_string_append_c(json, '[');
        for (guint i = 0; i < signature->sizes->len; i++)
            g_string_append_printf(json, "%s%d", i ? ", " : "",
                                   g_array_index(signature->sizes, int, i));
        g_string_append_c(json, ']');
    }
    g_string_append_c(json, '}');
    g_autofree char *path = g_strconcat(binary, SIGNATURE_SUFFIX, NULL);
    return file_write(path, json->str, json->len, error);
}

bool signature_read(const char *binary, Signature *signature, GError **error)
{
    g_autofree char *path = g_strconcat(binary, SIGNATURE_SUFFIX, NULL);
    size_t size;
    g_autofree char *text = file_read(path, G_MAXINT, &size, NULL);
    g_autoptr(json_object) json = text ? json_parse(text, size) : NULL;
    signature->symbol = g_strdup(json_get_text(json, "symbol"));
    if (!signature->symbol)
        return fail_work(error, "%s is missing or damaged", path);
    json_object *sizes = json_get_typed(json, "sizes", json_type_array);
    if (sizes)
        signature->sizes = g_array_new(false, false, sizeof(int));
    for (size_t i = 0; i < json_length(sizes); i++) {
        int bytes = json_object_get_int(json_at(sizes, i));
        g_array_append_val(signature->sizes, bytes);
    }
    return true;
}

void signature_clear(Signature *signature)
{
    g_clear_pointer(&signature->symbol, g_free);
    g_clear_pointer(&signature->sizes, g_array_unref);
}

static void build_clear(RtcBuild *build)
{
    g_free(build->log);
    g_free(build->code);
    signature_clear(&build->signature);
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
static char *expand_name(const KernelCompilation *compilation)
{
    g_autoptr(GRegex) word = g_regex_new("\\b[A-Za-z_]\\w*", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(word, compilation->name, -1, 0, 0, append_expansion,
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

static bool build_program(const Rtc *rtc, Handle program, const char *name, GPtrArray *options,
                          RtcBuild *build, GError **error)
{
    int count = (int)options->len, code = rtc->calls->add_name(program, name);
    if (!code)
        code = rtc->calls->compile(program, count, words_lend(options));
    build->log = fetch_log(rtc->calls, program);
    backend_print_log(build->log, strlen(build->log));
    if (code)
        return fail_work(error, "%s cannot compile %s (status %d)", rtc->name, name, code);
    const char *lowered = NULL;
    if (!rtc->calls->lowered_name(program, name, &lowered))
        build->signature.symbol = g_strdup(lowered);
    if (!fetch_code(rtc, program, build, error))
        return false;
    rtc->inspect(build, name);
    return build->signature.symbol ||
           fail_work(error, "%s cannot tell which __global__ function is %s", rtc->name, name);
}

static bool save_build(const RtcBuild *build, const char *out, GError **error)
{
    const char *names[] = {"registers", "shared (B)", "spills (B)", "stack (B)"};
    const int64_t values[] = {build->registers, build->shared, build->spills, build->stack};
    for (size_t i = 0; build->has_usage && i < G_N_ELEMENTS(names); i++)
        backend_print_metric(names[i], values[i]);
    return signature_write(out, &build->signature, error) &&
           file_write(out, build->code, build->code_size, error);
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
    g_autofree char *name = expand_name(compilation);
    Handle program = NULL;
    if (rtc->calls->create(&program, source, file, 0, NULL, NULL))
        return fail_work(error, "%s cannot take %s", rtc->name, compilation->source);
    g_auto(RtcBuild) build = {0};
    bool built = build_program(rtc, program, name, options, &build, error);
    rtc->calls->destroy(&program);
    return built && save_build(&build, compilation->out, error);
}
