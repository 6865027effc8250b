#include "engine/plan.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "engine/sampler.h"
#include "toolchain/cache.h"
#include "toolchain/inputs.h"
#include "toolchain/template.h"

static Point *name_every_param(const Mesh *mesh)
{
    int count, value_count;
    const Param *params = mesh_params(mesh, &count);
    Point *names = point_new(count);
    for (int i = 0; i < count; i++) {
        const Value *values = mesh_param_values(mesh, i, &value_count);
        names->bindings[i] = (Binding){params[i], value_count ? values[0] : value_int(1)};
    }
    return names;
}

static bool settle_mesh(Plan *plan, GError **error)
{
    const RunOptions *options = plan->options;
    MeshOptions narrowing = {options->filters, options->part, options->parts};
    plan->mesh = mesh_new(plan->spec, &narrowing, error);
    if (!plan->mesh)
        return false;
    plan->names = name_every_param(plan->mesh);
    plan->split = mesh_split(plan->mesh, (const char **)options->problem,
                             (const char **)options->tune, error);
    return plan->split != NULL;
}

static bool check_formula(const Plan *plan, const Formula *formula, GError **error)
{
    g_autoptr(GPtrArray) known = words_new();
    for (int i = 0; i < plan->names->count; i++)
        words_add(known, plan->names->bindings[i].param.name);
    words_add(known, PARAM_INPUT_ID);
    for (const char *const *name = formula->expr ? expr_names(formula->expr) : NULL; name && *name;
         name++) {
        if (g_strv_contains(words_lend(known), *name))
            continue;
        g_autofree char *suggestion = text_suggestion(*name, words_lend(known));
        return fail_input(error, "%s: no parameter is named %s%s", formula->where, *name,
                          suggestion);
    }
    return true;
}

static bool settle_files(Plan *plan, GError **error)
{
    const Spec *spec = plan->spec;
    if (spec->file && !(plan->source = spec_find_source(spec, error)))
        return false;
    GPtrArray *depends = words_new();
    bool found = inputs_of_patterns(depends, (const char **)spec->depends, spec->dir, error);
    plan->depends = words_finish(depends);

    GPtrArray *sources = words_new();
    words_add(sources, plan->source);
    words_add_all(sources, (const char **)plan->depends);
    if (spec->run.words)
        inputs_of_script(sources, (const char **)spec->run.words, spec->dir);
    plan->sources = words_finish(sources);
    return found || fail_within(error, "%s", spec->depends_where);
}

static bool settle_recipe(Plan *plan, GError **error)
{
    const Spec *spec = plan->spec;
    const Toolchain *toolchain = toolchain_for(plan->source);
    bool wants_binary = !spec->run.words || template_uses((const char **)spec->run.words, "bin");
    if (!spec->build.words && !wants_binary)
        return true;
    if (!spec->build.words && !plan->source) {
        const SpecFile *first = spec->files->pdata[0];
        return fail_input(error,
                          "%s: there is nothing to run (give `file`, `build` or a `run` "
                          "without {bin})",
                          spec->run.words ? spec->run.where : first->path);
    }
    if (!spec->build.words && !toolchain) {
        g_autofree char *extensions = toolchain_list_extensions();
        return g_file_test(plan->source, G_FILE_TEST_IS_EXECUTABLE) ||
               fail_input(error,
                          "%s: no way is known to build %s (give `build` or `run`, or use "
                          "one of %s)",
                          spec->file_where, spec->file, extensions);
    }
    if (!spec->build.words && !toolchain->add_arguments)
        return true;
    RecipeRequest request = {spec,         plan->source,
                             plan->names,  &plan->options->flags,
                             plan->cache,  (const char **)plan->depends,
                             plan->digests};
    plan->recipe = recipe_new(&request, error);
    return plan->recipe != NULL;
}

static void settle_pools(Plan *plan)
{
    Device cpu = device_cpu();
    g_array_append_val(plan->devices, cpu);
    /* Beside a GPU, half the cores are left to the benchmarks. On the CPU the two take turns. */
    int cores = device_cpu_count();
    int jobs = plan_device(plan, 0)->is_cpu ? cores : MAX(cores / 2, 1);
    plan->build_jobs = MIN(plan->options->build_jobs ? plan->options->build_jobs : jobs, 256);
}

