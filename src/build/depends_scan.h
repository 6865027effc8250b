/* Finds the scripts that other scripts use, as far as their text shows. */
#pragma once

#include <glib.h>

/* Adds to `paths` the Python modules that its scripts import from their own folders, and the
 * scripts that its shell scripts name; then those of these, and so on. `dir` is where they run. */
void depends_scan_scripts(GPtrArray *paths, const char *dir);
