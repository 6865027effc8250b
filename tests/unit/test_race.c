/* Checks the schedule of one batch against CubeCL's scenarios. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdlib.h>

#include "racing/race.h"
#include "results/objective.h"
#include "search/priority.h"

enum { MOST = 4 };

/* Returns the next cost of a list such as "10,20,X", whose last item repeats. X is a failure. */
static double take(const char **list)
{
    double cost = **list == 'X' ? NAN : g_ascii_strtod(*list, NULL);
    const char *comma = strchr(*list, ',');
    if (comma)
        *list = comma + 1;
    return cost;
}

static void observe(Contender *contender, double cost)
{
    if (isnan(cost))
        contender_fail(contender);
    else
        contender_observe(contender, &cost, 1);
}

static Contender contender_with(const char *list)
{
    Contender contender;
    contender_init(&contender, NULL);
    contender.phase = PHASE_SAMPLE;
    for (bool more = *list; more;) {
        more = strchr(list, ',');
        observe(&contender, take(&list));
    }
    return contender;
}

static void contender_free(void *contender)
{
    contender_clear(contender);
    g_free(contender);
}

static Contender *at(const Race *race, guint index)
{
    return race->contenders->pdata[index];
}

/* The race's contenders start with these lists of samples, which end with NULL. */
static Race *race_with(const char *const *lists, double limit, bool fixed)
{
    RaceRules rules = {race_complete_settings((RaceSettings){.cutoff = INFINITY, .fixed = fixed}),
                       limit, true, false};
    GPtrArray *contenders = g_ptr_array_new_with_free_func(contender_free);
    for (int i = 0; i < MOST && lists[i]; i++) {
        Contender contender = contender_with(lists[i]);
        g_ptr_array_add(contenders, g_memdup2(&contender, sizeof contender));
    }
    return race_new(&rules, contenders);
}

static int index_of(const Race *race, const Contender *contender)
{
    guint index;
    return g_ptr_array_find(race->contenders, contender, &index) ? (int)index : -1;
}

/* Returns each contender's sample count, with "e" if it is eliminated and "x" if it failed. */
static void assert_field(const Race *race, const char *expected)
{
    g_autoptr(GString) found = g_string_new("");
    for (guint i = 0; i < race->contenders->len; i++) {
        const Contender *contender = at(race, i);
        g_string_append_printf(found, " %d%s%s", contender->sample_count,
                               !contender->failed && !contender_is_live(contender) ? "e" : "",
                               contender->failed ? "x" : "");
    }
    assert_string_equal(found->str + 1, expected);
}

static void test_elimination_and_winner(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *lists[MOST], *field;
        int winner;
    } cases[] = {
        {{"100,100,100", "105,105,105", "900,900,900"}, "3 3 3e", 0},
        {{"100,100,100", "105,105,105", "140,140,140"}, "3 3 3", 0},
        {{"100,100,100", "100,100,100", "110,900,120"}, "3 3 3", 0},
        {{"100,100,100", "900,900,900", "950,950,950"}, "3 3 3e", 0},
        {{"100,100,100", "100,100,100", "900"}, "3 3 1", 0},
        {{""}, "0", -1},
        {{"10,10,10,X"}, "3x", -1},
        {{"100,100,100", "40,40,40", "70,70,70"}, "3e 3 3", 1},
        {{"10,10,10,X", ""}, "3x 0", -1},
        {{"", "50,60,70"}, "0 3", 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Race *race = race_with(cases[i].lists, 0, false);
        assert_int_equal(index_of(race, race_winner(race, 0)), cases[i].winner);
        race_eliminate(race);
        assert_field(race, cases[i].field);
        race_free(race);
    }
}

static void test_only_a_survivor_wins(G_GNUC_UNUSED void **state)
{
    Race *race = race_with((const char *[]){"50,900,60,800,55", "10,10,10", NULL}, 0, false);
    contender_input(at(race, 1), 0)->eliminated = true;
    assert_ptr_equal(race_winner(race, 0), at(race, 0));
    race_free(race);
}

