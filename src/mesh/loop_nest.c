#include "mesh/loop_nest.h"

#include "expr/bounds.h"

/* If bounds do not prove a rule free of errors, it is tried on every combination of its inputs,
 * provided that there are at most this many. That takes some tens of ms. */
enum { MAX_TRIALS = 1 << 18 };

void loop_nest_init(LoopNest *nest, const Mesh *mesh)
{
    int checks = 0, inputs = 0;
    for (unsigned i = 0; i < mesh->rule_sets->len; i++) {
        const RuleSet *rule_set = &g_array_index(mesh->rule_sets, RuleSet, i);
        checks = MAX(checks, rule_set->count);
        for (int check = 0; check < rule_set->count; check++)
            inputs = MAX(inputs, rule_set->checks[check].input_count);
    }
    size_t room = mesh_limit_column(mesh, LIMIT_COUNT);
    *nest = (LoopNest){
        .mesh = mesh,
        .axes = g_new(Range, room),
        .loops = g_new(const Range *, room),
        .values = g_new0(Value, room),
        .levels = g_new0(int, room),
        .placements = g_new(Placement, checks),
        .first_check = g_new(int, room),
        .arguments = g_new(Value, inputs + 1),
    };
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        nest->values[mesh_limit_column(mesh, limit)] = mesh->limits[limit];
}

void loop_nest_clear(LoopNest *nest)
{
    g_free(nest->axes);
    g_free(nest->loops);
    g_free(nest->values);
    g_free(nest->levels);
    g_free(nest->placements);
    g_free(nest->first_check);
    g_free(nest->arguments);
}

static void unbind(LoopNest *nest, int column)
{
    nest->values[column] = value_missing();
    nest->levels[column] = 0;
}

static void leave(LoopNest *nest)
{
    for (int i = 0; i < nest->axis_count; i++)
        unbind(nest, nest->axes[i].column);
    for (int i = 0; nest->rule_set && i < nest->rule_set->derived_count; i++)
        unbind(nest, nest->rule_set->checks[i].column);
    nest->axis_count = nest->depth = 0;
}

static Range *find_axis(const LoopNest *nest, int count, int column)
{
    for (int i = 0; i < count; i++) {
        if (nest->axes[i].column == column)
            return &nest->axes[i];
    }
    return NULL;
}

/* If both have a name, the shape gives the values, and the group gives the position and the $. */
static void join_axes(LoopNest *nest, Box group, Box shape)
{
    const Range *ranges = (const void *)nest->mesh->ranges->data;
    unsigned at = group.first, end = group.first + group.count;
    while (at < end && !ranges[at].added)
        nest->axes[nest->axis_count++] = ranges[at++];
    int own = nest->axis_count;
    for (unsigned i = 0; i < shape.count; i++) {
        Range range = ranges[shape.first + i];
        Range *axis = find_axis(nest, own, range.column);
        if (axis) {
            range.flags = axis->flags | PARAM_SHAPE;
            *axis = range;
        } else {
            nest->axes[nest->axis_count++] = range;
        }
    }
    for (; at < end; at++) {
        if (!find_axis(nest, nest->axis_count, ranges[at].column))
            nest->axes[nest->axis_count++] = ranges[at];
    }
}

static bool bind_axes(LoopNest *nest)
{
    for (int i = 0; i < nest->axis_count; i++) {
        const Range *axis = &nest->axes[i];
        if (!axis->count)
            return false;
        nest->values[axis->column] = axis->values[0];
        if (axis->count > 1) {
            nest->loops[nest->depth++] = axis;
            nest->levels[axis->column] = nest->depth;
        }
    }
    const GArray *required = nest->mesh->required;
    for (unsigned i = 0; i < required->len; i++) {
        if (nest->values[g_array_index(required, int, i)].type == VALUE_MISSING)
            return false;
    }
    return true;
}

static void place_checks(LoopNest *nest)
{
    const RuleSet *rule_set = nest->rule_set;
    nest->last_level = 0;
    for (int i = 0; i < rule_set->count; i++) {
        const MeshCheck *check = &rule_set->checks[i];
        int level = 0;
        for (int input = 0; input < check->input_count; input++)
            level = MAX(level, nest->levels[check->inputs[input]]);
        if (check->column >= 0)
            nest->levels[check->column] = level;
        nest->placements[i] = (Placement){.level = level};
        nest->last_level = MAX(nest->last_level, level);
    }
    for (int level = 0; level <= nest->depth; level++)
        nest->first_check[level] = -1;
    for (int i = rule_set->count - 1; i >= 0; i--) {
        int *first = &nest->first_check[nest->placements[i].level];
        nest->placements[i].next = *first;
        *first = i;
    }
}

bool loop_nest_enter(LoopNest *nest, Box group, Box shape)
{
    leave(nest);
    nest->rule_set = &g_array_index(nest->mesh->rule_sets, RuleSet, group.rule_set);
    join_axes(nest, group, shape);
    if (!bind_axes(nest))
        return false;
    place_checks(nest);
    return true;
}

