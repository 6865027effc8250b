/* A rule is a few clauses joined by `or`, and a clause a few tests joined by `and`. Both grow
 * greedily. The search is made with terms of one name, then of up to two, and so on, and the
 * shortest of the most accurate rules wins. */
#include "analysis/rule.h"

#include <math.h>

#include "analysis/select.h"
#include "base/cancel.h"

enum {
    MAX_TESTS = 4,
    MAX_CLAUSES = 3,
    MAX_LENGTH = 13,     /* see clause_length */
    SUCCESS_WEIGHT = 20, /* to match a success is as bad as to miss this many failures */
    PARTIAL_BITS = 8,    /* the further evidence that a clause needs if it is not the whole story */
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
} Draft;

/* Both are shuffled, so that their first rows are a fair sample. */
typedef struct {
    GArray *failed, *passed;
} Cases;

typedef struct {
    const Terms *terms;
    GArray *tests;  /* of Test: one for each term that may be used */
    double *values; /* room for a value of every case */
} Search;

static void cases_clear(Cases *cases)
{
    g_array_unref(cases->failed);
    g_array_unref(cases->passed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cases, cases_clear)

static bool clause_matches(const Search *search, const Clause *clause, guint32 row)
{
    for (const Test *test = clause->tests; test < clause->tests + clause->count; test++) {
        double value = terms_evaluate(search->terms, test->term, row);
        if (!(test->above ? value > test->limit : value < test->limit))
            return false;
    }
    return true;
}

static GArray *rows_where(const Search *search, const GArray *rows, const Clause *clause,
                          bool matches)
{
    GArray *kept = g_array_sized_new(false, false, sizeof(guint32), rows->len);
    guint count = 0;
    for (guint i = 0; i < rows->len; i++)
        if (clause_matches(search, clause, select_at(rows, i)) == matches)
            g_array_index(kept, guint32, count++) = select_at(rows, i);
    return g_array_set_size(kept, count);
}

static Cases cases_where(const Search *search, Cases cases, const Clause *clause, bool matches)
{
    return (Cases){rows_where(search, cases.failed, clause, matches),
                   rows_where(search, cases.passed, clause, matches)};
}

/* Quinlan's information gain, for a test that keeps so many of the cases. */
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

/* Tries the test that keeps `edge` and all beyond it. Its limit is the nearest value outside. */
static void try_edge(Test *test, const Sample *sample, double sign, double edge)
{
    double limit = -INFINITY, failures = 0, successes = 0;
    for (guint i = 0; i < sample->failed + sample->passed; i++) {
        double value = sign * sample->values[i];
        if (value < edge)
            limit = MAX(value, limit);
        else if (value >= edge)
            *(i < sample->failed ? &failures : &successes) += 1;
    }
    double gain = gain_of(failures * sample->cases.failed->len / sample->failed,
                          successes * sample->cases.passed->len / sample->passed, sample->cases);
    if (isfinite(limit) && gain > test->gain)
        *test = (Test){test->term, sign > 0, sign * limit, gain};
}

/* The edges are the one that keeps every failure, the one that keeps no success, and those of a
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
    try_edge(test, sample, sign, lowest);
    if (clear > lowest && isfinite(clear))
        try_edge(test, sample, sign, clear);
    for (guint i = 0; i < MIN(between, sample->failed); i++) {
        double value = sign * sample->values[i];
        if (value > lowest && value < clear)
            try_edge(test, sample, sign, value);
    }
}

static void fit_test(const Search *search, Test *test, Cases cases, guint size, guint between)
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

/* Of equals, the simpler term comes first. */
static int by_gain(const void *left, const void *right)
{
    const Test *a = left, *b = right;
    if (a->gain != b->gain)
        return a->gain > b->gain ? -1 : 1;
    return (a->term > b->term) - (a->term < b->term);
}

/* Ever fewer terms are tried on ever more of the cases. */
static Test best_test(const Search *search, Cases cases)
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

static void drop_needless_tests(const Search *search, Clause *clause, const GArray *passed)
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

static Clause grow_clause(const Search *search, Cases cases)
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

/* In names and tests. */
static int clause_length(const Clause *clause)
{
    int length = clause->count;
    for (int i = 0; i < clause->count; i++)
        length += clause->tests[i].term->count;
    return length;
}

/* How unlikely it is, in bits, that `count` cases drawn by chance are all failures. */
static double surprise(guint count, Cases cases)
{
    double bits = 0;
    for (guint i = 0; i < count; i++)
        bits += log2((double)(cases.failed->len + cases.passed->len - i) / (cases.failed->len - i));
    return bits;
}

/* About the bits that it takes to write down so many tests and names. */
static double price(const Search *search, int tests, int names, Cases cases)
{
    return tests * log2(cases.failed->len + cases.passed->len) / 2 +
           names * (1 + log2(terms_param_count(search->terms)));
}

static bool is_convincing(const Search *search, const Clause *clause, Cases cases, Cases rest)
{
    guint failures = cases.failed->len - rest.failed->len;
    guint successes = cases.passed->len - rest.passed->len;
    int names = clause_length(clause) - clause->count;
    bool exact = !rest.failed->len && !successes;
    if (!clause->count || successes * SUCCESS_WEIGHT >= failures || successes > rest.passed->len)
        return false;
    /* Even a tiny mesh may say that all fails beyond one value. */
    return (exact && names == 1 && cases.failed->len + cases.passed->len < 32) ||
           surprise(failures, cases) >
               price(search, clause->count, names, cases) + (exact ? 0 : PARTIAL_BITS);
}

static void add_clauses(const Search *search, Cases cases, Draft *draft)
{
    if (draft->count == MAX_CLAUSES || !cases.failed->len)
        return;
    Clause clause = grow_clause(search, cases);
    g_auto(Cases) rest = cases_where(search, cases, &clause, false);
    if (draft->length + clause_length(&clause) > MAX_LENGTH ||
        !is_convincing(search, &clause, cases, rest))
        return;
    draft->clauses[draft->count++] = clause;
    draft->length += clause_length(&clause);
    draft->failures += cases.failed->len - rest.failed->len;
    draft->successes += cases.passed->len - rest.passed->len;
    add_clauses(search, rest, draft);
}

static bool is_better(const Draft *a, const Draft *b)
{
    size_t for_a = a->failures + SUCCESS_WEIGHT * b->successes;
    size_t for_b = b->failures + SUCCESS_WEIGHT * a->successes;
    return for_a != for_b ? for_a > for_b : a->length < b->length;
}

static char *draft_text(const Terms *terms, const Draft *draft)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < draft->count; i++) {
        const Clause *clause = &draft->clauses[i];
        bool brackets = draft->count > 1 && clause->count > 1;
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
static void add_tests(Search *search, const Table *table, const GArray *failed, int names)
{
    g_autofree bool *lacked = g_new0(bool, table->params->len);
    for (guint param = 0; param < table->params->len; param++)
        for (guint i = 0; i < failed->len; i++)
            lacked[param] |= !table_cell(table, select_at(failed, i), (int)param);
    const GArray *list = terms_list(search->terms);
    for (guint i = 0; i < list->len; i++) {
        Test test = {.term = &g_array_index(list, Term, i)};
        bool usable = test.term->count == names;
        for (int j = 0; j < test.term->count; j++)
            usable &= !lacked[test.term->params[j]];
        if (usable)
            g_array_append_val(search->tests, test);
    }
}

FailureRule rule_find(const Table *table, const Terms *terms, const GArray *failed,
                      const GArray *passed)
{
    g_auto(Cases) cases = {shuffled(failed), shuffled(passed)};
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(Test));
    g_autofree double *values = g_new(double, failed->len + passed->len);
    Search search = {terms, tests, values};
    Draft best = {.count = 0};
    for (int names = 1; names <= TERM_MAX_NAMES && passed->len && !cancel_asked(); names++) {
        bool settled = best.failures == failed->len && !best.successes && best.length <= names + 1;
        if (settled ||
            (names > 1 && surprise(failed->len, cases) < price(&search, 1, names, cases)))
            break;
        guint known = tests->len;
        add_tests(&search, table, failed, names);
        Draft draft = {.count = 0};
        if (tests->len > known)
            add_clauses(&search, cases, &draft);
        if (is_better(&draft, &best))
            best = draft;
    }
    if (!best.count || 4 * best.failures < failed->len)
        return (FailureRule){.text = NULL};
    return (FailureRule){draft_text(terms, &best), best.failures, best.successes};
}
