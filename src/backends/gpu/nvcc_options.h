/* People write a kernel's options for nvcc, whichever compiler then gets them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Leaves out the options that choose an architecture or a kind of output, which kbench does itself.
 * For NVRTC, it also leaves out those that concern only host code, and spells the rest its way. */
void nvcc_options_adapt(GPtrArray *options, bool for_nvrtc);
