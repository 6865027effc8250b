/* The strategy `auto`, on spaces whose best config is known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>

#include "search/gp.h"
#include "search/scores.h"
#include "search/search.h"
#include "tables.h"

static const char bowl[] = "params: {A: range(12), B: range(12), C: [x, y, z]}\n";

/* The cost is 1 at A=7 B=3 C=y, and higher everywhere else. */
static double cost_of(const Point *point)
{
    double a = value_as_double(point_get(point, "A")), b = value_as_double(point_get(point, "B"));
    bool wrong = !value_equal(point_get(point, "C"), value_text("y"));
    return a == 0 ? NAN : 1 + fabs(a - 7) + fabs(b - 3) + 3 * wrong;
}

typedef struct {
    int proposed;
    double best;
    uint64_t trail; /* identifies the order of the points */
} Outcome;

/* Runs a search to its budget, and fails if it proposes a point twice. */
static Outcome follow(Search *search, int budget)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Outcome outcome = {0, INFINITY, 0};
    for (Point *point; outcome.proposed < budget && (point = search_next(search, NULL));) {
        assert_true(g_hash_table_add(seen, point_describe(point)));
        search_observe(search, point, cost_of(point));
        outcome = (Outcome){outcome.proposed + 1, fmin(outcome.best, cost_of(point)),
                            outcome.trail * 31 + point_key(point)};
        point_free(point);
    }
    search_free(search);
    return outcome;
}

static Screen screen;

static Outcome run(const char *text, uint64_t seed, int budget, const Point *hint)
{
    g_autoptr(Spec) spec = make_spec(text);
    g_autoptr(Mesh) mesh = mesh_new(spec, NULL, NULL);
    g_autoptr(Split) split = mesh_split(mesh, (const char *[]){NULL}, NULL, NULL);
    g_autoptr(Point) problem = point_new(0);
    WarmStart *warm_start = warm_start_new(split);
    if (hint)
        warm_start_add(warm_start, 1, hint, 1);
    Search *search = search_new(
        &(SearchRequest){mesh, split, problem, "auto", seed, warm_start, .screen = screen}, NULL);
    warm_start_free(warm_start);
    return follow(search, budget);
}

static void finds_the_best_of_432_in_40(G_GNUC_UNUSED void **state)
{
    for (int seed = 0; seed < 3; seed++)
        assert_true(run(bowl, seed, 40, NULL).best == 1);
}

static void the_seed_fixes_the_order(G_GNUC_UNUSED void **state)
{
    assert_true(run(bowl, 1, 25, NULL).trail == run(bowl, 1, 25, NULL).trail);
    assert_true(run(bowl, 1, 25, NULL).trail != run(bowl, 2, 25, NULL).trail);
}

static void uses_up_groups_that_differ(G_GNUC_UNUSED void **state)
{
    const char *text = "params: [{A: range(16), B: range(16)}, {A: range(4), B: 1, C: [x, y]}]\n";
    assert_int_equal(run(text, 1, 999, NULL).proposed, 264);
}

static void searches_a_mesh_too_large_to_list(G_GNUC_UNUSED void **state)
{
    const char *text = "params: {A: range(1000), B: range(1000), C: [x, y, z]}\n";
    assert_true(run(text, 1, 60, NULL).best < 20);
}

static void starts_from_a_hint_or_its_nearest(G_GNUC_UNUSED void **state)
{
    g_autoptr(Point) hint = make_point("A=7 B=3 C=y");
    assert_true(run(bowl, 1, 1, hint).best == 1);
    hint->bindings[0].value = value_int(99);
    assert_true(run(bowl, 1, 1, hint).best == 5); /* at A=11 */
}

static void codes_products_and_awkward_sizes(G_GNUC_UNUSED void **state)
{
    g_autoptr(Spec) spec = make_spec(
        "params: {BM: [8, 16, 24, 32, 64], BN: [8, 16, 32], BS: [0, 1], UNROLL: [1, 2]}\n");
    g_autoptr(Mesh) mesh = mesh_new(spec, NULL, NULL);
    g_autoptr(Split) split = mesh_split(mesh, (const char *[]){NULL}, NULL, NULL);
    Features *features = features_new(mesh, split);
    assert_int_equal(features->params, 4);
    assert_int_equal(features->count, 5);
    const char *texts[] = {"BM=8 BN=32", "BM=16 BN=16", "BM=24 BN=16", "BM=64 BN=32", "BM=8"};
    Encoding codes[G_N_ELEMENTS(texts)];
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Point) point = make_point(texts[i]);
        codes[i] = features_encode(features, point);
        assert_int_equal(features->all[0]->non_power[codes[i].levels[0]], i == 2);
    }
    assert_int_equal(codes[0].levels[4], codes[1].levels[4]);
    assert_true(codes[2].levels[4] > codes[1].levels[4]);
    assert_int_equal(codes[3].levels[4], MOST_LEVELS - 1);
    assert_int_equal(codes[4].levels[4], 0);
    assert_int_equal(features_varying(features, codes, 2), 3);
    features_free(features);
}