Plan *plan_new(const Spec *spec, const RunOptions *options, GError **error)
{
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->spec = spec;
    plan->options = options;
    plan->cache = cache_default_path(options->cache_dir);
    plan->digests = digests_new();
    plan->pins = pins_new(plan->digests);
    plan->devices = g_array_new(false, false, sizeof(Device));
    plan->output_dir =
        g_canonicalize_filename(options->output_dir ? options->output_dir : "kbench-output", NULL);
    plan->timeout = options->timeout > 0 ? options->timeout : 120;
    plan->build_timeout = options->build_timeout > 0 ? options->build_timeout : 1800;
    plan->sampler = &sampler_program;
    if (!settle_mesh(plan, error) || !check_formula(plan, &spec->flops, error) ||
        !check_formula(plan, &spec->bytes, error) || !settle_files(plan, error) ||
        !settle_recipe(plan, error))
        return NULL;
    settle_pools(plan);
    return plan->sampler->check(plan, error) ? g_steal_pointer(&plan) : NULL;
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    recipe_free(plan->recipe);
    pins_free(plan->pins);
    digests_free(plan->digests);
    g_strfreev(plan->sources);
    g_array_unref(plan->devices);
    g_strfreev(plan->depends);
    g_free(plan->source);
    g_free(plan->cache);
    g_free(plan->output_dir);
    point_free(plan->names);
    g_clear_pointer(&plan->split, split_free);
    g_clear_pointer(&plan->mesh, mesh_free);
    g_free(plan);
}

static bool try_formula(const Formula *formula, const Point *point, GError **error)
{
    Value value = value_int(0);
    ExprOutcome outcome =
        formula->expr ? expr_eval_point(formula->expr, point, &value, error) : EXPR_OK;
    if (outcome == EXPR_MISSING || (outcome == EXPR_OK && value_is_number(value)))
        return true;
    if (outcome == EXPR_OK)
        fail_input(error, "the result is not a number");
    g_autofree char *description = point_describe(point);
    return fail_within(error, "%s%s%s", formula->where, *description ? ": at " : "", description);
}

bool plan_survey(const Plan *plan, int64_t *total, GError **error)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(plan->mesh);
    double deadline = clock_now() + 0.08;
    int64_t count = 0;
    for (*total = -1; count < 1000 || clock_now() < deadline;) {
        const Point *point;
        MeshStep step = mesh_cursor_next(cursor, &point, error);
        if (step == MESH_END) {
            *total = count;
            break;
        }
        if (step == MESH_BUSY && clock_now() > deadline)
            break;
        if (step == MESH_FAILED ||
            (step == MESH_POINT && (!try_formula(&plan->spec->flops, point, error) ||
                                    !try_formula(&plan->spec->bytes, point, error))))
            return false;
        count += step == MESH_POINT;
    }
    const SpecFile *first = plan->spec->files->pdata[0];
    /* A late part of a partition may well be empty. */
    return *total != 0 || plan->options->parts > 1 ||
           fail_input(error, "%s: the mesh has no point%s", first->path,
                      plan->options->filters ? " that matches the filter" : "");
}

char *plan_point_dir(const char *root, int64_t position)
{
    return g_strdup_printf("%s/out_%" PRId64, root, position);
}

char *plan_show_build(const Plan *plan, const Point *point)
{
    g_auto(GStrv) words = plan->recipe ? recipe_command(plan->recipe, point, NULL, NULL) : NULL;
    return words ? text_join_words((const char **)words) : NULL;
}

char *plan_show_run(const Plan *plan, const Point *point, int64_t position)
{
    const char *root = plan->options->output_dir;
    g_autofree char *dir = plan_point_dir(root ? root : "kbench-output", position);
    g_autofree char *binary = plan->recipe ? recipe_binary(plan->recipe, NULL) : NULL;
    Trial trial = {.point = point, .binary = binary, .dir = dir};
    return plan->sampler->show(plan, &trial);
}
