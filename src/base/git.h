/* Asks git about a repository, and writes its commits into other folders. Nothing here changes the
 * repository. A `root` is the top folder of its working tree, and a `hash` is a full one. */
#pragma once

#include "base/cancel.h"

/* Runs git in `dir`, and returns the lines that it prints. After the argument -z, those end in NUL.
 */
GStrv git_lines(const char *dir, const char *const *args, GError **error);
#define GIT_ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Returns the first line, or NULL if git fails or prints nothing. */
char *git_ask(const char *dir, const char *const *args);

typedef struct {
    char *hash, *short_hash;
    char *author, *subject;
    double date; /* of the commit, in seconds since 1970 */
    GStrv parents;
} Commit;

Commit *commit_copy(const Commit *commit);
void commit_free(Commit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, commit_free)

/* Returns the commit that the user's words name, such as main~2. */
Commit *git_find_commit(const char *root, const char *revision, GError **error);
/* Returns an array of the Commit that `git log ARGS` lists. */
GPtrArray *git_log(const char *root, const char *const *args, GError **error);
/* Returns the paths that a file of the working tree has had, or has in the commit, the most likely
 * first. All start from the root. */
GStrv git_other_paths(const char *root, const char *hash, const char *path);

/* Writes the files of a commit, and of its submodules, into the folder `to`. That becomes a
 * repository which borrows the objects of `root`, so a build can ask git for its version. */
bool git_write_commit(const char *root, const char *hash, const char *to, const Cancel *cancel,
                      GError **error);
