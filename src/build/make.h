/* make does not know that flags have changed, so it would link the objects of another config. */
#pragma once

#include <glib.h>

/* Adds the variable that tells make to remake every target. It does not suit Automake's makefiles,
 * which would make themselves anew with tools that may be missing. */
void make_add_remake_variable(GPtrArray *env);
