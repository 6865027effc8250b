/* The `measure` key of a spec. */
#pragma once

#include "spec/reading.h"

bool measure_read(const Reading *reading, const Node *node, GError **error);
