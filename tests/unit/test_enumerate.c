/* A cursor skips values that a count by rule visits, yet must find as many points, or the same
 * error. test_mesh.py holds the points against plain loops. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "mesh/mesh.h"
#include "tables.h"

/* Each ? is a parameter. The last three can fail, and do so late. */
static const char *const rules[] = {
    "? > 1",
    "? % 2 == 0",
    "? + ? != 4",
    "? <= ?",
    "? != 4 and ? != 3",
    "9 // (? - 4) < 5",
    "9 // (? + ? - 8) < 5",
    "9 // (? * ? - 12) < 5",
};

static Spec *random_spec(GRand *random)
{
    g_autoptr(GString) text = g_string_new("params:\n");
    for (const char *name = "abcde"; *name; name++)
        g_string_append_printf(text, "  %c: range(5)\n", *name);
    g_string_append(text, "rules:\n");
    for (int i = 0; i < 3; i++)
        g_string_append_printf(text, "- %s\n",
                               rules[g_rand_int_range(random, 0, G_N_ELEMENTS(rules))]);
    for (char *at = text->str; (at = strchr(at, '?'));)
        *at = (char)g_rand_int_range(random, 'a', 'f');
    return make_spec(text->str);
}

static uint64_t visit_points(const Mesh *mesh, GError **error)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    const Point *point;
    uint64_t points = 0;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, error)) < MESH_END;)
        points += step == MESH_POINT;
    return points;
}

static void a_cursor_finds_what_a_count_does(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int failures = 0;
    for (int trial = 0; trial < 1000; trial++) {
        g_autoptr(Spec) spec = random_spec(random);
        g_autoptr(Mesh) mesh = mesh_new(spec, NULL, NULL);
        g_autoptr(MeshCount) count = mesh_count_new(mesh, true);
        g_autoptr(GError) expected = NULL, found = NULL;
        while (mesh_count_step(count, &expected) == MESH_BUSY)
            continue;
        uint64_t points = visit_points(mesh, &found);
        assert_string_equal(found ? found->message : "", expected ? expected->message : "");
        if (expected)
            failures++;
        else
            assert_int_equal(points, count->points);
    }
    assert_in_range(failures, 200, 800);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cursor_finds_what_a_count_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
