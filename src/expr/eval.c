/* The evaluator, which walks the syntax tree.
 *
 * It evaluates operands in Python's order, so that it meets the same first error as Python would.
 * That matters to expr_expand, which keeps a parameter's value as text only if Python would fail on
 * it. Each node costs a step of the context's budget, and lists and text live in the context's
 * arena, so nothing is freed one by one. A function stops the evaluation by returning
 * VALUE_MISSING, which its callers pass up. */
#include "expr/format.h"
#include "expr/tree.h"

typedef struct {
    ExprContext *context;
    const Value *variables;
    Value *locals;
} Frame;

static Value eval_branch(const Frame *frame, const ExprNode *node);

/* Half of all nodes are leaves, which need no call. */
static inline Value eval(const Frame *frame, const ExprNode *node)
{
    frame->context->steps_left--;
    if (node->kind == NODE_VARIABLE)
        return frame->variables[node->slot];
    return node->kind == NODE_CONSTANT ? node->value : eval_branch(frame, node);
}

static Value eval_local(const Frame *frame, const ExprNode *node)
{
    Value value = frame->locals[node->slot];
    return stopped(value) ? context_raise(frame->context, "a loop's variable is read too early")
                          : value;
}

static Value eval_unary(const Frame *frame, const ExprNode *node)
{
    Value value = eval(frame, node->first);
    if (stopped(value))
        return value;
    return node->kind == NODE_NOT ? value_bool(!operator_truth(frame->context, value))
                                  : operator_unary(frame->context, node->op, value);
}

/* This also evaluates NODE_INDEX and NODE_FIELD, which have two operands as well. */
static Value eval_binary(const Frame *frame, const ExprNode *node)
{
    Value a = eval(frame, node->first), b = stopped(a) ? a : eval(frame, node->last);
    if (stopped(b) || frame->context->error)
        return value_missing();
    if (node->kind == NODE_BINARY)
        return operator_binary(frame->context, node->op, a, b);
    if (node->kind == NODE_INDEX)
        return list_index(frame->context, a, b);
    if (node->conversion)
        a = format_convert(frame->context, a, node->conversion);
    return stopped(a) ? a : format_with_spec(frame->context, a, b.text);
}

static Value eval_compare(const Frame *frame, const ExprNode *node)
{
    Value left = eval(frame, node->first);
    for (const ExprNode *next = node->first->next; next; next = next->next) {
        Value right = stopped(left) ? left : eval(frame, next);
        if (stopped(right))
            return right;
        bool holds = operator_compare(frame->context, next->comparison, left, right);
        if (frame->context->error)
            return value_missing();
        if (!holds)
            return value_bool(false);
        left = right;
    }
    return value_bool(true);
}

static Value eval_logic(const Frame *frame, const ExprNode *node)
{
    for (const ExprNode *operand = node->first;; operand = operand->next) {
        Value value = eval(frame, operand);
        if (stopped(value) || !operand->next ||
            operator_truth(frame->context, value) == (node->kind == NODE_OR))
            return value;
    }
}

static Value eval_conditional(const Frame *frame, const ExprNode *node)
{
    Value condition = eval(frame, node->first->next);
    if (stopped(condition))
        return condition;
    return eval(frame, operator_truth(frame->context, condition) ? node->first : node->last);
}

/* Evaluates the node's children into `list`, and keywords into `call` if there is one. */
static bool eval_children(const Frame *frame, const ExprNode *node, ValueList *list, Call *call)
{
    ExprContext *context = frame->context;
    for (const ExprNode *child = node->first; child && !context->error; child = child->next) {
        bool wrapped = child->kind == NODE_STAR || child->kind == NODE_KEYWORD;
        Value value = eval(frame, wrapped ? child->first : child);
        if (stopped(value))
            return false;
        if (child->kind == NODE_STAR)
            list_extend(context, list, list_iterate(context, value));
        else if (child->kind == NODE_KEYWORD && call)
            function_bind(call, child->name, value);
        else
            list_append(context, list, value);
    }
    return !context->error;
}

static Value eval_sequence(const Frame *frame, const ExprNode *node, ListKind kind)
{
    ValueList *list = list_new(frame->context, kind, node->count);
    return eval_children(frame, node, list, NULL) ? list_value(frame->context, list)
                                                  : value_missing();
}

/* These are not inlined, so that plain arithmetic does not pay for their stack frames. */
G_GNUC_NO_INLINE static Value eval_slice(const Frame *frame, const ExprNode *node)
{
    Value parts[4] = {0};
    ValueList list = {.items = parts, .capacity = G_N_ELEMENTS(parts)};
    if (!eval_children(frame, node, &list, NULL))
        return value_missing();
    return list_slice(frame->context, parts[0], parts + 1);
}

G_GNUC_NO_INLINE static Value eval_call(const Frame *frame, const ExprNode *node)
{
    Value room[MAX_PARAMETERS];
    ValueList positional = {.items = room, .capacity = MAX_PARAMETERS};
    Call call = {frame->context, node->function, .positional = &positional};
    return eval_children(frame, node, &positional, &call) ? function_call(&call) : value_missing();
}

