/* Holds the names that a spec uses against the parameters that it has. */
#pragma once

#include "spec/spec.h"

/* Call it once all files are read and the overrides applied. It may add warnings. */
bool names_check(Spec *spec, GError **error);
