/* The parameters and the Groups of a step of a Tensile config. */
#pragma once

#include "convert/convert.h"

/* An entry is a GArray of these, with no name twice. */
typedef struct {
    const char *name; /* interned */
    const Node *node;
} Setting;

typedef struct {
    GArray *axes;      /* of Setting, each with its list of values */
    GPtrArray *groups; /* each a GPtrArray of entries, each setting with one value */
    bool any;          /* there is a permutation */
} Forks;

/* An axis that a spec's list of values could not hold, as it repeats one, comes as a group. */
Forks *forks_read(const Draft *draft, const Node *step, GError **error);
void forks_free(Forks *forks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forks, forks_free)

bool forks_group_sets(const Forks *forks, const char *name);
/* A list becomes text: 16x8x2. */
Value forks_value(const Node *node);
