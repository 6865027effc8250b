/* Runs a function of a shared object on the host. References use it without opening it. */
#pragma once

#include "backends/backend.h"

extern const Backend backend_cpu;
