/* Asks the system's dynamic loader which libraries a program loads. The program is not executed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Tells whether the file is a program or a shared library, in machine code. */
bool loader_is_binary(const char *path);

/* Returns what the binary asks of the loader: the names of its libraries, and where to look for
 * them. It is NULL if the binary needs none. This costs microseconds, and binaries that ask the
 * same get the same, unless they look beside themselves with $ORIGIN. */
char *loader_describe_needs(const char *path);

/* Returns the absolute paths of all that the binary loads before it starts, in the folder `dir` and
 * with `env` added to our environment. */
GStrv loader_list_libraries(const char *path, const char *const *env, const char *dir);
