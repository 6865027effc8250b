/* A rule is a few clauses joined by `or`, a clause is a few tests joined by `and`, and a test
 * compares a term with a limit. A clause grows by the test with the highest information gain,
 * and a rule grows by a clause for the failures that are left. A clause is kept only if its
 * evidence, in bits, exceeds its description length. The search is made with terms of one name,
 * then of up to two, and so on, and the shortest of the most accurate rules wins.
 *
 * A large table is searched on a sample. The rule is then tested on every row, and the search is
 * made again with the rows that the rule got wrong. */
#include "analysis/failure_rule.h"

#include <math.h>

#include "analysis/select.h"
#include "base/cancel.h"
#include "base/json.h"
#include "base/number.h"
#include "expr/expr.h"
#include "results/table.h"

enum { TERM_MAX_NAMES = 4 };

/* A term is a quantity that a rule may test, such as a product of parameters. */
typedef enum {
    TERM_PRODUCT,    /* a, a * b, ... */
    TERM_SCALED_SUM, /* a + b, (a + b) * c, ... */
    /* The remaining forms are 1 or 0. */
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

enum { MAX_TERMS = 12000, MAX_NAMED_VALUES = 64 };

typedef struct {
    double *cells;  /* by row; NULL if no rule can use the parameter */
    double largest; /* in magnitude */
    bool numeric, whole, has_zero;
} NumberColumn;

struct RuleTerms {
    const Table *table;
    NumberColumn *columns;
    int param_count; /* how many parameters the terms use */
    GArray *list;    /* of Term, by rising count of names; a spec can evaluate each on every row */
};

static bool is_nameable(const char *name)
{
    return expr_can_name(name) && !g_str_equal(name, PARAM_INPUT_ID);
}

static NumberColumn read_column(const Table *table, int param)
{
    const GArray *values = table_param(table, param)->values;
    NumberColumn column = {.numeric = true, .whole = true};
    for (guint i = 1; i < values->len; i++) {
        Value value = g_array_index(values, Value, i);
        double number = value_is_number(value) ? value_as_double(value) : NAN;
        column.numeric &= fabs(number) < 0x1p53;
        column.whole &= value.type == VALUE_INT;
        column.has_zero |= number == 0;
        column.largest = fmax(column.largest, fabs(number));
    }
    column.cells = g_new(double, table_size(table));
    for (size_t row = 0; row < table_size(table); row++) {
        Value value = table_value(table, row, param);
        column.cells[row] = value_is_number(value) ? value_as_double(value) : NAN;
    }
    return column;
}

static void add_term(RuleTerms *terms, Term term, TermForm form, guint32 constant)
{
    term.form = form;
    term.constant = constant;
    g_array_append_val(terms->list, term);
}

/* A switch is better named by its value than by a threshold, and is no factor. */
static bool is_size(const NumberColumn *column)
{
    return column->cells && column->numeric && !(column->whole && column->largest <= 1);
}

static void add_multiples(RuleTerms *terms, Term term)
{
    static const guint32 divisors[] = {2, 3, 4, 5, 7, 8, 16, 32, 64, 128, 256};
    for (size_t i = 0; i < G_N_ELEMENTS(divisors); i++)
        add_term(terms, term, TERM_MULTIPLE, divisors[i]);
}

static void add_singles(RuleTerms *terms, int param)
{
    const NumberColumn *column = &terms->columns[param];
    const GArray *values = table_param(terms->table, param)->values;
    Term term = {.count = 1, .params = {param}};
    if (is_size(column) && values->len > 3)
        add_term(terms, term, TERM_PRODUCT, 0);
    for (guint i = 1; i < values->len && i <= MAX_NAMED_VALUES; i++) {
        Value value = g_array_index(values, Value, i);
        if (value.type != VALUE_FLOAT || isfinite(value.f))
            add_term(terms, term, TERM_IS, i);
    }
    if (is_size(column) && column->whole && values->len > 3)
        add_multiples(terms, term);
}

static bool rises(const Term *term, int from, int to)
{
    for (int i = from + 1; i < to; i++)
        if (term->params[i - 1] > term->params[i])
            return false;
    return true;
}

/* Where a form's names can be exchanged, only one order of them is added. */
static void add_compounds(RuleTerms *terms, Term term)
{
    bool sorted = rises(&term, 0, term.count), divides = term.count <= 3;
    for (int i = 1; i < term.count; i++)
        divides &= !terms->columns[term.params[i]].has_zero;
    if (sorted)
        add_term(terms, term, TERM_PRODUCT, 0);
    if (rises(&term, 0, 2) && rises(&term, 2, term.count))
        add_term(terms, term, TERM_SCALED_SUM, 0);
    if (divides && rises(&term, 1, term.count))
        add_term(terms, term, TERM_DIVIDES, 0);
    if (term.count == 2)
        add_term(terms, term, TERM_GREATER, 0);
    if (term.count == 2 && sorted) {
        add_term(terms, term, TERM_EQUAL, 0);
        add_multiples(terms, term);
    }
}

/* Adds names to `term` until it has `count`. `largest` bounds its value, which must stay exact
 * in a double. */
static void extend_term(RuleTerms *terms, Term term, int count, double largest)
{
    if (term.count == count) {
        add_compounds(terms, term);
        return;
    }
    for (int param = 0; param < (int)terms->table->params->len; param++) {
        const NumberColumn *column = &terms->columns[param];
        bool fits = is_size(column) && column->whole && largest * column->largest < 0x1p53;
        for (int i = 0; i < term.count; i++)
            fits &= term.params[i] != param;
        if (!fits || terms->list->len >= MAX_TERMS)
            continue;
        Term longer = term;
        longer.params[longer.count++] = param;
        extend_term(terms, longer, count, largest * column->largest);
    }
}

RuleTerms *failure_rule_terms_new(const Table *table)
{
    RuleTerms *terms = g_new0(RuleTerms, 1);
    terms->table = table;
    terms->columns = g_new0(NumberColumn, table->params->len);
    terms->list = g_array_new(false, false, sizeof(Term));
    for (int param = 0; param < (int)table->params->len; param++) {
        const ParamColumn *column = table_param(table, param);
        if (column->values->len <= 2 || !is_nameable(column->param.name))
            continue;
        terms->columns[param] = read_column(table, param);
        terms->param_count++;
        add_singles(terms, param);
    }
    for (int count = 2; count <= TERM_MAX_NAMES; count++)
        extend_term(terms, (Term){.count = 0}, count, 1);
    return terms;
}

void failure_rule_terms_free(RuleTerms *terms)
{
    for (guint i = 0; i < terms->table->params->len; i++)
        g_free(terms->columns[i].cells);
    g_free(terms->columns);
    g_array_unref(terms->list);
    g_free(terms);
}

static double is_multiple(double number, double divisor)
{
    if (isnan(number) || isnan(divisor))
        return NAN;
    return number == (double)(int64_t)(number / divisor) * divisor;
}

/* Returns NAN if the row lacks one of the term's names. */
static double terms_evaluate(const RuleTerms *terms, const Term *term, guint32 row)
{
    if (term->form == TERM_IS) {
        guint32 cell = table_cell(terms->table, row, term->params[0]);
        return cell ? (double)(cell == term->constant) : NAN;
    }
    double a = terms->columns[term->params[0]].cells[row], rest = 1;
    double b = term->count > 1 ? terms->columns[term->params[1]].cells[row] : 1;
    for (int i = 2; i < term->count; i++)
        rest *= terms->columns[term->params[i]].cells[row];
    switch (term->form) {
    case TERM_PRODUCT:
        return a * b * rest;
    case TERM_SCALED_SUM:
        return (a + b) * rest;
    case TERM_DIVIDES:
        return is_multiple(a, b * rest);
    case TERM_MULTIPLE:
        return is_multiple(a * b, term->constant);
    default:
        return isnan(a + b) ? NAN : (double)(term->form == TERM_EQUAL ? a == b : a > b);
    }
}

static void append_names(GString *out, const RuleTerms *terms, const Term *term)
{
    static const char *const operators[] = {[TERM_PRODUCT] = " * ",
                                            [TERM_SCALED_SUM] = " + ",
                                            [TERM_DIVIDES] = " % ",
                                            [TERM_MULTIPLE] = " * "};
    bool brackets = term->count > 2 && term->form != TERM_PRODUCT;
    int first = term->form == TERM_DIVIDES; /* of the two in brackets */
    for (int i = 0; i < term->count; i++) {
        if (i)
            g_string_append(out, i == 1 ? operators[term->form] : " * ");
        g_string_append(out, brackets && i == first ? "(" : "");
        g_string_append(out, table_param(terms->table, term->params[i])->param.name);
        g_string_append(out, brackets && i == first + 1 ? ")" : "");
    }
}

static void append_equality(GString *out, const ParamColumn *column, guint32 index, bool holds)
{
    if (!holds && column->values->len == 3) { /* of two values, name the other */
        index = 3 - index;
        holds = true;
    }
    Value value = g_array_index(column->values, Value, index);
    g_string_append_printf(out, "%s %s ", column->param.name, holds ? "==" : "!=");
    json_append_literal(out, value);
}

/* Appends the expression that says that the term is above `limit`, or else below it. */
static void terms_append_test(GString *out, const RuleTerms *terms, const Term *term, bool above,
                              double limit)
{
    const ParamColumn *first = table_param(terms->table, term->params[0]);
    const char *equals = above ? "==" : "!=";
    if (term->form == TERM_IS) {
        append_equality(out, first, term->constant, above);
    } else if (term->form == TERM_EQUAL || term->form == TERM_GREATER) {
        const char *greater = above ? ">" : "<=";
        g_string_append_printf(out, "%s %s %s", first->param.name,
                               term->form == TERM_EQUAL ? equals : greater,
                               table_param(terms->table, term->params[1])->param.name);
    } else if (term->form == TERM_DIVIDES || term->form == TERM_MULTIPLE) {
        append_names(out, terms, term);
        if (term->form == TERM_MULTIPLE)
            g_string_append_printf(out, " %% %u", term->constant);
        g_string_append_printf(out, " %s 0", equals);
    } else {
        append_names(out, terms, term);
        g_string_append(out, above ? " > " : " < ");
        value_append(out, limit == floor(limit) ? value_int((int64_t)limit) : value_float(limit));
    }
}

enum {
    MAX_TESTS = 4,
    MAX_CLAUSES = 3,
    MAX_LENGTH = 13,       /* see clause_length */
    SUCCESS_WEIGHT = 20,   /* to match a success is as bad as to miss this many failures */
    SAMPLE_SIZE = 8192,    /* of the failures, and of the successes */
    MAX_CORRECTIONS = 512, /* how many of the rows that a rule gets wrong join the sample */
    MAX_SEARCHES = 4,
    PARTIAL_BITS = 8, /* the extra evidence that a clause needs if it is not exact */
};

typedef struct {
    const Term *term;
    bool above;
    double limit, gain;
} Test;

typedef struct {
    Test tests[MAX_TESTS + 1]; /* a later test may make an early one needless */
    int count;
} Clause;

typedef struct {
    Clause clauses[MAX_CLAUSES];
    int count, length;
    size_t failures, successes;
} Rule;

/* Both lists are shuffled, so that their first rows are a fair sample. */
typedef struct {
    GArray *failed, *passed;
} Cases;

typedef struct {
    const RuleTerms *terms;
    GArray *tests;  /* of Test: one for each term that may be used */
    double *values; /* room for a value of every case */
} RuleSearch;

static void cases_clear(Cases *cases)
{
    g_array_unref(cases->failed);
    g_array_unref(cases->passed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cases, cases_clear)

static bool clause_matches(const RuleSearch *search, const Clause *clause, guint32 row)
{
    for (const Test *test = clause->tests; test < clause->tests + clause->count; test++) {
        double value = terms_evaluate(search->terms, test->term, row);
        if (!(test->above ? value > test->limit : value < test->limit))
            return false;
    }
    return true;
}

static GArray *rows_where(const RuleSearch *search, const GArray *rows, const Clause *clause,
                          bool matches)
{
    GArray *kept = g_array_sized_new(false, false, sizeof(guint32), rows->len);
    guint count = 0;
    for (guint i = 0; i < rows->len; i++)
        if (clause_matches(search, clause, select_at(rows, i)) == matches)
            g_array_index(kept, guint32, count++) = select_at(rows, i);
    return g_array_set_size(kept, count);
}

static Cases cases_where(const RuleSearch *search, Cases cases, const Clause *clause, bool matches)
{
    return (Cases){rows_where(search, cases.failed, clause, matches),
                   rows_where(search, cases.passed, clause, matches)};
}

/* Returns Quinlan's information gain for a test that keeps this many failures and successes. */
static double gain_of(double failures, double successes, Cases cases)
{
    double before = (double)cases.failed->len / (cases.failed->len + cases.passed->len);
    return failures > 0 ? failures * log2(failures / (failures + successes) / before) : 0;
}

/* A term's values for the first `failed` failures, then for the first `passed` successes. */
typedef struct {
    const double *values;
    guint failed, passed;
    Cases cases;
} Sample;

/* Tries the test that keeps `threshold` and all values beyond it. The test's limit is the
 * nearest value that it leaves out. */
static void try_threshold(Test *test, const Sample *sample, double sign, double threshold)
{
    double limit = -INFINITY, failures = 0, successes = 0;
    for (guint i = 0; i < sample->failed + sample->passed; i++) {
        double value = sign * sample->values[i];
        if (value < threshold)
            limit = MAX(value, limit);
        else if (value >= threshold)
            *(i < sample->failed ? &failures : &successes) += 1;
    }
    double gain = gain_of(failures * sample->cases.failed->len / sample->failed,
                          successes * sample->cases.passed->len / sample->passed, sample->cases);
    if (isfinite(limit) && gain > test->gain)
        *test = (Test){test->term, sign > 0, sign * limit, gain};
}

/* Tries the threshold that keeps every failure, the one that keeps no success, and those of a
 * few failures in between. */
static void try_side(Test *test, const Sample *sample, double sign, guint between)
{
    double lowest = INFINITY, highest = -INFINITY, clear = INFINITY;
    for (guint i = sample->failed; i < sample->failed + sample->passed; i++)
        highest = MAX(sign * sample->values[i], highest);
    for (guint i = 0; i < sample->failed; i++) {
        double value = sign * sample->values[i];
        lowest = MIN(value, lowest);
        clear = value > highest ? MIN(value, clear) : clear;
    }
    try_threshold(test, sample, sign, lowest);
    if (clear > lowest && isfinite(clear))
        try_threshold(test, sample, sign, clear);
    for (guint i = 0; i < MIN(between, sample->failed); i++) {
        double value = sign * sample->values[i];
        if (value > lowest && value < clear)
            try_threshold(test, sample, sign, value);
    }
}

static void fit_test(const RuleSearch *search, Test *test, Cases cases, guint size, guint between)
{
    guint failed = MIN(size, cases.failed->len), passed = MIN(size, cases.passed->len);
    for (guint i = 0; i < failed + passed; i++) {
        guint32 row = i < failed ? select_at(cases.failed, i) : select_at(cases.passed, i - failed);
        search->values[i] = terms_evaluate(search->terms, test->term, row);
    }
    test->gain = 0;
    Sample sample = {search->values, failed, passed, cases};
    try_side(test, &sample, 1, between);
    try_side(test, &sample, -1, between);
}

/* If the gains are equal, the simpler term comes first. */
static int by_gain(const void *left, const void *right)
{
    const Test *a = left, *b = right;
    if (a->gain != b->gain)
        return a->gain > b->gain ? -1 : 1;
    return (a->term > b->term) - (a->term < b->term);
}

/* Each round tries fewer terms on more of the cases. */
static Test best_test(const RuleSearch *search, Cases cases)
{
    static const struct {
        guint size, between, kept;
    } rounds[] = {{64, 1, 128}, {512, 6, 6}, {G_MAXUINT, 16, 1}};
    g_autoptr(GArray) tests = g_array_copy(search->tests);
    for (size_t round = 0; round < G_N_ELEMENTS(rounds); round++) {
        for (guint i = 0; i < tests->len && !cancel_asked(); i++)
            fit_test(search, &g_array_index(tests, Test, i), cases, rounds[round].size,
                     rounds[round].between);
        g_array_sort(tests, by_gain);
        g_array_set_size(tests, MIN(tests->len, rounds[round].kept));
    }
    return g_array_index(tests, Test, 0);
}

static void drop_needless_tests(const RuleSearch *search, Clause *clause, const GArray *passed)
{
    g_autoptr(GArray) matched = rows_where(search, passed, clause, true);
    for (int i = 0; i < clause->count && clause->count > 1;) {
        Clause shorter = {.count = 0};
        for (int j = 0; j < clause->count; j++)
            if (j != i)
                shorter.tests[shorter.count++] = clause->tests[j];
        g_autoptr(GArray) wider = rows_where(search, passed, &shorter, true);
        if (wider->len == matched->len)
            *clause = shorter;
        else
            i++;
    }
}

static Clause grow_clause(const RuleSearch *search, Cases cases)
{
    Clause clause = {.count = 0};
    while (clause.count <= MAX_TESTS) {
        g_auto(Cases) matched = cases_where(search, cases, &clause, true);
        if (!matched.passed->len || !matched.failed->len)
            break;
        Test test = best_test(search, matched);
        if (test.gain < 1e-6 || cancel_asked())
            break;
        clause.tests[clause.count++] = test;
    }
    drop_needless_tests(search, &clause, cases.passed);
    clause.count = MIN(clause.count, MAX_TESTS);
    return clause;
}

/* Counts the clause's names and tests. */
static int clause_length(const Clause *clause)
{
    int length = clause->count;
    for (int i = 0; i < clause->count; i++)
        length += clause->tests[i].term->count;
    return length;
}

/* Returns how unlikely it is, in bits, that `count` cases drawn at random are all failures. */
static double evidence_bits(guint count, Cases cases)
{
    double bits = 0;
    for (guint i = 0; i < count; i++)
        bits += log2((double)(cases.failed->len + cases.passed->len - i) / (cases.failed->len - i));
    return bits;
}

/* Returns about how many bits it takes to write down this many tests and names. */
static double description_length(const RuleSearch *search, int tests, int names, Cases cases)
{
    return tests * log2(cases.failed->len + cases.passed->len) / 2 +
           names * (1 + log2(search->terms->param_count));
}

static bool is_significant(const RuleSearch *search, const Clause *clause, Cases cases, Cases rest)
{
    guint failures = cases.failed->len - rest.failed->len;
    guint successes = cases.passed->len - rest.passed->len;
    int names = clause_length(clause) - clause->count;
    bool exact = !rest.failed->len && !successes;
    if (!clause->count || successes * SUCCESS_WEIGHT >= failures || successes > rest.passed->len)
        return false;
    /* Even a tiny mesh may say that all fails beyond one value. */
    return (exact && names == 1 && cases.failed->len + cases.passed->len < 32) ||
           evidence_bits(failures, cases) >
               description_length(search, clause->count, names, cases) + (exact ? 0 : PARTIAL_BITS);
}

static void add_clauses(const RuleSearch *search, Cases cases, Rule *rule)
{
    if (rule->count == MAX_CLAUSES || !cases.failed->len)
        return;
    Clause clause = grow_clause(search, cases);
    g_auto(Cases) rest = cases_where(search, cases, &clause, false);
    if (rule->length + clause_length(&clause) > MAX_LENGTH ||
        !is_significant(search, &clause, cases, rest))
        return;
    rule->clauses[rule->count++] = clause;
    rule->length += clause_length(&clause);
    rule->failures += cases.failed->len - rest.failed->len;
    rule->successes += cases.passed->len - rest.passed->len;
    add_clauses(search, rest, rule);
}

static bool is_better(const Rule *a, const Rule *b)
{
    size_t for_a = a->failures + SUCCESS_WEIGHT * b->successes;
    size_t for_b = b->failures + SUCCESS_WEIGHT * a->successes;
    return for_a != for_b ? for_a > for_b : a->length < b->length;
}

static char *format_rule(const RuleTerms *terms, const Rule *rule)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < rule->count; i++) {
        const Clause *clause = &rule->clauses[i];
        bool brackets = rule->count > 1 && clause->count > 1;
        g_string_append_printf(text, "%s%s", i ? " or " : "", brackets ? "(" : "");
        for (int j = 0; j < clause->count; j++) {
            const Test *test = &clause->tests[j];
            g_string_append(text, j ? " and " : "");
            terms_append_test(text, terms, test->term, test->above, test->limit);
        }
        g_string_append(text, brackets ? ")" : "");
    }
    return g_string_free(text, false);
}

