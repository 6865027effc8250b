/* Tells the files of the system, of toolchains and of installed packages from the user's own. */
#pragma once

#include "base/observer.h"

typedef struct Installed Installed;

/* `project` is the folder of the spec. The programs that `observation` saw running show where
 * further toolchains lie. It may be NULL. */
Installed *installed_new(const char *project, const Observation *observation);
void installed_free(Installed *installed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Installed, installed_free)

/* `path` is a real path. */
bool installed_holds(const Installed *installed, const char *path);
