/* What each rule of a nest has answered, by the values of the loops that it reads, so that the
 * loops that it does not read cost it no evaluation. Only for src/mesh. */
#pragma once

#include "mesh/nest.h"

typedef enum { RULE_UNTESTED, RULE_PASSED, RULE_REJECTED, RULE_FAILED } RuleOutcome;

typedef struct {
    uint8_t *answers; /* of RuleOutcome; NULL if none are kept */
    struct MemoTerm {
        int loop;
        unsigned stride;
    } * terms;
    int term_count;
} Memo;

/* One for each check of the nest as it is now entered. Together they take at most 1 MB. */
GArray *memo_list_new(const Nest *nest);

/* Evaluates a check, in which a missing name is a pass. */
RuleOutcome memo_evaluate(Nest *nest, int check);

/* Where a memo that keeps answers has this one. `indices` has the index of each loop's value. The
 * answers for the later values of the check's innermost loop follow it. */
static inline uint8_t *memo_place(const Memo *memo, const unsigned *indices)
{
    uint8_t *answer = memo->answers;
    for (int i = 0; i < memo->term_count; i++)
        answer += (size_t)indices[memo->terms[i].loop] * memo->terms[i].stride;
    return answer;
}

/* Evaluates a check if its answer is not yet known. */
static inline RuleOutcome memo_answer(const Memo *memo, Nest *nest, int check,
                                      const unsigned *indices)
{
    if (!memo->answers)
        return memo_evaluate(nest, check);
    uint8_t *answer = memo_place(memo, indices);
    if (*answer == RULE_UNTESTED)
        *answer = memo_evaluate(nest, check);
    return *answer;
}