/* Appends all of `rows`, or `most` of them that are spread over the list. */
static GArray *add_sample(GArray *sample, const GArray *rows, guint most)
{
    if (rows->len <= most)
        return g_array_append_vals(sample, rows->data, rows->len);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = 0; i < most; i++) {
        guint32 row =
            select_at(rows, (size_t)((i + g_rand_double(random)) / most * (rows->len - 1)));
        g_array_append_val(sample, row);
    }
    return sample;
}

static GArray *shuffled(const GArray *rows)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GArray *copy = g_array_sized_new(false, true, sizeof(guint32), rows->len);
    g_array_set_size(copy, rows->len);
    for (guint i = 0; i < rows->len; i++) {
        guint place = (guint)g_rand_int_range(random, 0, (gint32)i + 1);
        g_array_index(copy, guint32, i) = select_at(copy, place);
        g_array_index(copy, guint32, place) = select_at(rows, i);
    }
    return copy;
}

/* A spec's rule passes a point that lacks one of its names, so every failure must have them. */
static void add_tests(RuleSearch *search, const Table *table, const GArray *failed, int names)
{
    g_autofree bool *lacked = g_new0(bool, table->params->len);
    for (guint param = 0; param < table->params->len; param++)
        for (guint i = 0; i < failed->len; i++)
            lacked[param] |= !table_cell(table, select_at(failed, i), (int)param);
    const GArray *list = search->terms->list;
    for (guint i = 0; i < list->len; i++) {
        Test test = {.term = &g_array_index(list, Term, i)};
        bool usable = test.term->count == names;
        for (int j = 0; j < test.term->count; j++)
            usable &= !lacked[test.term->params[j]];
        if (usable)
            g_array_append_val(search->tests, test);
    }
}