G_GNUC_NO_INLINE static Value eval_join(const Frame *frame, const ExprNode *node)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const ExprNode *child = node->first; child; child = child->next) {
        Value part = eval(frame, child);
        if (stopped(part) || !context_text_fits(frame->context, text->len))
            return value_missing();
        g_string_append(text, part.text);
    }
    return context_text(frame->context, text->str, text->len);
}

static bool assign(const Frame *frame, const ExprNode *target, Value value)
{
    if (target->kind == NODE_LOCAL) {
        frame->locals[target->slot] = value;
        return true;
    }
    if (target->kind != NODE_SEQUENCE)
        return !stopped(tree_reject(frame->context, target));
    const ValueList *list = list_iterate(frame->context, value);
    for (const ExprNode *part = target->first; part; part = part->next)
        if (part->kind == NODE_UNSUPPORTED)
            tree_reject(frame->context, part);
    if (list->count != target->count)
        context_raise(frame->context, "cannot unpack %" G_GINT64_FORMAT " values into %d names",
                      list->count, target->count);
    const ExprNode *part = target->first;
    for (int i = 0; part && context_spend(frame->context, 1); i++, part = part->next)
        assign(frame, part, list_item(list, i));
    return !frame->context->error;
}

/* This is the state of a comprehension while it runs. */
typedef struct {
    const Frame *frame;
    const ExprNode *node;
    ValueList *result;
    bool settled; /* any() or all() has its answer, so it ended early */
} Loops;

static bool add_item(Loops *loops, Value item)
{
    ExprContext *context = loops->frame->context;
    Until until = loops->node->until;
    if (until != UNTIL_END && operator_truth(context, item) != (until == UNTIL_TRUE))
        return true;
    list_append(context, loops->result, item);
    loops->settled = until != UNTIL_END;
    return !loops->settled;
}

/* Runs `clause` and those after it. It returns false to end all the loops. */
static bool run_clauses(Loops *loops, const ExprNode *clause)
{
    const Frame *frame = loops->frame;
    bool is_loop = clause && clause->kind == NODE_FOR;
    Value value = eval(frame, is_loop ? clause->last : clause ? clause : loops->node->first);
    if (stopped(value))
        return false;
    if (!clause)
        return add_item(loops, value);
    if (!is_loop)
        return !operator_truth(frame->context, value) || run_clauses(loops, clause->next);
    const ValueList *list = list_iterate(frame->context, value);
    for (int64_t i = 0; i < list->count; i++)
        if (!context_spend(frame->context, 2) ||
            !assign(frame, clause->first, list_item(list, i)) || !run_clauses(loops, clause->next))
            return false;
    return !frame->context->error;
}

G_GNUC_NO_INLINE static Value eval_comprehension(const Frame *frame, const ExprNode *node)
{
    Loops loops = {frame, node, list_new(frame->context, node->list_kind, 0), false};
    bool complete = run_clauses(&loops, node->first->next) || loops.settled;
    return complete ? list_value(frame->context, loops.result) : value_missing();
}

/* An error in an operand comes first, as it would in Python. */
static Value eval_rejected(const Frame *frame, const ExprNode *node)
{
    Value operands = eval_sequence(frame, node, LIST_TUPLE);
    if (stopped(operands))
        return operands;
    Value first = operands.list->count ? operands.list->items[0] : value_none();
    if (node->kind == NODE_ATTRIBUTE && is_list(first, LIST_ARRAY))
        return context_refuse(frame->context, "an array's .%.40s is not supported", node->name);
    if (node->kind == NODE_OTHER_CALL && is_list(first, LIST_OBJECT))
        return context_refuse(frame->context, "calling %.40s other than by name is not supported",
                              first.list->name);
    return tree_reject(frame->context, node);
}

static Value eval_branch(const Frame *frame, const ExprNode *node)
{
    switch (node->kind) {
    case NODE_LOCAL:
        return eval_local(frame, node);
    case NODE_UNARY:
    case NODE_NOT:
        return eval_unary(frame, node);
    case NODE_BINARY:
    case NODE_INDEX:
    case NODE_FIELD:
        return eval_binary(frame, node);
    case NODE_COMPARE:
        return eval_compare(frame, node);
    case NODE_AND:
    case NODE_OR:
        return eval_logic(frame, node);
    case NODE_CONDITIONAL:
        return eval_conditional(frame, node);
    case NODE_SEQUENCE:
        return eval_sequence(frame, node, node->list_kind);
    case NODE_SLICE:
        return eval_slice(frame, node);
    case NODE_CALL:
        return eval_call(frame, node);
    case NODE_COMPREHENSION:
        return eval_comprehension(frame, node);
    case NODE_JOIN:
        return eval_join(frame, node);
    case NODE_NAMED_CALL: /* Python looks for the function before its arguments */
        return tree_reject(frame->context, node);
    default:
        return eval_rejected(frame, node);
    }
}

Value tree_eval(ExprContext *context, const Expr *expr, const ExprNode *node,
                const Value *variables)
{
    Value *locals = context_alloc(context, (size_t)expr->local_count * sizeof(Value));
    for (int i = 0; i < expr->local_count; i++)
        locals[i] = value_missing();
    Frame frame = {context, variables, locals};
    Value result = eval(&frame, node);
    return context->error ? value_missing() : result;
}
