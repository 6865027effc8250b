/* A loop nest runs over one group crossed with one shape. Only for src/mesh.
 *
 * Each axis with more than one value is a loop. At level N the first N loops have their values, and
 * each check belongs to the first level at which all that it reads has a value. */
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

/* Goes to level 0 of `group` and `shape`. Returns false if the axes alone leave no point. */
bool loop_nest_enter(LoopNest *nest, Box group, Box shape);

/* For a derived value, this sets its column, which becomes missing unless the outcome is EXPR_OK.
 * For a rule, it sets `*passes` if the outcome is EXPR_OK. */
ExprOutcome loop_nest_evaluate(LoopNest *nest, int check, bool *passes, GError **error);
/* Returns for each column whether the rule reads it, directly or through derived values. The caller
 * frees the array. */
bool *loop_nest_columns_read(const LoopNest *nest, int rule);
/* Returns false only if the rule `check` is proved to have no error on any point of the nest. */
bool loop_nest_may_fail(LoopNest *nest, int check);

/* `point` must have room for all columns. */
void loop_nest_fill_point(const LoopNest *nest, Point *point);
