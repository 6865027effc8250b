/* Prints the commands of a run for --dryrun. Nothing is built, executed or written. */
#pragma once

#include <stdio.h>

#include "plan/plan.h"

/* Each command is one line, and each distinct build comes before its first use. */
bool dry_run_print(FILE *out, const Plan *plan, GError **error);
