/* `sweep: true`: a group is one process, which gets each $ parameter as a comma list. */
#pragma once

#include "spec/reader.h"

KeyReader sweep_read;

/* Makes one point of each group of a sweep. Call it once the overrides are applied. */
bool sweep_collapse(Spec *spec, GError **error);
