/* Prints a shell's completion script, which is made from the tables of commands and options. */
#pragma once

#include "cli/command.h"

/* `shell` is bash or zsh. `commands` ends with NULL, and its first is the default. */
void completion_print(const char *shell, const Command *const *commands);
