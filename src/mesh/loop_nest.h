/* One group joined to one shape, as nested loops. Only for src/mesh.
 *
 * An axis with one value needs no loop. At level N the first N loops have their values, and each
 * check belongs to the first level at which all that it reads has one. */
#pragma once

#include "mesh/internal.h"

typedef enum { RISK_UNKNOWN, RISK_NONE, RISK_MAY_FAIL } Risk;

typedef struct {
    int level;
    int next;  /* the next check of that level, or -1 */
    Risk risk; /* of a rule */
} Placement;

/* The arrays are large enough for any group and shape of the mesh. */
typedef struct {
    const Mesh *mesh;
    const RuleSet *rule_set;

    Range *axes; /* in the point's order */
    int axis_count;
    const Range **loops;
    int depth; /* the number of loops */

    Value *values; /* by column */
    int *levels;   /* by column: the level that gives it its value */

    Placement *placements; /* by check */
    int *first_check;      /* by level; -1 if it has none */
    int last_level;        /* the deepest that has a check */
    Value *arguments;      /* room for any check's inputs */
} LoopNest;

void loop_nest_init(LoopNest *nest, const Mesh *mesh);
void loop_nest_clear(LoopNest *nest);

/* Goes to level 0 of `group` and `shape`. False if the axes alone leave it no point. */
bool loop_nest_enter(LoopNest *nest, Box group, Box shape);

/* Computes a derived value into its column, which is missing unless the outcome is EXPR_OK.
 * For a rule, sets `*passes` if that is the outcome. */
ExprOutcome loop_nest_evaluate(LoopNest *nest, int check, bool *passes, GError **error);
/* By column, whether a rule reads it, itself or through derived values. The caller frees it. */
bool *loop_nest_columns_read(const LoopNest *nest, int rule);
/* False only if the rule `check` has no error on any point of the nest. */
bool loop_nest_may_fail(LoopNest *nest, int check);

/* `point` has room for all columns. */
void loop_nest_fill_point(const LoopNest *nest, Point *point);
