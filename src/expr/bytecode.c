/* The bytecode has one accumulator, called the total, and each step names its other operand itself.
 * So the usual rule, whose operators associate to the left, takes one step for each operator. */
#include "expr/bytecode.h"

/* Code is never longer than this. The tree's size is no bound, because a chain of comparisons
 * repeats its inner operands. */
enum { MAX_LENGTH = 1024, MAX_SAVED = 8 };

/* What a step can do besides an Operator. */
enum { DO_LOAD = OP_IS_NOT + 1, DO_SAVE, DO_JUMP_IF_FALSE, DO_JUMP_IF_TRUE, DO_FINISH, DO_GIVE_UP };

/* This says where a step's operand comes from. If that is the total, a saved value takes the
 * total's place. */
typedef enum { FROM_STEP, FROM_VARIABLE, FROM_TOTAL } Source;

struct Bytecode {
    int action;
    Source source;
    int64_t number; /* the operand itself, a slot, or the step to jump to */
};
typedef Bytecode Step;

static bool is_leaf(const ExprNode *node)
{
    return node->kind == NODE_VARIABLE || (node->kind == NODE_CONSTANT && is_integer(node->value));
}

static void emit(GArray *steps, int action, Source source, int64_t number)
{
    g_array_append_vals(steps, &(Step){action, source, number}, 1);
}

static void emit_on_leaf(GArray *steps, int action, const ExprNode *leaf)
{
    if (leaf->kind == NODE_VARIABLE)
        emit(steps, action, FROM_VARIABLE, leaf->slot);
    else
        emit(steps, action, FROM_STEP, leaf->value.i);
}

/* Leaves the node's value in the total. The first `saved` slots are in use. */
static void emit_node(GArray *steps, const ExprNode *node, int saved);

static void emit_binary(GArray *steps, Operator op, const ExprNode *left, const ExprNode *right,
                        int saved)
{
    emit_node(steps, left, saved);
    if (is_leaf(right)) {
        emit_on_leaf(steps, (int)op, right);
    } else if (saved < MAX_SAVED) {
        emit(steps, DO_SAVE, FROM_STEP, saved);
        emit_node(steps, right, saved + 1);
        emit(steps, (int)op, FROM_TOTAL, saved);
    } else {
        emit(steps, DO_GIVE_UP, FROM_STEP, 0);
    }
}

/* Emits `and`, `or` or a chain of comparisons, which stops at the first link that settles the
 * answer. */
static void emit_chain(GArray *steps, const ExprNode *node, int saved)
{
    bool compares = node->kind == NODE_COMPARE;
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(unsigned));
    for (const ExprNode *link = node->first; link; link = link->next) {
        if (compares)
            emit_binary(steps, link->next->comparison, link, link->next, saved);
        else
            emit_node(steps, link, saved);
        if ((compares ? link->next : link) == node->last)
            break;
        g_array_append_val(jumps, steps->len);
        emit(steps, node->kind == NODE_OR ? DO_JUMP_IF_TRUE : DO_JUMP_IF_FALSE, FROM_STEP, 0);
    }
    for (unsigned i = 0; i < jumps->len; i++)
        g_array_index(steps, Step, g_array_index(jumps, unsigned, i)).number = steps->len;
}

static void emit_node(GArray *steps, const ExprNode *node, int saved)
{
    if (steps->len > MAX_LENGTH)
        return;
    if (is_leaf(node)) {
        emit_on_leaf(steps, DO_LOAD, node);
    } else if (node->kind == NODE_BINARY) {
        emit_binary(steps, node->op, node->first, node->last, saved);
    } else if (node->kind == NODE_COMPARE || node->kind == NODE_AND || node->kind == NODE_OR) {
        emit_chain(steps, node, saved);
    } else if (node->kind == NODE_NOT) {
        emit_node(steps, node->first, saved);
        emit(steps, OP_EQUAL, FROM_STEP, 0);
    } else {
        emit(steps, DO_GIVE_UP, FROM_STEP, 0);
    }
}

Bytecode *bytecode_compile(const ExprNode *root)
{
    GArray *steps = g_array_new(false, false, sizeof(Step));
    emit_node(steps, root, 0);
    if (steps->len > MAX_LENGTH)
        g_array_set_size(steps, 0);
    emit(steps, steps->len ? DO_FINISH : DO_GIVE_UP, FROM_STEP, 0);
    return (void *)g_array_free(steps, false);
}

bool bytecode_run(const Bytecode *code, const Value *variables, int64_t *result)
{
    int64_t total = 0, saved[MAX_SAVED] = {0};
    for (const Step *next = code;;) {
        const Step *step = next++;
        int64_t operand = step->number;
        if (step->source == FROM_VARIABLE) {
            if (!is_integer(variables[operand]))
                return false;
            operand = variables[operand].i;
        } else if (step->source == FROM_TOTAL) {
            operand = total;
            total = saved[step->number];
        }
        switch (step->action) {
        case DO_LOAD:
            total = operand;
            break;
        case DO_SAVE:
            saved[operand] = total;
            break;
        case DO_JUMP_IF_FALSE:
            next = total ? next : code + operand;
            break;
        case DO_JUMP_IF_TRUE:
            next = total ? code + operand : next;
            break;
        case DO_FINISH:
            *result = total;
            return true;
        case OP_ADD:
            if (__builtin_add_overflow(total, operand, &total))
                return false;
            break;
        case OP_SUBTRACT:
            if (__builtin_sub_overflow(total, operand, &total))
                return false;
            break;
        case OP_MULTIPLY:
            if (__builtin_mul_overflow(total, operand, &total))
                return false;
            break;
        case OP_FLOOR_DIVIDE:
        case OP_MODULO:
            if (total < 0 || operand <= 0) /* C and Python agree only on the other signs */
                return false;
            total = step->action == OP_MODULO ? total % operand : total / operand;
            break;
        case OP_LESS:
            total = total < operand;
            break;
        case OP_LESS_EQUAL:
            total = total <= operand;
            break;
        case OP_GREATER:
            total = total > operand;
            break;
        case OP_GREATER_EQUAL:
            total = total >= operand;
            break;
        case OP_EQUAL:
            total = total == operand;
            break;
        case OP_NOT_EQUAL:
            total = total != operand;
            break;
        default:
            return false;
        }
    }
}
