/* What a spec and its mesh give to the engine and the UI, which `kbench mesh` does not print. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

#include "base/file.h"
#include "mesh/mesh.h"

/* The spec is read from the kept files alone, since neither path exists. */
static Spec *load_at(const char *path, const char *text, const char *shapes)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func((GDestroyNotify)spec_file_free);
    g_ptr_array_add(kept, spec_file_new(path, text));
    g_ptr_array_add(kept, spec_file_new("shapes.csv", shapes));
    SpecRequest request = {.paths = (char *[]){(char *)path, NULL},
                           .shapes = shapes ? (char *[]){"shapes.csv", NULL} : NULL,
                           .kept_files = kept};
    Spec *spec = spec_load(&request, NULL);
    assert_non_null(spec);
    return spec;
}

static Spec *load(const char *text, const char *shapes)
{
    return load_at("/specs/k.yaml", text, shapes);
}

static void keys_reach_the_spec(G_GNUC_UNUSED void **state)
{
    g_autoptr(Spec) spec = load("params: {$M: 1, B: 2}\n"
                                "problem: [$M]\n"
                                "build: make 'CFLAGS=-O2 {defines}'\n"
                                "output: prog\n"
                                "run: ['{bin}', a b]\n"
                                "env: {FAST: true}\n"
                                "depends: '*.h'\n"
                                "flops: 2*M\n"
                                "measure: {from: lines, regex: 'took (.*)', unit: s}\n",
                                NULL);
    assert_string_equal(spec->name, "k");
    assert_string_equal(spec->dir, "/specs");
    assert_string_equal(spec->problem[0], "M");
    assert_string_equal(spec->build.words[1], "CFLAGS=-O2 {defines}");
    assert_string_equal(spec->build.where, "/specs/k.yaml:3: build");
    assert_string_equal(spec->output, "prog");
    assert_string_equal(spec->run.words[1], "a b");
    assert_string_equal(((EnvEntry *)spec->env->pdata[0])->value, "true");
    assert_string_equal(spec->depends[0], "*.h");
    assert_string_equal(expr_source(spec->flops.expr), "2*M");
    assert_null(spec->bytes.expr);
    assert_int_equal(spec->measure.from, MEASURE_LINES);
    assert_true(spec->measure.unit_ms == 1000);
    assert_int_equal(spec->files->len, 1);
}

static void source_is_found_beside_the_spec(G_GNUC_UNUSED void **state)
{
    g_autofree char *dir = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(dir, "k.yaml", NULL);
    g_autofree char *source = g_build_filename(dir, "a$.c", NULL);
    g_autoptr(Spec) spec = load_at(path, "file: ${KBENCH_TEST_STEM}$$.c", NULL);
    g_autoptr(GError) unset = NULL, missing = NULL;
    assert_null(spec_find_source(spec, &unset));
    assert_non_null(strstr(unset->message, ":1: file: the variable KBENCH_TEST_STEM is not set"));
    g_setenv("KBENCH_TEST_STEM", "a", true);
    assert_null(spec_find_source(spec, &missing));
    assert_non_null(strstr(missing->message, source));
    assert_true(file_write(source, "", 0, NULL));
    g_autofree char *found = spec_find_source(spec, NULL);
    file_remove_tree(dir);
    assert_string_equal(found, source);
}

static void columns_have_their_flags_and_values(G_GNUC_UNUSED void **state)
{
    g_autoptr(Spec) spec =
        load("params: [{$M: 1, B: [2, 4]}, {B: [4, 8]}]\nderived: {D: B}", "M\n64\n32\n64\n");
    g_autoptr(Mesh) mesh = mesh_new(spec, &(MeshOptions){.filters = (char *[]){"B=2", NULL}}, NULL);
    int count;
    const Param *params = mesh_params(mesh, &count);
    assert_int_equal(count, 3);
    assert_int_equal(params[0].flags, PARAM_RUNTIME | PARAM_SHAPE);
    assert_int_equal(params[2].flags, PARAM_DERIVED);
    assert_int_equal(mesh_param_values(mesh, 0, &count)[1].i, 32);
    assert_int_equal(count, 2);
    assert_int_equal(mesh_param_values(mesh, 1, &count)[2].i, 8);
    assert_int_equal(count, 3);
    mesh_param_values(mesh, 2, &count);
    assert_int_equal(count, 0);
}

static void each_rule_removes_from_what_the_earlier_ones_left(G_GNUC_UNUSED void **state)
{
    g_autoptr(Spec) spec =
        load("params: {a: range(4), b: range(4), c: range(4)}\nrules: [b < 3, a < 1]", NULL);
    MeshOptions options = {.filters = (char *[]){"a + c != 0", NULL}};
    g_autoptr(Mesh) mesh = mesh_new(spec, &options, NULL);
    g_autoptr(MeshCount) count = mesh_count_new(mesh, true);
    while (mesh_count_step(count, NULL) == MESH_BUSY)
        continue;
    assert_string_equal(mesh_rule_source(mesh, mesh_rule_count(mesh) - 1), "a < 1");
    assert_int_equal(count->points, 9);
    assert_true(count->possible == 60 && count->progress == 1);
    assert_true(count->removed[0] == 15 && count->removed[1] == 36);
}

static void a_long_search_hands_control_back(G_GNUC_UNUSED void **state)
{
    g_autoptr(Spec) spec = load(
        "params: {a: range(9999), b: range(9999), c: range(9999)}\nrules: [a + b + c < 0]", NULL);
    g_autoptr(Mesh) mesh = mesh_new(spec, NULL, NULL);
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    const Point *point;
    assert_int_equal(mesh_cursor_next(cursor, &point, NULL), MESH_BUSY);
    g_autoptr(MeshCount) count = mesh_count_new(mesh, false);
    assert_int_equal(mesh_count_step(count, NULL), MESH_BUSY);
    assert_true(count->progress > 0 && count->progress < 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_reach_the_spec),
        cmocka_unit_test(source_is_found_beside_the_spec),
        cmocka_unit_test(columns_have_their_flags_and_values),
        cmocka_unit_test(each_rule_removes_from_what_the_earlier_ones_left),
        cmocka_unit_test(a_long_search_hands_control_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
