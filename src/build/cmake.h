/* Lets one config's build begin from what CMake built for the last.
 *
 * CMake compiles again whatever a changed flag or file reaches, so its objects can stay. But it
 * remembers settings and the results of tests in CMakeCache.txt, and it does not notice a change of
 * the environment or the compiler. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#define CMAKE_CACHE "CMakeCache.txt"

/* Drops from the cache at `path` all but what CMake has found out about the toolchain. */
bool cmake_forget_settings(const char *path, GError **error);

/* If opening `path` shows that `thread` configures or builds a project, this returns a digest of
 * those of its circumstances that CMake does not track. Otherwise it returns NULL. */
char *cmake_circumstances(const char *path, pid_t thread);
