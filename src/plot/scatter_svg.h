/* Draws a scatter or a roofline as SVG. */
#pragma once

#include "analysis/scatter.h"

char *scatter_svg(const Scatter *scatter, const char *title);
