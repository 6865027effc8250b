/* A toolchain builds or interprets the sources of one language, when the spec has no command of its
 * own. */
#pragma once

#include "base/point.h"
#include "device/device.h"

/* The compiler options of the command line. All may be zero. */
typedef struct {
    GStrv words; /* --build-opts */
    char *optimization, *debug_level, *target, *march;
    bool experimental, no_warnings;
} CompilerFlags;

typedef struct {
    const CompilerFlags *flags;
    const char *const *defines;
    const char *source, *out;
    const char *include;  /* the folder that holds kbench.h */
    bool hints_at_launch; /* it may name the launch of the point, which does not change the binary's
                             meaning */
    bool sweep;
    const char *arch; /* of the GPU that a CUDA program will run on; or NULL */
} Compilation;

typedef struct {
    const char *extensions[6];
    /* The compiler or interpreter is the words of this variable, or else this program. */
    const char *variable, *program;
    const DeviceKind *device; /* what its programs run on; NULL if that may be anything */

    /* Appends the words that follow the compiler's own. It is NULL if the source is interpreted. */
    void (*add_arguments)(GPtrArray *words, const Compilation *compilation);
    /* Appends all the flags except their `words`, as this compiler spells them. */
    void (*add_flags)(GPtrArray *words, const CompilerFlags *flags);
    /* If this is NULL, toolchain_add_c_define is used. */
    void (*add_define)(GPtrArray *words, const Binding *binding);

    /* These are NULL unless a benchmark can be built as a shared library. The second writes,
     * beside `out`, the file that the arguments of the third name. */
    bool (*can_be_library)(const char *source);
    bool (*write_entry)(const char *source, const char *out, GError **error);
    void (*add_library_arguments)(GPtrArray *words, const Compilation *compilation);
} Toolchain;

extern const Toolchain toolchain_c, toolchain_cxx, toolchain_cuda, toolchain_hip, toolchain_mojo,
    toolchain_python, toolchain_shell;

/* Chooses by the extension of `path`, and returns NULL if that is not known. */
const Toolchain *toolchain_for(const char *path);
/* Returns the toolchain whose compiler is called `program`, or NULL. */
const Toolchain *toolchain_of_compiler(const char *program);
/* Returns the main extension of each toolchain, as in ".c .cpp .cu". */
char *toolchain_list_extensions(void);

void toolchain_add_program(const Toolchain *toolchain, GPtrArray *words);
/* Returns the defines of the parameters that are not given at run time. With no toolchain, they are
 * in C's form. */
GStrv toolchain_defines(const Toolchain *toolchain, const Point *point);

/* Adds -DNAME=VALUE. A boolean is 1 or 0, since `#if True` is false and gives no warning. */
void toolchain_add_c_define(GPtrArray *words, const Binding *binding);
