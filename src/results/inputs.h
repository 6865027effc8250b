/* The inputs of a run are the files and the variables that its results depend on. With its facts,
 * they are the identity of what it measured. */
#pragma once

#include "results/run.h"

/* A file that is of several kinds has the last of them. */
typedef enum {
    INPUT_FORMAT1,  /* a file of a run that did not record kinds */
    INPUT_DATA,     /* An execution read it, and it is not code. */
    INPUT_SOURCE,   /* A build read it. */
    INPUT_SCRIPT,   /* Executions read it as code, or the spec names it. */
    INPUT_SYSTEM,   /* a library or a program that is installed */
    INPUT_LIBRARY,  /* a library or a program under test, which the run does not build */
    INPUT_VARIABLE, /* of the environment */
    INPUT_KIND_COUNT
} InputKind;

const char *input_kind_name(InputKind kind);
bool input_kind_parse(const char *name, InputKind *kind);
/* Results from two versions of such an input are never ranked together. */
bool input_kind_is_under_test(InputKind kind);
/* A run keeps the content of such an input. */
bool input_kind_is_kept(InputKind kind);

/* Both strings are interned. */
typedef struct {
    const char *name; /* an absolute path, or the name of a variable */
    const char *digest;
    InputKind kind;
} Input;

/* Returns an empty table from each name to its Input. */
GHashTable *inputs_new(void);
void inputs_put(GHashTable *inputs, Input input);
/* Lends the Inputs, sorted by name. */
GPtrArray *inputs_sorted(GHashTable *inputs);
/* Only runs that recorded their environment have recorded their libraries. */
bool inputs_have_variables(GHashTable *inputs);

/* Returns the path that has the same place in the folder `to` as `path` has in `from`. */
char *inputs_move_path(const char *path, const char *from, const char *to);
/* Returns the Input of `other` that takes the place of an input of `run`, or NULL. The two may
 * have been made in different checkouts. */
const Input *inputs_counterpart(const Input *input, const Run *run, const Run *other);
/* Lends the name without the run's folder. */
const char *input_short_name(const Input *input, const Run *run);

/* Returns the names of the inputs of one kind that differ between two runs. A file that only one of
 * them read is not known to differ. */
GStrv inputs_find_differences(const Run *run, const Run *other, InputKind kind);
/* Returns those names as in "a.h, b.h and 3 more", or NULL if there are none. */
char *inputs_list_differences(const Run *run, const Run *other, InputKind kind);
