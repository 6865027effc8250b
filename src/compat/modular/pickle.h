/* Writes a Python dict as a pickle. Nothing here reads one. */
#pragma once

#include "compat/modular/dataframe.h"

void pickle_begin(FILE *out);
void pickle_put_text(FILE *out, const char *key, const char *text);
/* The frame is stored as a call of pandas.DataFrame, so it loads in any version of pandas. */
void pickle_put_frame(FILE *out, const char *key, DataFrame *frame);
void pickle_end(FILE *out);
