/* The structures that a mesh is made of. Only for src/mesh. */
#pragma once

#include "mesh/filter.h"
#include "mesh/mesh.h"
#include "spec/space.h"

/* A MeshCheck is a rule or a derived value, with the column of each name that it reads. */
typedef struct {
    const Formula *formula;
    int *inputs;
    int input_count;
    int column;     /* that a derived value goes to; -1 for a rule */
    unsigned flags; /* of a derived value */
} MeshCheck;

/* A Range is an axis, cut down to the values that the filters allow. */
typedef struct {
    int column;
    unsigned flags;
    bool added;
    const Value *values;
    unsigned count;
} Range;

/* A Box is a group or a shape: the Cartesian product of `count` ranges, which begin at `first` in
 * the mesh's `ranges`. */
typedef struct {
    unsigned first, count;
    int rule_set; /* of a group: the index of its RuleSet */
} Box;

/* A RuleSet holds the derived values and the rules of one spec file. */
typedef struct {
    MeshCheck *checks; /* the derived values, then the rules */
    int derived_count, count;
    int first_rule; /* among all the mesh's rules */
} RuleSet;

/* The points are those of each shape in turn, crossed with each group in turn.
 *
 * Values are indexed by column. The parameters come first, then one column that is always missing,
 * for the names that no point has, and then the device's limits. */
struct Mesh {
    const Spec *spec;

    GArray *params;    /* of Param, by column */
    GHashTable *index; /* name to 1 + column */
    GPtrArray *values; /* for each column, a GArray of Value */

    Value limits[LIMIT_COUNT]; /* by Limit; one that is missing is not known */

    GArray *ranges;          /* of Range */
    GArray *groups, *shapes; /* of Box. Without --shapes there is one empty shape */
    GPtrArray *held;         /* the GArrays that the ranges point into */
    GArray *rule_sets;       /* of RuleSet */
    GPtrArray *rules;        /* of Formula, lent */

    GArray *required; /* of int: the columns without which no point matches the filters */
    GStrv late_terms; /* the filters that cannot narrow an axis, and are tried on points */
    int part, parts;  /* the points are dealt out in turn to `parts`, which is at least 1 */
    bool borrows;     /* all but its ranges, groups, shapes and `required` is another mesh's */
};

/* Returns the column of a Limit. For LIMIT_COUNT that is the number of all columns. */
static inline int mesh_limit_column(const Mesh *mesh, Limit limit)
{
    return (int)mesh->params->len + 1 + (int)limit;
}

/* Returns the range's value that equals `value`, or NULL. */
const Value *mesh_range_find(const Range *range, Value value);

/* Compiles a filter over the mesh's columns. */
Filter *mesh_filter_new(const Mesh *mesh, char *const *terms, GError **error);