ExprOutcome loop_nest_evaluate(LoopNest *nest, int check, bool *passes, GError **error)
{
    const MeshCheck *self = &nest->rule_set->checks[check];
    for (int i = 0; i < self->input_count; i++)
        nest->arguments[i] = nest->values[self->inputs[i]];
    if (self->column < 0)
        return expr_test(self->formula->expr, nest->arguments, passes, error);
    Value value;
    ExprOutcome outcome = expr_eval(self->formula->expr, nest->arguments, &value, error);
    nest->values[self->column] = outcome == EXPR_OK ? value : value_missing();
    return outcome;
}

bool *loop_nest_columns_read(const LoopNest *nest, int rule)
{
    const RuleSet *rule_set = nest->rule_set;
    bool *read = g_new0(bool, mesh_limit_column(nest->mesh, LIMIT_COUNT));
    for (int i = rule; i >= 0; i--) {
        const MeshCheck *check = &rule_set->checks[i];
        bool needed = i == rule || (check->column >= 0 && read[check->column]);
        for (int input = 0; needed && input < check->input_count; input++)
            read[check->inputs[input]] = true;
    }
    return read;
}

static Bounds bound_check(const MeshCheck *check, const Bounds *columns)
{
    g_autofree Bounds *inputs = g_new(Bounds, check->input_count);
    for (int i = 0; i < check->input_count; i++)
        inputs[i] = columns[check->inputs[i]];
    return bounds_of_expr(check->formula->expr, inputs);
}

static bool is_safe_by_bounds(const LoopNest *nest, int rule, const bool *read)
{
    int room = mesh_limit_column(nest->mesh, LIMIT_COUNT);
    g_autofree Bounds *columns = g_new0(Bounds, room);
    for (int column = 0; column < room; column++) {
        const Range *axis = read[column] ? find_axis(nest, nest->axis_count, column) : NULL;
        columns[column] = axis ? bounds_of_values(axis->values, axis->count)
                               : bounds_of_values(&nest->values[column], 1);
    }
    const MeshCheck *checks = nest->rule_set->checks;
    for (int i = 0; i < nest->rule_set->derived_count; i++) {
        if (read[checks[i].column])
            columns[checks[i].column] = bound_check(&checks[i], columns);
    }
    return bound_check(&checks[rule], columns).kind != BOUNDS_UNKNOWN;
}

/* `trial` numbers the combinations of the loops that are `read`. */
static bool fails_on_trial(LoopNest *nest, int rule, const bool *read, unsigned trial)
{
    for (int i = 0; i < nest->depth; i++) {
        const Range *loop = nest->loops[i];
        if (read[loop->column]) {
            nest->values[loop->column] = loop->values[trial % loop->count];
            trial /= loop->count;
        }
    }
    bool passes;
    for (int i = 0; i < nest->rule_set->derived_count; i++) {
        if (read[nest->rule_set->checks[i].column])
            loop_nest_evaluate(nest, i, &passes, NULL);
    }
    return loop_nest_evaluate(nest, rule, &passes, NULL) == EXPR_FAILED;
}

static Risk assess(const LoopNest *nest, int rule)
{
    size_t room = mesh_limit_column(nest->mesh, LIMIT_COUNT);
    g_autofree bool *read = loop_nest_columns_read(nest, rule);
    if (is_safe_by_bounds(nest, rule, read))
        return RISK_NONE;
    uint64_t trials = 1;
    for (int i = 0; i < nest->depth && trials <= MAX_TRIALS; i++)
        trials *= read[nest->loops[i]->column] ? nest->loops[i]->count : 1;
    if (trials > MAX_TRIALS)
        return RISK_MAY_FAIL;
    g_autofree Value *values = g_memdup2(nest->values, room * sizeof(Value));
    LoopNest scratch = *nest;
    scratch.values = values;
    for (unsigned trial = 0; trial < trials; trial++) {
        if (fails_on_trial(&scratch, rule, read, trial))
            return RISK_MAY_FAIL;
    }
    return RISK_NONE;
}

bool loop_nest_may_fail(LoopNest *nest, int check)
{
    if (nest->placements[check].risk == RISK_UNKNOWN)
        nest->placements[check].risk = assess(nest, check);
    return nest->placements[check].risk == RISK_MAY_FAIL;
}

void loop_nest_fill_point(const LoopNest *nest, Point *point)
{
    const Param *params = (const void *)nest->mesh->params->data;
    point->count = 0;
    for (int i = 0; i < nest->axis_count; i++) {
        const Range *axis = &nest->axes[i];
        point->bindings[point->count++] =
            (Binding){{params[axis->column].name, axis->flags}, nest->values[axis->column]};
    }
    for (int i = 0; i < nest->rule_set->derived_count; i++) {
        const MeshCheck *check = &nest->rule_set->checks[i];
        Binding binding = {{params[check->column].name, check->flags}, nest->values[check->column]};
        if (binding.value.type != VALUE_MISSING)
            point->bindings[point->count++] = binding;
    }
}
