#include "mesh/memo.h"

enum { MAX_ANSWERS = 1 << 20, MIN_REPEATS = 4 };

static void memo_clear(void *data)
{
    Memo *memo = data;
    g_free(memo->answers);
    g_free(memo->terms);
}

/* Takes what it uses from `room`. */
static void memo_init(Memo *memo, const Nest *nest, int rule, double *room)
{
    g_autofree bool *read = nest_columns_read(nest, rule);
    int level = nest->placements[rule].level;
    double size = 1, repeats = 1;
    for (int i = 0; i < level; i++)
        *(read[nest->loops[i]->column] ? &size : &repeats) *= nest->loops[i]->count;
    if (repeats < MIN_REPEATS || size > *room)
        return;
    *room -= size;
    memo->answers = g_malloc0((size_t)size);
    memo->terms = g_new(struct MemoTerm, level);
    unsigned stride = 1;
    for (int i = level - 1; i >= 0; i--) {
        if (read[nest->loops[i]->column]) {
            memo->terms[memo->term_count++] = (struct MemoTerm){i, stride};
            stride *= nest->loops[i]->count;
        }
    }
}

GArray *memo_list_new(const Nest *nest)
{
    GArray *memos = g_array_new(false, true, sizeof(Memo));
    g_array_set_clear_func(memos, memo_clear);
    g_array_set_size(memos, nest->logic->count);
    double room = MAX_ANSWERS;
    for (int i = nest->logic->derived_count; i < nest->logic->count; i++)
        memo_init(&g_array_index(memos, Memo, i), nest, i, &room);
    return memos;
}

RuleOutcome memo_evaluate(Nest *nest, int check)
{
    bool passes = true;
    ExprOutcome outcome = nest_evaluate(nest, check, &passes, NULL);
    if (outcome == EXPR_FAILED)
        return RULE_FAILED;
    return outcome == EXPR_MISSING || passes ? RULE_PASSED : RULE_REJECTED;
}
