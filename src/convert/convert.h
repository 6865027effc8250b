/* The tuning files of other tools, as specs. */
#pragma once

#include "spec/node.h"

typedef struct {
    GPtrArray *specs; /* of char *: the text of each step */
    GPtrArray *notes; /* what was left out, each once; interned */
} Conversion;

/* Finds the format from the content. `sizes` is the second file of Tensile's alternate format,
 * or NULL. */
Conversion *convert_file(const char *path, const char *sizes, GError **error);
void conversion_free(Conversion *conversion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversion, conversion_free)

/* What the converters share: a spec on its way, and the file that it comes from. */

typedef struct {
    const char *path;
    Conversion *conversion;
    GString *text;    /* of the current step */
    GPtrArray *notes; /* of the current step; interned */
} Draft;

/* "PATH:LINE: ..." Returns false. */
bool draft_fail(const Draft *draft, const Node *node, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Fails unless `node` is of that kind. `what` names it. */
bool draft_expect(const Draft *draft, const Node *node, NodeKind kind, const char *what,
                  GError **error);
bool draft_check_name(const Draft *draft, const Node *name, GError **error);
/* As node_get, but null counts as absent, and `map` may be NULL. */
const Node *draft_get(const Node *map, const char *key);

void draft_note(Draft *draft, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Notes as left out the keys of `map` that have a value and are not among `used`. */
void draft_leave_others(Draft *draft, const Node *map, const char *const *used);
/* Begins a step with its `name`, which is the file's stem and `suffix`. */
void draft_begin(Draft *draft, const char *suffix);
/* Adds the step to the conversion, under a comment that holds its notes. */
void draft_finish(Draft *draft);

bool convert_t1(Draft *draft, const Node *root, GError **error);
bool convert_tensile(Draft *draft, const Node *root, GError **error);
/* `sizes` is the root of the file `sizes_path`, or NULL. */
bool convert_tensile_alternate(Draft *draft, const Node *root, const Node *sizes,
                               const char *sizes_path, GError **error);
