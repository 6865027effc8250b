/* Decides whether a benchmark is built as a shared library, which a lasting worker calls. */
#pragma once

#include "plan/plan.h"

/* It is false wherever a library could give other results than a process for each point. */
bool plan_suits_library(const Plan *plan);
