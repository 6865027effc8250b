/* The reader of the `custom` key. */
#pragma once

#include "spec/reading.h"

KeyReader custom_read;
