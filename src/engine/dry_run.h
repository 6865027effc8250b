/* --dryrun: the commands of a run, with nothing built, executed or written. */
#pragma once

#include <stdio.h>

#include "plan/plan.h"

/* A line a command, each distinct build before its first use. */
bool dry_run_print(FILE *out, const Plan *plan, GError **error);
