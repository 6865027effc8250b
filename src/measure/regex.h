#pragma once

#include "measure/parser.h"

/* Takes the time that the spec's regex finds in a line, if it matches. */
void measure_regex_take_line(MeasureParser *parser, const char *line);
