/* Reads what an AMD code object says of its kernels: a MessagePack map in an ELF note. */
#pragma once

#include "backends/gpu/rtc.h"

/* As Rtc's `inspect`. It changes nothing if the code has no such note. */
void amd_metadata_inspect(RtcBuild *build, const char *name);
