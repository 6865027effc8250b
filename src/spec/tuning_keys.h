/* Reads the keys of spec/tuning.h. */
#pragma once

#include "spec/reader.h"

KeyReader tuning_read_objective, tuning_read_search, tuning_read_race;
