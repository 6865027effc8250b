#include "expr/constant.h"

#include "expr/tree.h"

static bool reads_name(const ExprNode *node)
{
    for (const ExprNode *child = node->first; child; child = child->next) {
        if (reads_name(child))
            return true;
    }
    return node->kind == NODE_VARIABLE;
}

static void evaluate_constants(Machine *machine, const Expr *expr, const ExprNode *node)
{
    bool has_value = node->kind != NODE_STAR && node->kind != NODE_KEYWORD;
    if (has_value && !reads_name(node)) {
        tree_eval(machine, expr, node, NULL);
    } else if (node->kind != NODE_COMPREHENSION) {
        for (const ExprNode *child = node->first; child && !machine->error; child = child->next)
            evaluate_constants(machine, expr, child);
    }
}

bool constant_check_limits(const Expr *expr, GError **error)
{
    Machine machine;
    machine_start(&machine);
    evaluate_constants(&machine, expr, expr->root);
    bool refused = machine.error && machine.refused;
    if (refused)
        g_propagate_error(error, g_steal_pointer(&machine.error));
    machine_clear(&machine);
    return !refused;
}
