/* Compiles a kernel with NVRTC or hiprtc, whose interfaces are the same. */
#pragma once

#include "backends/gpu/gpu.h"
#include "backends/gpu/prelude.h"
#include "backends/gpu/signature.h"

typedef struct {
    RTC_CALLS(GPU_FIELD)
} RtcCalls;

typedef struct {
    char *log, *code;
    size_t code_size;
} RtcBuild;

typedef struct {
    const char *name;
    const GpuVendor *vendor;
    const RtcCalls *calls;
    /* Loads the library, which fills `calls`. */
    bool (*start)(GError **error);
    /* This is optional. It lists the only folders of headers that the compiler has. */
    GStrv (*list_folders)(void);
    /* This is called just before compiling, and gives the options the form that the compiler needs.
     */
    void (*prepare)(GPtrArray *options, const char *arch);
    /* This is optional. It adds the names and the texts of headers that the compiler lacks. */
    void (*add_headers)(const Prelude *prelude, GPtrArray *names, GPtrArray *texts);
    /* This is optional. It returns advice to follow the error of a failed build, or "". */
    const char *(*advise)(const char *source);
    /* Fills in the kernel's use of resources, and what is missing of its signature. */
    void (*inspect)(const RtcBuild *build, const char *name, Signature *signature);
    /* This is optional. It writes the program's earlier stages beside the binary, as OUT.LEVEL. */
    bool (*keep_stages)(Handle program, const char *out, GError **error);
    /* This is optional. It adds to the compiler's version once the driver has been tried. */
    void (*append_release)(GString *version);
} Rtc;

/* Returns the compilation's architecture, or else that of its device. */
const char *rtc_choose_arch(const Rtc *rtc, const KernelCompilation *compilation, GError **error);
/* Completes the signature of each of the names, and fails if one is left without a symbol. */
bool rtc_inspect_all(const Rtc *rtc, const RtcBuild *build, const char *const *names,
                     GArray *signatures, GError **error);

/* These implement `compiler_version` and `compile` of a Backend, and hand over to nvcc or hipcc
 * where the compilation names it. The version also names the device's architecture, if that device
 * is present. */
char *rtc_version(const Rtc *rtc, const KernelCompilation *compilation, GError **error);
bool rtc_compile(const Rtc *rtc, const KernelCompilation *compilation, GError **error);
