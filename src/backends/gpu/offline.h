/* Compiles a kernel with nvcc or hipcc. They take longer than the run-time compilers, but they
 * accept host code and all of the standard library. */
#pragma once

#include "backends/gpu/rtc.h"

/* These implement `compiler_version` and `compile` of a Backend, for the compiler that the
 * compilation names. `rtc` is the same vendor's run-time compiler. */
char *offline_version(const KernelCompilation *compilation, GError **error);
bool offline_compile(const Rtc *rtc, const KernelCompilation *compilation, GError **error);
