/* Reads a YAML document into a tree with line numbers. libyaml parses it, and we give anchors,
 * merges and scalars the meaning that PyYAML gives them. */
#pragma once

#include "base/value.h"

/* These limits apply to a document with its aliases expanded. */
enum { NODE_MAX_BYTES = 64 << 20, NODE_MAX_DEPTH = 200 };

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAP } NodeKind;

/* An alias is the same Node as its anchor. A map has its `<<` merged in, and no key twice. */
typedef struct Node {
    NodeKind kind;
    int line;
    int count;                 /* of `items` */
    int bytes;                 /* about what it would take with its aliases written out */
    short depth;               /* levels of lists and maps, its own included */
    bool quoted;               /* a scalar that is a string whatever it looks like */
    bool anchored;             /* it has an &anchor */
    const char *text;          /* of a scalar, as written; else NULL */
    const struct Node **items; /* a list's items, or a map's values */
    const struct Node **keys;  /* of a map: scalars */
} Node;

typedef struct {
    const Node *root; /* a null scalar if the document is empty */
    GPtrArray *nodes;
    GStringChunk *texts;
    struct {
        const Node *key; /* the first that one map has twice, which keeps its last value; or NULL */
        int first_line;
    } repeat;
} NodeTree;

/* `text` must be decoded (see file_read_text). Errors begin with "`path`:LINE: ". */
NodeTree *node_tree_new(const char *text, const char *path, GError **error);
/* Fails if a map has a key twice. Only `<<` may be repeated. */
bool node_tree_check_keys(const NodeTree *tree, const char *path, GError **error);
void node_tree_free(NodeTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeTree, node_tree_free)

/* Returns NULL if `map` lacks `key`, or is not a map. */
const Node *node_get(const Node *map, const char *key);
/* Returns whether both are written alike, apart from layout and quotes. */
bool node_equal(const Node *a, const Node *b);
/* Returns "a list", "a map", "nothing" or "a single value", for messages. */
const char *node_describe(const Node *node);

bool node_is_null(const Node *node);
/* Returns a scalar's value by the types of YAML 1.1. Dates, and integers past 64 bits, become
 * text. */
Value node_value(const Node *scalar);
/* Returns whether YAML 1.1 makes it a string. */
bool node_is_string(const Node *node);
/* Returns the value that YAML 1.1 gives to `text` without quotes, as node_value does, or
 * VALUE_MISSING if it is a string. */
Value node_resolve_scalar(const char *text);
