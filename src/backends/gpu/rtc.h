/* Compiles a kernel with NVRTC or hiprtc, whose interfaces are the same. */
#pragma once

#include "backends/gpu/gpu.h"

typedef struct {
    RTC_CALLS(GPU_FIELD)
} RtcCalls;

/* What the worker must know to call a kernel. It is kept as JSON in a file beside the binary. */
typedef struct {
    char *symbol;  /* the lowered name */
    GArray *sizes; /* of int: each parameter's bytes; or NULL */
} Signature;

bool signature_read(const char *binary, Signature *signature, GError **error);
void signature_clear(Signature *signature);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Signature, signature_clear)

typedef struct {
    char *log, *code;
    size_t code_size;
    Signature signature;
    bool has_usage;
    int64_t registers, spills, stack; /* of a thread; the last two in bytes */
    int64_t shared;                   /* static bytes of a block */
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
    void (*inspect)(RtcBuild *build, const char *name);
    /* This is optional. It adds to the compiler's version once the driver has been tried. */
    void (*append_release)(GString *version);
} Rtc;

/* These implement `compiler_version` and `compile` of a Backend. The version also names the
 * device's architecture, if that device is present. */
char *rtc_version(const Rtc *rtc, int device, GError **error);
bool rtc_compile(const Rtc *rtc, const KernelCompilation *compilation, GError **error);
