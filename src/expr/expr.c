#include "expr/expr.h"

#include <math.h>

#include "base/error.h"
#include "expr/bytecode.h"
#include "expr/tree.h"

static void compile(Expr *expr, const char *source)
{
    context_start(&expr->context);
    expr->root = tree_parse(&expr->context, source, expr->names != NULL);
    if (!expr->context.error)
        tree_resolve(expr);
}

static void hand_over_error(ExprContext *context, GError **error)
{
    g_propagate_error(error, g_steal_pointer(&context->error));
}

Expr *expr_new(const char *source, GError **error)
{
    g_autoptr(Expr) expr = g_new0(Expr, 1);
    expr->source = g_strdup(source);
    expr->names = g_ptr_array_new();
    compile(expr, source);
    if (expr->context.error) {
        hand_over_error(&expr->context, error);
        return NULL;
    }
    g_ptr_array_add(expr->names, NULL);
    expr->code = bytecode_compile(expr->root);
    return g_steal_pointer(&expr);
}

void expr_free(Expr *expr)
{
    if (!expr)
        return;
    context_clear(&expr->context);
    g_ptr_array_unref(expr->names);
    g_free(expr->code);
    g_free(expr->source);
    g_free(expr);
}

const char *expr_source(const Expr *expr)
{
    return expr->source;
}

const char *const *expr_names(const Expr *expr)
{
    return (const char *const *)expr->names->pdata;
}

static ExprOutcome finish(ExprContext *context, Value value, GError **error)
{
    ExprOutcome outcome = context->error ? EXPR_FAILED : stopped(value) ? EXPR_MISSING : EXPR_OK;
    if (context->error)
        hand_over_error(context, error);
    context_clear(context);
    return outcome;
}

/* Returns a copy of the value that outlives the context. */
static Value keep(Value value)
{
    return value.type == VALUE_TEXT ? value_text(value.text) : value;
}

ExprOutcome expr_eval(const Expr *expr, const Value *values, Value *result, GError **error)
{
    ExprContext context;
    context_start(&context);
    Value value = tree_eval(&context, expr, expr->root, values);
    if (value.type == VALUE_LIST)
        value =
            context_raise(&context, "expected one value, not a whole %s", list_type_name(value));
    *result = keep(value);
    return finish(&context, value, error);
}

ExprOutcome expr_test(const Expr *expr, const Value *values, bool *truth, GError **error)
{
    int64_t quick;
    if (bytecode_run(expr->code, values, &quick)) {
        *truth = quick != 0;
        return EXPR_OK;
    }
    ExprContext context;
    context_start(&context);
    Value value = tree_eval(&context, expr, expr->root, values);
    *truth = operator_truth(&context, value);
    return finish(&context, value, error);
}

ExprOutcome expr_eval_point(const Expr *expr, const Point *point, Value *result, GError **error)
{
    const char *const *names = expr_names(expr);
    Value few[16];
    g_autofree Value *many =
        expr->names->len > G_N_ELEMENTS(few) ? g_new(Value, expr->names->len) : NULL;
    Value *values = many ? many : few;
    for (size_t i = 0; names[i]; i++)
        values[i] = point_get(point, names[i]);
    return expr_eval(expr, values, result, error);
}

ExprOutcome expr_eval_number(const Expr *expr, const Point *point, Value *result, GError **error)
{
    ExprOutcome outcome = expr_eval_point(expr, point, result, error);
    if (outcome != EXPR_OK || value_is_number(*result))
        return outcome;
    fail_input(error, "the result is not a number");
    return EXPR_FAILED;
}

double expr_number_at(const Expr *expr, const Point *point)
{
    Value value;
    if (!expr || expr_eval_number(expr, point, &value, NULL) != EXPR_OK)
        return NAN;
    return value_as_double(value);
}

/* Appends the scalars in `value`, leaving `values` no longer than `limit`. */
static void flatten(ExprContext *context, Value value, GArray *values, size_t limit, int depth)
{
    if (is_list(value, LIST_OBJECT)) {
        context_raise(context, "a function is no value");
    } else if (value.type == VALUE_LIST) {
        context_may_descend(context, depth + 1);
        for (int64_t i = 0; i < value.list->count && context_spend(context, 1); i++)
            flatten(context, list_item(value.list, i), values, limit, depth + 1);
    } else if (values->len == limit) {
        context_refuse(context, "too many values: the limit is %d a parameter", EXPR_MAX_VALUES);
    } else {
        if (value.type == VALUE_TEXT)
            context_strlen(context, value.text);
        g_array_append_val(values, value);
    }
}

ExpandOutcome expr_expand(const char *text, GArray *values, GError **error)
{
    Expr expr = {0};
    ExprContext *context = &expr.context;
    unsigned before = values->len;
    compile(&expr, text);
    Value value = context->error ? value_missing() : tree_eval(context, &expr, expr.root, NULL);
    if (!stopped(value))
        flatten(context, value, values, (size_t)before + EXPR_MAX_VALUES, 0);

    ExpandOutcome outcome = !context->error    ? EXPAND_VALUES
                            : context->refused ? EXPAND_REFUSED
                                               : EXPAND_TEXT;
    if (outcome != EXPAND_VALUES)
        g_array_set_size(values, before);
    if (outcome == EXPAND_REFUSED)
        hand_over_error(context, error);
    for (unsigned i = before; i < values->len; i++)
        g_array_index(values, Value, i) = keep(g_array_index(values, Value, i));
    context_clear(context);
    return outcome;
}

static bool reads_name(const ExprNode *node)
{
    for (const ExprNode *child = node->first; child; child = child->next) {
        if (reads_name(child))
            return true;
    }
    return node->kind == NODE_VARIABLE;
}

static void evaluate_constants(ExprContext *context, const Expr *expr, const ExprNode *node)
{
    bool has_value = node->kind != NODE_STAR && node->kind != NODE_KEYWORD;
    if (has_value && !reads_name(node)) {
        tree_eval(context, expr, node, NULL);
    } else if (node->kind != NODE_COMPREHENSION) {
        for (const ExprNode *child = node->first; child && !context->error; child = child->next)
            evaluate_constants(context, expr, child);
    }
}

bool expr_check_limits(const Expr *expr, GError **error)
{
    ExprContext context;
    context_start(&context);
    evaluate_constants(&context, expr, expr->root);
    bool refused = context.error && context.refused;
    if (refused)
        g_propagate_error(error, g_steal_pointer(&context.error));
    context_clear(&context);
    return !refused;
}
