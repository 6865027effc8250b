/* Writes the statement with which kernel_entry_source calls a C or C++ function. */
#pragma once

#include "spec/kernel.h"

/* `args` are of KernelArg. The statement finds each at its slot of `kbench_v`. */
void host_call_append(GString *out, const char *name, const GPtrArray *args, const Point *point,
                      bool is_cxx);
