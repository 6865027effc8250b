/* The types that YAML 1.1 gives to scalars without quotes. */
#pragma once

#include "base/value.h"

/* Null, a boolean, a number, or as text a date or an integer past 64 bits. VALUE_MISSING if it
 * is a string. */
Value scalar_resolve(const char *text);
