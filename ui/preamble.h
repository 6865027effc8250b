/* The top of Compare: which runs these are, how each did overall, and how they differ. */
#pragma once

#include "ui/draw.h"
#include "ui/lineup.h"

/* Takes the rows that it needs off `area`. `note` goes in the corner. */
void preamble_draw(const Lineup *lineup, const char *note, Rect *area);
