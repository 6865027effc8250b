/* One key of one spec file while it is read, and what the readers of keys share. */
#pragma once

#include "spec/space.h"
#include "spec/yaml_tree.h"

typedef struct {
    Spec *spec;
    Subspace *subspace; /* the file's */
    const char *path;
    const char *key;
} SpecReader;

/* Takes a key's value, which is never null, into the spec or the block. */
typedef bool KeyReader(const SpecReader *reader, const Node *node, GError **error);

/* "gemm.yaml:4: rules", with the line of `node`. */
char *reader_where(const SpecReader *reader, const Node *node);
/* Sets `error`, after that place. Returns false. */
bool reader_fail(const SpecReader *reader, const Node *node, GError **error, const char *format,
                 ...) G_GNUC_PRINTF(4, 5);
/* Puts that place before an error that is already set. Returns false. */
bool reader_blame(const SpecReader *reader, const Node *node, GError **error);
void reader_warn(const SpecReader *reader, const Node *node, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Fails with "expected `what`, found a list" unless `node` is of `kind`. */
bool reader_expect(const SpecReader *reader, const Node *node, NodeKind kind, const char *what,
                   GError **error);

/* Where a list is expected, anything else is a list of one. */
int reader_count(const Node *node);
const Node *reader_item(const Node *node, int index);

/* A scalar that is not empty, as written. */
char *reader_text(const SpecReader *reader, const Node *node, GError **error);
/* A list of scalars, as written. */
GStrv reader_texts(const SpecReader *reader, const Node *node, GError **error);
bool reader_formula(const SpecReader *reader, const Node *node, Formula *formula, GError **error);
/* The index of a scalar's text in `choices`, or -1 with `error` set. */
int reader_choose(const SpecReader *reader, const Node *node, const char *const *choices,
                  GError **error);
/* Refuses anything but a map whose keys are all among `keys`. */
bool reader_check_map(const SpecReader *reader, const Node *node, const char *const *keys,
                      GError **error);
/* A finite number from `least` up. */
bool reader_number(const SpecReader *reader, const Node *node, double least, double *number,
                   GError **error);
/* A path, made absolute from the folder of the spec that is being read. */
char *reader_path(const SpecReader *reader, const Node *node, GError **error);
/* A command, as one line or as a list of words. */
bool reader_command(const SpecReader *reader, const Node *node, CommandLine *command,
                    GError **error);
