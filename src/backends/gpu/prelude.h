/* Keeps a kernel's defines away from code that was not written for them.
 *
 * Parameters have names such as T, N and size, and so do the identifiers in a compiler's own
 * header, in CuTe and in CUB. So the defines leave the command line, and become the first lines of
 * the source. Each library header that the user's files include then gets a wrapper of the same
 * name, in a folder that is searched first. The wrapper hides the defines while the real header is
 * read. The user's own headers see them as usual, and a define that is meant for a library, such as
 * NDEBUG or CUTLASS_ENABLE_SYNCLOG, stays on the command line. */
#pragma once

#include "backends/backend.h"

typedef struct {
    char *source;           /* the defines, and then the user's text */
    GPtrArray *options;     /* the compilation's other options, after an -I for `folder` */
    GPtrArray *folders;     /* the user's -I folders */
    GString *define, *hide; /* the lines that make the defines, and those that remove them */
    char *folder;           /* for the wrappers, and any other files that only this build needs */
} Prelude;

/* `system` lists the only folders that the compiler searches besides the user's, or is NULL if it
 * has folders of its own. */
Prelude *prelude_new(const KernelCompilation *compilation, const char *const *system,
                     GError **error);
/* Removes the folder too. */
void prelude_free(Prelude *prelude);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prelude, prelude_free)

/* Returns the path of a header in the first of the folders that has it, or NULL. */
char *prelude_find_header(const char *const *folders, const char *name);
/* Returns `text` between the lines that hide the defines and those that restore them. */
char *prelude_shield(const Prelude *prelude, const char *text);
