/* Reads the `kernel` key. */
#pragma once

#include "spec/reading.h"

KeyReader kernel_read;
