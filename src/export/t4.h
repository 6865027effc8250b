/* T4 is the format for results that Kernel Tuner and KTT share. */
#pragma once

#include <stdio.h>

#include "analysis/rank.h"

/* A point that was only built is left out, because T4 has no status for it. */
void t4_write(FILE *out, const Ranking *ranking, const GArray *rows);
