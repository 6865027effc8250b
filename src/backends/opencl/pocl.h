/* What spares PoCL's compiler work. It rests on how PoCL lays out its cache; where that is not as
 * expected, PoCL just does all of the work. */
#pragma once

#include <stdbool.h>

/* Whether a compiler of this version is PoCL's for the CPU, which a forked child can go on with. */
bool pocl_is_compiler(const char *version);

/* Has binaries hold the variant for a launch. Sizes are like "16x8x1", and `grid` may be NULL. PoCL
 * reads this once a process. */
void pocl_specialise(const char *block, const char *grid);

/* PoCL's cache is this new folder, until the next call. The first must come before PoCL is loaded.
 */
void pocl_work_in(const char *folder);

/* PoCL also compiles a generic variant for each binary, at the same cost, though every launch
 * takes one for its block. Once the folder holds the binary of one empty kernel, the first of these
 * keeps its variant as a decoy. With one program built in a later folder, the second has PoCL find
 * the decoy, so that the binary is left without a generic variant. */
void pocl_keep_decoy(const char *kernel);
void pocl_skip_generic(const char *kernel);
