/* Reads the kernels' metadata in an AMD code object, which is a MessagePack map in an ELF note. */
#pragma once

#include "backends/gpu/rtc.h"

/* This is `inspect` of an Rtc. It changes nothing if the code has no such note. */
void amd_metadata_inspect(const RtcBuild *build, const char *name, Signature *signature);
