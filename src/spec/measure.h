/* The `measure` key of a spec. */
#pragma once

#include "spec/reader.h"

bool measure_read(const SpecReader *reader, const Node *node, GError **error);