static void codes_orders_by_their_places(G_GNUC_UNUSED void **state)
{
    g_autoptr(Spec) spec = make_spec("params: {ORDER: [ijkl, jikl, lkji], WAY: [ab, cd, ef]}\n");
    g_autoptr(Mesh) mesh = mesh_new(spec, NULL, NULL);
    g_autoptr(Split) split = mesh_split(mesh, (const char *[]){NULL}, NULL, NULL);
    Features *features = features_new(mesh, split);
    assert_int_equal(features->count, 2 + 4 + 4);
    g_autofree GpKernel *kernel = gp_kernel_new(features);
    const char *texts[] = {"ORDER=ijkl", "ORDER=jikl", "ORDER=lkji"};
    Encoding codes[G_N_ELEMENTS(texts)];
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Point) point = make_point(texts[i]);
        codes[i] = features_encode(features, point);
    }
    assert_true(gp_kernel_similarity(kernel, &codes[0], &codes[1]) >
                gp_kernel_similarity(kernel, &codes[0], &codes[2]));

    /* The process, used by itself, expects the most of the untried order next to the best. */
    Gp *gp = gp_new(kernel);
    gp_add_row(gp, &codes[0]);
    gp_add_row(gp, &codes[2]);
    gp_update(gp, (double[]){-1, 1}, codes, 3);
    assert_int_equal(gp_choose(gp, (bool[]){true, true, true}, 0, false), 1);
    gp_free(gp);
    features_free(features);
}

static void scores_keep_the_order_and_tame_the_tail(G_GNUC_UNUSED void **state)
{
    const double costs[] = {1, 1.1, 2, 3, 4, 5, 6, 1e9, INFINITY, NAN};
    double scores[G_N_ELEMENTS(costs)];
    for (int by_rank = 0; by_rank <= 1; by_rank++) {
        (by_rank ? scores_by_rank : scores_by_logarithm)(costs, G_N_ELEMENTS(costs), scores);
        for (int i = 0; i < 7; i++)
            assert_true(scores[i] < scores[i + 1]);
        assert_true(scores[4] - scores[0] > 0.5 && scores[7] < 3);
        assert_true(scores[8] > scores[5] && scores[8] <= scores[7] && isnan(scores[9]));
        (by_rank ? scores_by_rank : scores_by_logarithm)((double[]){INFINITY, 7}, 2, scores);
        assert_true(scores[0] > scores[1]);
    }
}

static bool has_small_a(const void *limit, const Point *point)
{
    return point_get(point, "A").i < *(const int *)limit;
}

static void tries_what_fails_the_screen_only_if_all_does(G_GNUC_UNUSED void **state)
{
    screen = (Screen){has_small_a, &(int){2}};
    assert_int_equal(run(bowl, 1, 999, NULL).proposed, 2 * 12 * 3);
    screen.context = &(int){0};
    assert_int_equal(run(bowl, 1, 10, NULL).proposed, 10);
    assert_int_equal(run("params: {A: range(99999), B: range(99999)}\n", 1, 9, NULL).proposed, 9);
    screen.passes = NULL;
}

/* The mesh is large enough that only parts of it are scored at a time, and no value of the best
 * point is a power of two. */
static void finds_awkward_sizes_in_a_listed_mesh_of_18000(G_GNUC_UNUSED void **state)
{
    const char *text = "params: {A: 'range(1, 61)', B: 'range(1, 51)', C: [u, v, w, x, y, z]}\n";
    assert_true(run(text, 1, 80, NULL).best == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_best_of_432_in_40),
        cmocka_unit_test(the_seed_fixes_the_order),
        cmocka_unit_test(uses_up_groups_that_differ),
        cmocka_unit_test(searches_a_mesh_too_large_to_list),
        cmocka_unit_test(starts_from_a_hint_or_its_nearest),
        cmocka_unit_test(codes_products_and_awkward_sizes),
        cmocka_unit_test(codes_orders_by_their_places),
        cmocka_unit_test(scores_keep_the_order_and_tame_the_tail),
        cmocka_unit_test(tries_what_fails_the_screen_only_if_all_does),
        cmocka_unit_test(finds_awkward_sizes_in_a_listed_mesh_of_18000),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
