/* Gets listings of generated code from a build's binary, with no device. */
#pragma once

#include <stdbool.h>

#include "analysis/listing.h"

/* Returns a bit for each CodeLevel that the binary holds, or that was kept beside it. */
unsigned disassemble_levels(const char *binary, GError **error);
/* The level must be one of those. It fails if the tool that reads it is not installed. */
char *disassemble(const char *binary, CodeLevel level, GError **error);
