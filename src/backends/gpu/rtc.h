/* Compiles a kernel with NVRTC or hiprtc, whose interfaces are the same. */
#pragma once

#include "backends/gpu/gpu.h"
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
    /* This is called just before compiling, and adds the options that the compiler needs. */
    void (*prepare)(GPtrArray *options, const char *arch);
    /* Fills in the kernel's use of resources, and what is missing of its signature. */
    void (*inspect)(const RtcBuild *build, const char *name, Signature *signature);
    /* This is optional. It adds to the compiler's version once the driver has been tried. */
    void (*append_release)(GString *version);
} Rtc;

/* These implement `compiler_version` and `compile` of a Backend. The version also names the
 * device's architecture, if that device is present. */
char *rtc_version(const Rtc *rtc, int device, GError **error);
bool rtc_compile(const Rtc *rtc, const KernelCompilation *compilation, GError **error);
