/* The inputs of a run that is under way, each as the run first saw it. It holds the content of
 * sources and scripts, so that builds and executions can read those after the user has saved
 * others. Any thread may call these functions. */
#pragma once

#include "build/file_hash.h"
#include "results/inputs.h"

/* A larger file is known only by its digest. */
enum { LARGEST_KEPT_INPUT = 8 << 20 };

typedef struct RunInputs RunInputs;

/* `digests` must outlive the result. */
RunInputs *run_inputs_new(Digests *digests);
/* Also removes the copies. */
void run_inputs_free(RunInputs *inputs);

/* Returns the digest that a file has now, taken in the way of its kind, and interned. */
const char *run_inputs_digest_now(Digests *digests, const char *path, InputKind kind);

/* Records a file as it is now. One that is known keeps its digest, and may only change its kind.
 * Returns whether anything is new. */
bool run_inputs_add(RunInputs *inputs, const char *path, InputKind kind);
/* Records the files that a build has read. It fails if one has changed and has no copy. */
bool run_inputs_record(RunInputs *inputs, const char *const *paths, GError **error);
/* Records an input as it was at another time, unless it is known. `content` may be NULL. */
void run_inputs_put(RunInputs *inputs, Input input, GBytes *content);

/* Returns NULL if the path is not recorded. */
const char *run_inputs_digest(RunInputs *inputs, const char *path);
bool run_inputs_has(RunInputs *inputs, const char *path, InputKind least);
/* Lends the content, or returns NULL if it is not kept. */
GBytes *run_inputs_content(RunInputs *inputs, const char *path);
/* Returns a copy of all that is recorded, as inputs_new makes. */
GHashTable *run_inputs_list(RunInputs *inputs);
/* Grows whenever something new is recorded. */
guint run_inputs_version(RunInputs *inputs);
/* Tells whether a source or a script has this word in it. */
bool run_inputs_mention(RunInputs *inputs, const char *word);

/* Gives the next input that it has not yet given. It lends the content, which may be NULL. */
bool run_inputs_take_new(RunInputs *inputs, Input *input, GBytes **content);

/* Returns the path of the run's own copy of a file that has changed or gone, or else NULL. */
char *run_inputs_copy_if_changed(RunInputs *inputs, const char *path);
/* Makes a new, private folder that lasts as long as `inputs`. */
char *run_inputs_make_folder(RunInputs *inputs, GError **error);

typedef struct {
    Input input;
    guint writes; /* It grows whenever the file is found to have been written again. */
} WrittenInput;

/* Returns a WrittenInput for each script or library that has been written since it was recorded,
 * even if that was undone. If there is none, it returns NULL. */
GArray *run_inputs_find_written(RunInputs *inputs);

/* Says that a file has changed, and that the run has no copy to go on with. */
bool run_inputs_fail_changed(const char *path, GError **error);
