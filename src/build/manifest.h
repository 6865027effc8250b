/* A manifest lists the conditions under which a build is still right, one on each line: this header
 * is still absent, that compiler has the same size and date, this folder has the same names. */
#pragma once

#include <sys/stat.h>

#include "build/file_hash.h"

/* These return one condition. */
char *manifest_absent(const char *path);
/* `path` leads to `real`. */
char *manifest_place(const char *path, const char *real);
/* The file has the size and the dates of `info`. */
char *manifest_stamp(const char *path, const struct stat *info);
char *manifest_content(const char *path, const char *digest);
/* The file can be executed, or cannot, as `info` says. */
char *manifest_executable(const char *path, const struct stat *info);
/* The folder holds `names`, apart from notes and results. Those count too if they are of the same
 * kind as a name that the build `read` there, or as one of its `wildcards`, such as "*.txt".
 * Results also count in a folder whose every file was read. */
char *manifest_names(const char *path, const char *const *names, const char *const *read,
                     const char *const *wildcards);
/* The build starts in this folder. */
char *manifest_work_dir(const char *path);
/* The build is on this machine, and sees the same GPUs. */
char *manifest_machine(void);

/* Tests each condition once, so that a run sees the files as it first saw them. Threads may share
 * it. */
typedef struct ManifestChecker ManifestChecker;

/* Builds start in `work_dir`. `digests` must outlive the checker. */
ManifestChecker *manifest_checker_new(const char *work_dir, Digests *digests);
void manifest_checker_free(ManifestChecker *checker);

/* Tells whether all conditions hold in the manifest at `path`, whose content has that digest.
 * Unless `folder` is NULL, only those on what that folder holds are tested. */
bool manifest_holds(ManifestChecker *checker, const char *path, const char *digest,
                    const char *folder);
/* Notes that the conditions of a build that has just been made hold for the rest of the run. */
void manifest_assume(ManifestChecker *checker, const char *const *conditions);
/* Tells whether one of the run's builds relies on there being no such file. */
bool manifest_relies_on_absence(ManifestChecker *checker, const char *path);
