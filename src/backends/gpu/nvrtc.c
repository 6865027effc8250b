#include "backends/gpu/nvrtc.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/nvcc_options.h"
#include "backends/gpu/std_headers.h"
#include "base/error.h"
#include "base/file.h"
#include "base/words.h"

typedef struct {
    RtcCalls common;
    PTX_CALLS(GPU_FIELD)
} NvrtcCalls;

#define COMPILER(field, parameters, name, hip)                                                     \
    GPU_SYMBOL(NvrtcCalls, common.field, #name, NULL, false)
#define OPTIONAL(field, parameters, name, older) GPU_SYMBOL(NvrtcCalls, field, #name, NULL, true)
static const LibrarySymbol symbols[] = {RTC_CALLS(COMPILER) PTX_CALLS(OPTIONAL){0}};

static NvrtcCalls nvrtc;

/* Returns 0 if there is no driver. Asking does not start it. */
static int driver_major(void)
{
    int (*get_version)(int *) = NULL;
    const LibrarySymbol symbol[] = {{.name = "cuDriverGetVersion"}, {0}};
    int version = 0;
    bool is_known =
        library_load((const char *[]){"libcuda.so.1", NULL}, symbol, (void *)&get_version, NULL) &&
        !get_version(&version);
    return is_known ? version / 1000 : 0;
}

/* A driver cannot load code from a later major release, so such an NVRTC is the last choice. */
static bool start(GError **error)
{
    enum { NEWEST = 13, OLDEST = 11 };
    const char *names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so",
                           NULL};
    int driver = driver_major();
    if (driver >= OLDEST && driver < NEWEST) {
        const char *older[] = {names[NEWEST - driver], names[NEWEST - OLDEST], NULL};
        if (toolkit_load(TOOLKIT_CUDA, older, symbols, &nvrtc, NULL))
            return true;
    }
    return toolkit_load(TOOLKIT_CUDA, names, symbols, &nvrtc, error) ||
           fail_within(
               error,
               "no NVRTC (set CUDA_HOME to a CUDA toolkit, or install nvidia-cuda-nvrtc with pip)");
}

static char *library_folder(void)
{
    Dl_info info;
    g_autofree char *path =
        dladdr((void *)nvrtc.common.version, &info) ? realpath(info.dli_fname, NULL) : NULL;
    return g_path_get_dirname(path ? path : "/");
}

static void add_folder(GPtrArray *folders, const char *from, const char *relative)
{
    g_autofree char *folder = g_canonicalize_filename(relative, from);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        words_add(folders, folder);
}

/* The headers must be of NVRTC's own release, so those beside it come first. For CUDA 12, pip puts
 * each package in a folder of its own. */
static GStrv list_folders(void)
{
    static const char *const places[] = {"../include", "../include/cccl",
                                         "../../cuda_runtime/include", "../../cuda_cccl/include",
                                         "../../cuda_nvcc/include"};
    g_autofree char *home = library_folder();
    GPtrArray *folders = words_new();
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        add_folder(folders, home, places[i]);
    g_autofree char *header = prelude_find_header(words_lend(folders), "cuda_fp16.h");
    g_autofree char *other = header ? NULL : toolkit_include_folder(TOOLKIT_CUDA, "cuda_fp16.h");
    if (other) {
        add_folder(folders, other, ".");
        add_folder(folders, other, "cccl");
    }
    return words_finish(folders);
}

static void prepare(GPtrArray *options, const char *arch)
{
    int major = 0, minor = 0;
    nvrtc.common.version(&major, &minor);
    /* NVRTC looks for this library only on the library path, unless it is already loaded. */
    g_autofree char *home = library_folder();
    g_autofree char *builtins = g_strdup_printf("libnvrtc-builtins.so.%d.%d", major, minor);
    g_autofree char *beside = g_build_filename(home, builtins, NULL);
    if (!library_load((const char *[]){beside, NULL}, &(LibrarySymbol){0}, NULL, NULL))
        toolkit_load(TOOLKIT_CUDA, (const char *[]){builtins, NULL}, &(LibrarySymbol){0}, NULL,
                     NULL);
    nvcc_options_adapt(options, true);
    g_autofree char *real = major >= 12 ? cuda_arch_with_features(arch) : g_strdup(arch);
    words_add_printf(options, "--gpu-architecture=%s", real);
    words_add(options, "--ptxas-options=-v", "--device-as-default-execution-space");
    /* nvcc offers INFINITY, M_PI and NULL without being asked. */
    words_add(options, "--pre-include=cmath", "--pre-include=cstddef");
    /* NVRTC's own cache would start the driver, and a hit in it reports no registers. */
    if (major * 100 + minor >= 1209)
        words_add(options, "--no-cache");
}

static const char *advise(const char *source)
{
    bool has_host_code = g_regex_match_simple("<<<|\\bmain\\s*\\(|\\bcudaM[ae]|std::(vector|string|"
                                              "cout)|thrust|__host__\\s++(?!__device__)",
                                              source, G_REGEX_RAW, 0);
    return has_host_code ? "; a file with host code needs `compiler: nvcc`" : "";
}

/* Returns the number that stands before `unit`, or zero if `unit` is not there. */
static int64_t number_before(const char *text, const char *unit)
{
    const char *at = strstr(text, unit);
    while (at && at > text && g_ascii_isdigit(at[-1]))
        at--;
    return at ? g_ascii_strtoll(at, NULL, 10) : 0;
}

/* ptxas reports on each function of the file, and each report ends with the line of its
 * registers. */
static void inspect(const RtcBuild *build, G_GNUC_UNUSED const char *name, Signature *signature)
{
    if (!signature->symbol)
        return;
    g_autofree char *heading = g_strdup_printf("properties for %s\n", signature->symbol);
    const char *start = strstr(build->log, heading);
    const char *last = start ? strstr(start, " registers") : NULL;
    if (!last)
        return;
    g_autofree char *report = g_strndup(start, last - start + strcspn(last, "\n"));
    signature->has_usage = true;
    signature->registers = number_before(report, " registers");
    signature->shared = number_before(report, " bytes smem");
    signature->spills = number_before(report, " bytes spill stores");
    signature->stack = number_before(report, " bytes stack frame");
}

static bool keep_ptx(Handle program, const char *out, GError **error)
{
    size_t size = 0;
    if (!nvrtc.ptx_size || !nvrtc.ptx || nvrtc.ptx_size(program, &size) || size <= 1)
        return true;
    g_autofree char *text = g_malloc0(size), *path = g_strconcat(out, ".ptx", NULL);
    return nvrtc.ptx(program, text) || file_write(path, text, size - 1, error);
}

const Rtc rtc_nvidia = {
    .name = "NVRTC",
    .vendor = &gpu_vendor_nvidia,
    .calls = &nvrtc.common,
    .start = start,
    .list_folders = list_folders,
    .prepare = prepare,
    .add_headers = std_headers_add,
    .advise = advise,
    .inspect = inspect,
    .keep_stages = keep_ptx,
};