static Rule search_rule(const Table *table, const RuleTerms *terms, const GArray *failed,
                        const GArray *passed)
{
    g_auto(Cases) cases = {shuffled(failed), shuffled(passed)};
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(Test));
    g_autofree double *values = g_new(double, failed->len + passed->len);
    RuleSearch search = {terms, tests, values};
    Rule best = {.count = 0};
    for (int names = 1; names <= TERM_MAX_NAMES && passed->len && !cancel_asked(); names++) {
        bool settled = best.failures == failed->len && !best.successes && best.length <= names + 1;
        if (settled || (names > 1 && evidence_bits(failed->len, cases) <
                                         description_length(&search, 1, names, cases)))
            break;
        guint known = tests->len;
        add_tests(&search, table, failed, names);
        Rule rule = {.count = 0};
        if (tests->len > known)
            add_clauses(&search, cases, &rule);
        if (is_better(&rule, &best))
            best = rule;
    }
    return best;
}

/* Returns the rows that the rule matches, or else those that it does not. */
static GArray *rows_by_rule(const RuleTerms *terms, const Rule *rule, const GArray *rows,
                            bool matches)
{
    RuleSearch search = {.terms = terms};
    GArray *kept = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        bool found = false;
        for (int j = 0; j < rule->count && !found; j++)
            found = clause_matches(&search, &rule->clauses[j], row);
        if (found == matches)
            g_array_append_val(kept, row);
    }
    return kept;
}

