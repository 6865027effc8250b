/* The quantities that a rule about failures may test: products of parameters, and the like. */
#pragma once

#include "results/table.h"

enum { TERM_MAX_NAMES = 4 };

typedef enum {
    TERM_PRODUCT,    /* a, a * b, ... */
    TERM_SCALED_SUM, /* a + b, (a + b) * c, ... */
    /* These are 1 or 0: */
    TERM_IS,       /* a == value */
    TERM_EQUAL,    /* a == b */
    TERM_GREATER,  /* a > b */
    TERM_DIVIDES,  /* a % b == 0, a % (b * c) == 0 */
    TERM_MULTIPLE, /* a % constant == 0, a * b % constant == 0 */
} TermForm;

typedef struct {
    TermForm form;
    int count;
    int params[TERM_MAX_NAMES];
    guint32 constant; /* for TERM_IS, an index into the column's values */
} Term;

typedef struct Terms Terms;

Terms *terms_new(const Table *table);
void terms_free(Terms *terms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terms, terms_free)

/* Of Term, by rising count of names. A spec can evaluate each on every row without an error. */
const GArray *terms_list(const Terms *terms);
/* How many parameters they draw on. */
int terms_param_count(const Terms *terms);
/* NAN if the row lacks one of its names. */
double terms_evaluate(const Terms *terms, const Term *term, guint32 row);
/* The expression for the term being above `limit`, or else below it. */
void terms_append_test(GString *out, const Terms *terms, const Term *term, bool above,
                       double limit);