static void test_short_circuit(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *lists[MOST];
        double limit;
        int hit;
    } cases[] = {{{"100,900"}, 200, -1},
                 {{"100,900,150"}, 200, 0},
                 {{"1,1,1"}, 0, -1},
                 {{"5,50"}, 10, -1},
                 {{"5,50,6"}, 10, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Race *race = race_with(cases[i].lists, cases[i].limit, false);
        race_next(race);
        assert_int_equal(index_of(race, race->good_enough), cases[i].hit);
        race_free(race);
    }
}

static void test_sample_sets_and_scores(G_GNUC_UNUSED void **state)
{
    /* A score of 0 is not checked. CubeCL's are in whole ns, and add 1 ns to the mean. */
    static const struct {
        const char *list;
        double best, score;
        int trusted;
        bool converged;
    } cases[] = {{"10,20", 10, 0, 2, false},
                 {"5,20,21", 20, 0, 2, false},
                 {"1,20,30", 20, 26.4, 2, false},
                 {"100,20,20", 20, 20, 2, false},
                 {"100,20,20,20", 20, 20, 3, false},
                 {"100,20,20,20,20", 20, 20, 4, true},
                 {"5,20,21,20", 20, 0, 3, false},
                 {"5,20,21,20,20", 20, 0, 4, true},
                 {"20,20,20,20,20", 20, 20, 4, true},
                 {"20,20,20,20,20,5", 5, 0, 5, false},
                 {"10,10,10", 10, 10, 2, false},
                 {"5,7", 5, 6.299, 2, false},
                 {"50,60,70", 60, 66.769, 2, false},
                 {"50,900,60,800,55", 55, 382.857, 4, false},
                 {"9000,10000,30000,20000", 10000, 16898.979, 3, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Contender contender = contender_with(cases[i].list);
        Samples samples = contender_input(&contender, 0)->samples;
        int trusted;
        samples_trusted(&samples, &trusted);
        assert_int_equal(trusted, cases[i].trusted);
        assert_true(samples_best(&samples) == cases[i].best);
        assert_int_equal(samples_converged(&samples), cases[i].converged);
        assert_true(!cases[i].score || fabs(samples_score(&samples) - cases[i].score) < 0.002);
        contender_clear(&contender);
    }
}

static void test_whole_races(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *lists[MOST], *field;
        double limit;
        int hit, winner;
        bool fixed;
    } cases[] = {
        {{"100", "105", "900"}, "5 5 3e", 0, -1, 0, false},
        {{"100", "900", "950", "800"}, "5 3e 3e 5", 0, -1, 0, false},
        {{"100"}, "3", 0, -1, 0, false},
        {{"500", "150", "90"}, "1 2 0", 200, 1, 1, false},
        /* By its true deviation the first scores 505, where CubeCL has 292 and lets it win. */
        {{"150,900,140", "300"}, "3 2", 200, 0, 1, false},
        {{"200,190,180,170,160,150,140,130,120,110", "100"}, "10 10", 0, -1, 1, false},
        {{"10,10,10,X", "50", "60"}, "3x 4 3e", 0, -1, 1, false},
        {{"10,10,10,X", "12,12,12,X", "900"}, "3x 3x 3e", 0, -1, 2, false},
        {{"250,150", "260,100"}, "3 3", 200, 0, 1, false},
        {{"50,250", "190"}, "2 2", 200, 1, 0, false},
        {{"10,500", "100", "110"}, "3e 5 5", 0, -1, 1, false},
        {{"100", "900", "10,X", "950"}, "10 10 1x 10", 0, -1, 0, true},
        {{"100,100,500", "210,150", "90"}, "10 10 0", 200, 1, 1, true},
        {{"900,100", "105"}, "10 10", 0, -1, 1, true}, /* the first sample counts */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *lists[MOST], *empty[MOST];
        for (int k = 0; k < MOST; k++) {
            lists[k] = cases[i].lists[k];
            empty[k] = lists[k] ? "" : NULL;
        }
        Race *race = race_with(empty, cases[i].limit, cases[i].fixed);
        for (Contender *contender; (contender = race_next(race));)
            observe(contender, contender->phase == PHASE_WARM_UP
                                   ? 1
                                   : take(&lists[index_of(race, contender)]));
        assert_field(race, cases[i].field);
        assert_int_equal(at(race, 0)->warm_ups, cases[i].fixed ? 3 : 1);
        assert_int_equal(index_of(race, race->good_enough), cases[i].hit);
        assert_int_equal(index_of(race, race_winner(race, 0)), cases[i].winner);
        race_free(race);
    }
}

