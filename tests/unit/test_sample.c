/* Checks draws, membership and problems against the mesh's own list of points. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "mesh/problems.h"
#include "mesh/sample.h"
#include "tables.h"

static const char text[] = "params:\n"
                           "- {$M: [1, 2, 3], B: [4, 2, 1]}\n"
                           "- {$M: [2, 5], $N: 7, B: 1}\n"
                           "- {$M: [2, 9], B: 8}\n"
                           "- {B: 3}\n"
                           "problem: [M, N]\n"
                           "derived: {D: B * 2}\n"
                           "rules: [B != 2, M != 3]\n";

typedef struct {
    Spec *spec;
    Mesh *mesh;
    Split *split;
    GPtrArray *points;
} Fixture;

static GPtrArray *list_points(const Mesh *mesh)
{
    GPtrArray *points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    const Point *point;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, NULL)) < MESH_END;) {
        if (step == MESH_POINT)
            g_ptr_array_add(points, point_copy(point));
    }
    return points;
}

static int set_up(void **state)
{
    Fixture *f = *state = g_new(Fixture, 1);
    f->spec = make_spec(text);
    f->mesh = mesh_new(f->spec, NULL, NULL);
    f->split = mesh_split(f->mesh, NULL, NULL, NULL);
    f->points = list_points(f->mesh);
    return f->points->len != 9;
}

static int tear_down(void **state)
{
    Fixture *f = *state;
    g_ptr_array_unref(f->points);
    split_free(f->split);
    mesh_free(f->mesh);
    spec_free(f->spec);
    g_free(f);
    return 0;
}

static void draws_are_uniform_across_groups(void **state)
{
    const Fixture *f = *state;
    g_autoptr(MeshSampler) sampler = mesh_sampler_new(f->mesh, 1);
    int hits[9] = {0};
    for (int draw = 0; draw < 9000; draw++) {
        const Point *point;
        assert_int_equal(mesh_sampler_draw(sampler, &point, NULL), MESH_POINT);
        for (int i = 0; i < 9; i++)
            hits[i] += point_key(point) == point_key(f->points->pdata[i]);
    }
    for (int i = 0; i < 9; i++)
        assert_in_range(hits[i], 880, 1120);
}

static void only_points_are_found(void **state)
{
    const Fixture *f = *state;
    g_autoptr(MeshSampler) sampler = mesh_sampler_new(f->mesh, 1);
    for (unsigned i = 0; i < f->points->len; i++)
        assert_int_equal(point_key(mesh_sampler_find(sampler, f->points->pdata[i])),
                         point_key(f->points->pdata[i]));
    g_autoptr(Point) neighbour = point_with(f->points->pdata[0], "B", value_float(1));
    g_autofree char *found = point_describe(mesh_sampler_find(sampler, neighbour));
    assert_string_equal(found, "M=1 B=1 D=2");

    static const struct {
        const char *name;
        int value;
    } strangers[] = {{"B", 2}, {"B", 8}, {"B", 3}, {"M", 3}, {"N", 7}, {"Z", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++) {
        g_autoptr(Point) point =
            point_with(neighbour, strangers[i].name, value_int(strangers[i].value));
        assert_null(mesh_sampler_find(sampler, point));
    }
}

static void problems_come_in_order_and_share_out_the_points(void **state)
{
    const Fixture *f = *state;
    g_autoptr(ProblemCursor) cursor = problem_cursor_new(f->mesh, f->split);
    g_autoptr(GString) seen = g_string_new(NULL);
    const Point *problem;
    for (MeshStep step; (step = problem_cursor_next(cursor, &problem, NULL)) < MESH_END;) {
        if (step == MESH_BUSY)
            continue;
        g_autoptr(Mesh) part = mesh_narrow(f->mesh, f->split, problem);
        g_autoptr(GPtrArray) points = list_points(part);
        g_autofree char *name = point_describe(problem);
        g_string_append_printf(seen, "%s:%u,", name, points->len);
    }
    assert_string_equal(seen->str, "M=1:2,M=2:3,M=2 N=7:1,M=5 N=7:1,M=9:1,:1,");
}

static void a_draw_from_a_problem_without_points_gives_up(void **state)
{
    const Fixture *f = *state;
    g_autoptr(Point) problem = point_with(f->points->pdata[0], "M", value_int(3));
    g_autoptr(Mesh) part = mesh_narrow(f->mesh, f->split, problem);
    g_autoptr(MeshSampler) sampler = mesh_sampler_new(part, 1);
    const Point *point;
    assert_int_equal(mesh_sampler_draw(sampler, &point, NULL), MESH_END);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_are_uniform_across_groups),
        cmocka_unit_test(only_points_are_found),
        cmocka_unit_test(problems_come_in_order_and_share_out_the_points),
        cmocka_unit_test(a_draw_from_a_problem_without_points_gives_up),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
