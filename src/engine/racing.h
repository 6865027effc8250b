/* The policy of a run that races: slow configs are eliminated early, and the leaders of each
 * problem meet in a final. */
#pragma once

#include "engine/policy.h"

Policy *racing_policy_new(uint64_t seed);