/* There is one word for each config: "-" for no group, or else "group/member" items joined by
 * "+". */
static void assert_plan(const char *candidates, const char *expected)
{
    g_auto(GStrv) words = g_strsplit(candidates, " ", -1);
    Membership memberships[8];
    guint count = 0;
    for (guint i = 0; words[i]; i++) {
        for (char *rest = words[i]; strchr(rest, '/');) {
            int group = (int)strtol(rest, &rest, 10);
            memberships[count++] = (Membership){i, group, (int)strtol(rest + 1, &rest, 10)};
        }
    }
    g_autoptr(GPtrArray) batches = priority_plan_batches(g_strv_length(words), memberships, count);
    g_autoptr(GString) found = g_string_new("");
    for (guint i = 0; i < batches->len; i++) {
        const GArray *batch = batches->pdata[i];
        for (guint k = 0; k < batch->len; k++)
            g_string_append_printf(found, k ? "%u" : " %u", g_array_index(batch, guint, k));
    }
    assert_string_equal(found->str + 1, expected);
}

static void test_plans(G_GNUC_UNUSED void **state)
{
    assert_plan("- 2/1 2/2 1/2", "02 1 3");
    assert_plan("- 2/1 2/2 1/2 1/2", "02 1 34");
    assert_plan("- 1/1+2/2 1/2 2/3", "03 1 2");
    assert_plan("- 2/-1 2/2 1/2", "02 3");
    assert_plan("- -", "01");
    assert_plan("2/1 2/2 1/1 1/2", "1 0 3 2");
    assert_plan("0/1 0/2 0/3", "2 1 0");
    assert_plan("2/-1 2/-2 1/1", "2");
    assert_plan("- 2/1 1/1", "01 2");
    assert_plan("1/1+2/1 1/2", "0 1");
    assert_plan("2/1+1/2 1/1", "0 1");
}

static void test_roofline(G_GNUC_UNUSED void **state)
{
    assert_true(objective_roofline(&(RooflineBound){8, 4, 0.5}, 1) == 4);
    assert_true(objective_roofline((RooflineBound[]){{8, 4, 1}, {8, 8, 1}}, 2) == 2);
    assert_true(objective_roofline((RooflineBound[]){{8, 0, 1}, {8, 4, 1}}, 2) == 2);
    const RooflineBound useless[] = {{8, NAN, 0.5}, {8, INFINITY, 0.5}, {8, 4, 0}, {8, -4, -1}};
    assert_true(objective_roofline(useless, 4) == 0);
}

static double combine(double first, double second)
{
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(InputCost));
    const InputCost inputs[] = {{"a", first}, {"b", second}};
    g_array_append_vals(costs, inputs, G_N_ELEMENTS(inputs));
    return objective_combine(costs);
}

static void test_a_missing_input_is_no_gain_in_a_search(G_GNUC_UNUSED void **state)
{
    assert_true(combine(1, 2) == 3);
    assert_true(combine(0.001, NAN) > combine(2, 5000));
    assert_true(combine(1, NAN) < combine(2, NAN));
    assert_true(isnan(combine(NAN, NAN)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_elimination_and_winner),
        cmocka_unit_test(test_only_a_survivor_wins),
        cmocka_unit_test(test_short_circuit),
        cmocka_unit_test(test_sample_sets_and_scores),
        cmocka_unit_test(test_whole_races),
        cmocka_unit_test(test_plans),
        cmocka_unit_test(test_roofline),
        cmocka_unit_test(test_a_missing_input_is_no_gain_in_a_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
