/* Converts the tuning files of other tools into specs. */
#pragma once

#include "spec/yaml_tree.h"

typedef struct {
    GPtrArray *specs; /* of char *: the text of each step */
    GPtrArray *notes; /* what was left out, each once; interned */
    /* A changed copy of the source, which the first spec names. Its path starts at the specs'
     * folder. Both are NULL if the source serves as it is. */
    char *source_path, *source;
} Conversion;

/* Finds the format from the content. `sizes` is the second file of Tensile's alternate format,
 * or NULL. */
Conversion *convert_file(const char *path, const char *sizes, GError **error);
void conversion_free(Conversion *conversion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversion, conversion_free)

/* The rest of this header is for the converters. A Converter holds the spec that is being written,
 * and the path of the file that it comes from. */
typedef struct {
    const char *path;
    Conversion *conversion;
    GString *text;    /* of the current step */
    GPtrArray *notes; /* of the current step; interned */
} Converter;

/* Sets an error that begins with "PATH:LINE: ". Returns false. */
bool converter_fail(const Converter *converter, const Node *node, GError **error,
                    const char *format, ...) G_GNUC_PRINTF(4, 5);
/* Fails unless `node` is of that kind. `what` names it. */
bool converter_expect(const Converter *converter, const Node *node, NodeKind kind, const char *what,
                      GError **error);
bool converter_check_name(const Converter *converter, const Node *name, GError **error);
/* Works like node_get, but null counts as absent, and `map` may be NULL. */
const Node *converter_get(const Node *map, const char *key);

void converter_note(Converter *converter, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds a "left out" note for each key of `map` that has a value and is not among `used`. */
void converter_note_unused(Converter *converter, const Node *map, const char *const *used);
/* Begins a step with its `name`, which is the file's stem and `suffix`. */
void converter_begin(Converter *converter, const char *suffix);
/* Loads the text of a spec as a run would, and notes its warnings. */
bool converter_load(Converter *converter, const char *text, GError **error);
/* Adds the step to the conversion, under a comment that holds its notes. */
void converter_finish(Converter *converter);

bool convert_t1(Converter *converter, const Node *root, GError **error);
bool convert_tensile(Converter *converter, const Node *root, GError **error);
/* `sizes` is the root of the file `sizes_path`, or NULL. */
bool convert_tensile_alternate(Converter *converter, const Node *root, const Node *sizes,
                               const char *sizes_path, GError **error);
