/* The helpers that the readers of spec keys share. A SpecReader stands for one key of one file, so
 * that errors can name the place. */
#pragma once

#include "spec/space.h"
#include "spec/yaml_tree.h"

typedef struct {
    Spec *spec;
    Subspace *subspace; /* the file's */
    const char *path;
    const char *key;
} SpecReader;

/* Stores a key's value, which is never null, in the spec or the subspace. */
typedef bool KeyReader(const SpecReader *reader, const Node *node, GError **error);

/* Returns the place of `node`, such as "gemm.yaml:4: rules". */
char *reader_where(const SpecReader *reader, const Node *node);
/* Sets `error` to a message that begins with that place. Returns false. */
bool reader_fail(const SpecReader *reader, const Node *node, GError **error, const char *format,
                 ...) G_GNUC_PRINTF(4, 5);
/* Puts that place before an error that is already set. Returns false. */
bool reader_blame(const SpecReader *reader, const Node *node, GError **error);
void reader_warn(const SpecReader *reader, const Node *node, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Fails with "expected `what`, found a list" unless `node` is of `kind`. */
bool reader_expect(const SpecReader *reader, const Node *node, NodeKind kind, const char *what,
                   GError **error);

/* These read a list. Any other node counts as a list of one item. */
int reader_count(const Node *node);
const Node *reader_item(const Node *node, int index);

/* Reads a scalar as it is written. It must not be empty. */
char *reader_text(const SpecReader *reader, const Node *node, GError **error);
/* Reads a list of scalars as they are written. */
GStrv reader_texts(const SpecReader *reader, const Node *node, GError **error);
bool reader_formula(const SpecReader *reader, const Node *node, Formula *formula, GError **error);
/* Returns the index of a scalar's text in `choices`, or -1 with `error` set. */
int reader_choose(const SpecReader *reader, const Node *node, const char *const *choices,
                  GError **error);
/* Refuses anything but a map whose keys are all among `keys`. */
bool reader_check_map(const SpecReader *reader, const Node *node, const char *const *keys,
                      GError **error);
/* Reads a finite number that is at least `least`. */
bool reader_number(const SpecReader *reader, const Node *node, double least, double *number,
                   GError **error);
/* Reads a path, and makes it absolute from the folder of the spec that is being read. */
char *reader_path(const SpecReader *reader, const Node *node, GError **error);
/* Reads a command, which is one line or a list of words. */
bool reader_command(const SpecReader *reader, const Node *node, CommandLine *command,
                    GError **error);
