/* Reads the `kernel` key. */
#pragma once

#include "spec/reader.h"

KeyReader kernel_read;