/* Counts the rule's matches among all the rows. If it looked exact on a side of the sample and is
 * not, this adds some of the rows that show it, and returns true. */
static bool correct_sample(const RuleTerms *terms, Rule *rule, const GArray *failed,
                           const GArray *passed, Cases sample)
{
    g_auto(Cases) wrong = {rows_by_rule(terms, rule, failed, false),
                           rows_by_rule(terms, rule, passed, true)};
    bool misses = wrong.failed->len && rule->failures == sample.failed->len;
    bool overreaches = wrong.passed->len && !rule->successes;
    rule->failures = failed->len - wrong.failed->len;
    rule->successes = wrong.passed->len;
    if (misses)
        add_sample(sample.failed, wrong.failed, MAX_CORRECTIONS);
    if (overreaches)
        add_sample(sample.passed, wrong.passed, MAX_CORRECTIONS);
    return misses || overreaches;
}

FailureRule failure_rule_find(const Table *table, const RuleTerms *terms, const GArray *failed,
                              const GArray *passed)
{
    g_auto(Cases) sample = {
        add_sample(g_array_new(false, false, sizeof(guint32)), failed, SAMPLE_SIZE),
        add_sample(g_array_new(false, false, sizeof(guint32)), passed, SAMPLE_SIZE)};
    Rule best = {.count = 0};
    for (int i = 0; i < MAX_SEARCHES; i++) {
        Rule rule = search_rule(table, terms, sample.failed, sample.passed);
        bool again = rule.count && correct_sample(terms, &rule, failed, passed, sample);
        if (is_better(&rule, &best))
            best = rule;
        if (!again)
            break;
    }
    if (!best.count || 4 * best.failures < failed->len)
        return (FailureRule){.text = NULL};
    return (FailureRule){format_rule(terms, &best), best.failures, best.successes};
}
