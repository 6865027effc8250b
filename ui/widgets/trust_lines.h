/* The lines above a table of results that say how far those can be trusted. */
#pragma once

#include "analysis/rank.h"
#include "ui/draw.h"

/* Returns a GArray of TrustLine. It reads every result, so it belongs in a view's `compute`. */
GArray *trust_lines_new(const Ranking *ranking);
/* The sentences share a line where they fit, and take at most a quarter of `area` off its top. */
void trust_lines_draw(const GArray *trust, Rect *area);
