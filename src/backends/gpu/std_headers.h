/* NVRTC has no standard headers. These stand in for them, with what device code can use. */
#pragma once

#include "backends/gpu/prelude.h"

/* Adds the name and the text of each header that the user's own folders lack. */
void std_headers_add(const Prelude *prelude, GPtrArray *names, GPtrArray *texts);
