/* The reader of the `custom` key. */
#pragma once

#include "spec/reader.h"

KeyReader custom_read;
