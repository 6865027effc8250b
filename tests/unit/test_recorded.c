/* Holds the statistics of comparisons to their error rates on real noise, without timing anything.
 * tests/bench/bench_verdicts.py recorded the samples in tests/recorded on a busy machine. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "analysis/unpaired.h"
#include "base/stats.h"

enum { POINTS = 12, COMPARISONS = 100, PAIRS_A_LOOK = 10, MOST_PAIRS = 1000 };

static GStrv read_lines(const char *name)
{
    const char *folder = g_getenv("RECORDED_DIR");
    g_autofree char *path = g_strdup_printf("%s/%s.txt", folder ? folder : "tests/recorded", name);
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return g_strsplit(g_strchomp(text), "\n", -1);
}

static void append_numbers(GArray *numbers, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    for (char **word = words; *word; word++)
        g_array_append_vals(numbers, &(double){g_ascii_strtod(*word, NULL)}, 1);
}

/* Such a file has the ratio of each pair. */
static GArray *read_changes(const char *work, const char *change)
{
    g_autofree char *name = g_strdup_printf("%s-%s", work, change);
    g_auto(GStrv) lines = read_lines(name);
    GArray *changes = g_array_new(false, false, sizeof(double));
    for (char **line = lines; *line; line++)
        append_numbers(changes, *line);
    for (double *value = (double *)changes->data, *end = value + changes->len; value < end; value++)
        *value = evidence_change(1, *value);
    return changes;
}

/* Draws pairs for the first point from `first`, and for the others from `rest`, until anything is
 * slower or all is the same. */
static Verdict replay(GRand *random, const GArray *first, const GArray *rest)
{
    static double changes[POINTS][MOST_PAIRS];
    PairedPoint points[POINTS] = {0};
    Verdict overall = VERDICT_UNSURE;
    for (int look = 0; look < MOST_PAIRS / PAIRS_A_LOOK; look++) {
        bool is_open = false;
        for (int i = 0; i < POINTS; i++) {
            size_t count = points[i].pairs;
            if (count && overall != VERDICT_UNSURE &&
                evidence_judge_point(points[i].evidence, DEFAULT_THRESHOLD) != VERDICT_UNSURE)
                continue;
            const GArray *pool = i ? rest : first;
            for (int pair = 0; pair < PAIRS_A_LOOK; pair++)
                changes[i][count++] =
                    g_array_index(pool, double, g_rand_int_range(random, 0, (int)pool->len));
            points[i] = evidence_of_pairs(changes[i], count, POINTS, DEFAULT_THRESHOLD);
            Verdict verdict = evidence_judge_point(points[i].evidence, DEFAULT_THRESHOLD);
            if (verdict == VERDICT_SLOWER)
                return verdict;
            is_open |= verdict == VERDICT_UNSURE;
        }
        overall = evidence_judge_overall(evidence_of_points(points, POINTS, DEFAULT_THRESHOLD),
                                         DEFAULT_THRESHOLD);
        if (overall == VERDICT_SLOWER || (overall != VERDICT_UNSURE && !is_open))
            break;
    }
    return overall;
}

static void count_verdicts(const char *work, const char *first, const char *rest,
                           int counts[VERDICT_COUNT])
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) of_first = read_changes(work, first);
    g_autoptr(GArray) of_rest = read_changes(work, rest);
    for (int i = 0; i < COMPARISONS; i++)
        counts[replay(random, of_first, of_rest)]++;
}

static void assert_error_rates(const char *work)
{
    int same[VERDICT_COUNT] = {0}, everywhere[VERDICT_COUNT] = {0};
    count_verdicts(work, "same", "same", same);
    assert_in_range(same[VERDICT_SLOWER], 0, 1);
    assert_in_range(same[VERDICT_SAME], 95, COMPARISONS);
    count_verdicts(work, "5", "5", everywhere);
    assert_in_range(everywhere[VERDICT_SLOWER], 95, COMPARISONS);
    int one[VERDICT_COUNT] = {0};
    count_verdicts(work, "10", "same", one);
    assert_in_range(one[VERDICT_SLOWER], 95, COMPARISONS);
}

static void test_pairs_of_compute_bound_work(G_GNUC_UNUSED void **state)
{
    assert_error_rates("compute");
}

static void test_pairs_of_memory_bound_work(G_GNUC_UNUSED void **state)
{
    assert_error_rates("memory");
}

typedef enum { PASSES, UNDECIDED, FAILS } Outcome;

/* A comparison is a line of samples for each point of the base, and then the same for the other. */
static Outcome judge_apart(char **lines)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Series samples[2 * POINTS];
    for (int i = 0; i < 2 * POINTS; i++) {
        GArray *numbers = g_array_new(false, false, sizeof(double));
        append_numbers(numbers, lines[i]);
        g_ptr_array_add(all, numbers);
        samples[i] = (Series){.values = (double *)numbers->data, .count = numbers->len};
    }
    UnpairedPoint points[POINTS];
    for (int i = 0; i < POINTS; i++) {
        Series base = samples[i], other = samples[POINTS + i];
        points[i] =
            (UnpairedPoint){base, other,
                            .change = evidence_change(stats_median(base.values, base.count),
                                                      stats_median(other.values, other.count))};
    }
    Evidence overall = unpaired_weigh(points, POINTS, true, DEFAULT_THRESHOLD).overall;
    bool alarm = evidence_judge_overall(overall, DEFAULT_THRESHOLD) == VERDICT_SLOWER;
    for (int i = 0; i < POINTS; i++)
        alarm |= evidence_judge_point(points[i].evidence, DEFAULT_THRESHOLD) == VERDICT_SLOWER;
    bool passes = overall.likely.high <= log1p(DEFAULT_THRESHOLD);
    for (const UnpairedPoint *point = points; point < points + POINTS; point++)
        passes &= isfinite(point->evidence.likely.low) || point->change <= log1p(DEFAULT_THRESHOLD);
    return alarm ? FAILS : passes ? PASSES : UNDECIDED;
}

static double share_apart(const char *name, Outcome outcome)
{
    g_auto(GStrv) lines = read_lines(name);
    guint count = g_strv_length(lines), found = 0;
    assert_true(count > 0 && count % (2 * POINTS) == 0);
    for (guint first = 0; first < count; first += 2 * POINTS)
        found += judge_apart(lines + first) == outcome;
    return 2.0 * POINTS * found / count;
}

static void test_runs_measured_apart_are_seldom_misjudged(G_GNUC_UNUSED void **state)
{
    assert_true(share_apart("same-apart", FAILS) <= 0.05);
    assert_true(share_apart("5-apart", PASSES) <= 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pairs_of_compute_bound_work),
        cmocka_unit_test(test_pairs_of_memory_bound_work),
        cmocka_unit_test(test_runs_measured_apart_are_seldom_misjudged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
