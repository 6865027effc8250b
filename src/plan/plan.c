#include "plan/plan.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/file.h"
#include "base/placeholders.h"
#include "base/protect.h"
#include "base/text.h"
#include "base/words.h"
#include "build/cache.h"
#include "build/depends.h"
#include "device/peaks.h"
#include "mesh/baseline.h"
#include "plan/devices.h"
#include "plan/library.h"
#include "plan/preflight.h"
#include "plan/tracker.h"
#include "spec/custom.h"

static Point *make_example_point(const Mesh *mesh)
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

static bool make_mesh(Plan *plan, GError **error)
{
    const RunConfig *config = plan->config;
    Value limits[LIMIT_COUNT];
    limits_find(plan->spec, config, limits, plan->warnings);
    MeshOptions mesh_options = {config->filters, config->part, config->parts, limits};
    plan->mesh = mesh_new(plan->spec, &mesh_options, error);
    if (!plan->mesh)
        return false;
    plan->names = make_example_point(plan->mesh);
    plan->split =
        mesh_split(plan->mesh, (const char **)config->problem, (const char **)config->tune, error);
    return plan->split && mesh_check_baseline(plan->mesh, plan->split, error) &&
           method_settle(&plan->method, plan->spec, config, plan->split, error);
}

bool plan_check_formula(const Plan *plan, const Formula *formula, GError **error)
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

static void add_kernel_files(GPtrArray *paths, const Kernel *kernel)
{
    bool is_code = kernel->reference && kernel->reference->kind != REFERENCE_STORED;
    const char *reference = is_code ? kernel->reference->file : NULL;
    words_add(paths, reference);
    kernel_add_data_files(kernel, paths);
}

void plan_add_files(const Plan *plan, GPtrArray *paths)
{
    words_add(paths, plan->source);
    const Custom *custom;
    for (unsigned i = 0; (custom = custom_at(plan->spec, i)); i++) {
        if (g_strcmp0(custom->path, plan->source))
            words_add(paths, custom->path);
    }
}

static bool words_mention(char *const *words, const char *name)
{
    while (words && *words && !text_mentions(*words, strlen(*words), name))
        words++;
    return words && *words;
}

bool plan_mentions(const Plan *plan, const char *name)
{
    for (guint i = 0; i < plan->spec->files->len; i++) {
        const char *text = ((const SpecFile *)plan->spec->files->pdata[i])->text;
        if (text_mentions(text, strlen(text), name))
            return true;
    }
    const RunConfig *config = plan->config;
    return words_mention(config->prefix, name) || words_mention(config->suffix, name) ||
           words_mention(config->flags.words, name) || run_inputs_mention(plan->inputs, name);
}

static bool check_customs(Plan *plan, bool may_be_missing, GError **error)
{
    const Spec *spec = plan->spec;
    const Custom *custom;
    for (unsigned i = 0; (custom = custom_at(spec, i)); i++) {
        bool exists = g_file_test(custom->path, G_FILE_TEST_IS_REGULAR);
        if (!exists && !may_be_missing)
            return fail_input(error, "%s: no such file: %s", custom->where, custom->path);
        if (!exists)
            words_add_printf(plan->warnings, "%s: %s is not there", custom->where, custom->path);
        if (!plan->source)
            return fail_input(error, "%s: the spec's own configs need a `file` too", custom->where);
        if (!spec->build.words && toolchain_for(custom->path) != toolchain_for(plan->source))
            return fail_input(error, "%s: %s is not in the language of %s (give `build`)",
                              custom->where, custom->path, spec->file);
    }
    return true;
}

static bool find_sources(Plan *plan, GError **error)
{
    const Spec *spec = plan->spec;
    bool may_be_missing = plan->config->dry_run || plan->config->kept_builds;
    if (spec->file && !(plan->source = spec_find_source(spec, may_be_missing ? NULL : error))) {
        if (!may_be_missing)
            return false;
        words_add_printf(plan->warnings, "%s: %s is not there", spec->file_where, spec->file);
        plan->source = plan->config->kept_builds ? g_canonicalize_filename(spec->file, spec->dir)
                                                 : g_strdup(spec->file);
    }
    if (!check_customs(plan, may_be_missing, error))
        return false;
    GPtrArray *depends = words_new();
    bool found = plan->config->kept_builds ||
                 depends_of_patterns(depends, (const char **)spec->depends, spec->dir, error);
    plan->depends = words_finish(depends);

    g_autoptr(GPtrArray) sources = words_new();
    plan_add_files(plan, sources);
    if (spec->run.words)
        depends_of_script(sources, (const char **)spec->run.words, spec->dir);
    if (spec->kernel)
        add_kernel_files(sources, spec->kernel);
    words_add_all(sources, (const char **)plan->depends);
    /* A name with placeholders is no file, and is seen once a point reads it. */
    GPtrArray *found_sources = words_new();
    for (guint i = 0; i < sources->len; i++) {
        if (g_file_test(sources->pdata[i], G_FILE_TEST_IS_REGULAR)) {
            protect_input(sources->pdata[i]);
            g_ptr_array_add(found_sources, file_plain_path(sources->pdata[i]));
        }
    }
    plan->sources = words_finish(found_sources);
    return found || fail_within(error, "%s", spec->depends_where);
}

static CompileCommand *make_compile_command(const Plan *plan, const char *source,
                                            const KernelTarget *kernel, bool compiles,
                                            GError **error)
{
    static const CompilerFlags no_flags;
    bool is_reference = kernel && kernel->is_reference;
    CompileRequest request = {
        .spec = plan->spec,
        .source = source,
        .names = plan->names,
        .flags = is_reference ? &no_flags : &plan->config->flags,
        .cache = plan->cache,
        .depends = (const char **)plan->depends,
        .digests = plan->digests,
        .sources = plan->inputs,
        .no_compiler = plan_runs_nothing_here(plan) || plan->config->kept_builds || !compiles,
        .kernel = kernel,
        .arch = kernel || !compiles ? NULL : devices_find_program_arch(plan->spec, plan->config),
        .library = plan_suits_library(plan),
    };
    return compile_command_new(&request, error);
}

/* Neither --build nor --run-only needs a C compiler for the reference. --run-only still uses one if
 * it can, because the host that built the kernels may have had another CPU. */
static bool plan_reference_build(Plan *plan, GError **error)
{
    const Kernel *kernel = plan->spec->kernel;
    const char *source = kernel->reference->file ? kernel->reference->file : plan->source;
    bool is_optional = plan->config->build_only || plan_runs_only(plan);
    KernelTarget *target = &plan->reference_target;
    *target = (KernelTarget){kernel, &backend_cpu, kernel->reference->name, true, NULL, 0};
    plan->reference_compile =
        make_compile_command(plan, source, target, true, is_optional ? NULL : error);
    if (!plan->reference_compile && plan_runs_only(plan))
        plan->reference_compile = make_compile_command(plan, source, target, false, error);
    return plan->reference_compile || plan->config->build_only;
}

static bool plan_device_reference(Plan *plan, GError **error)
{
    const KernelReference *reference = plan->spec->kernel->reference;
    plan->reference_target = plan->target;
    plan->reference_target.name = reference->name;
    plan->reference_compile =
        make_compile_command(plan, reference->file ? reference->file : plan->source,
                             &plan->reference_target, !plan_runs_only(plan), error);
    return plan->reference_compile != NULL;
}

static bool plan_kernel_build(Plan *plan, GError **error)
{
    const Kernel *kernel = plan->spec->kernel;
    if (backend_of(kernel)->script && !backend_of(kernel)->compile)
        return true;
    if (!kernel_target_init(&plan->target, kernel, plan->config->flags.target, plan_device(plan, 0),
                            error))
        return false;
    if (!(plan->compile = make_compile_command(plan, plan->source, &plan->target,
                                               !plan_runs_only(plan), error)))
        return false;
    KernelReference *reference = kernel->reference;
    if (!reference || (reference->kind != REFERENCE_DEVICE && reference->kind != REFERENCE_HOST))
        return true;
    kernel_count_parameters(reference, reference->file ? reference->file : plan->source);
    g_autoptr(GPtrArray) args = kernel_list_reference_args(kernel);
    bool has_struct = false;
    for (guint i = 0; i < args->len; i++)
        has_struct |= ((const KernelArg *)args->pdata[i])->form == FORM_STRUCT;
    /* A C compiler checks no call that passes a struct (build/lang/host_call.c). */
    if (has_struct && reference->parameter_count && (int)args->len != reference->parameter_count)
        return fail_input(error,
                          "%s: %s takes %d arguments, but would get %u (list them in its `args`)",
                          reference->where, reference->name, reference->parameter_count, args->len);
    return reference->kind == REFERENCE_DEVICE ? plan_device_reference(plan, error)
                                               : plan_reference_build(plan, error);
}

static bool plan_build(Plan *plan, GError **error)
{
    const Spec *spec = plan->spec;
    if (spec->kernel)
        return plan_kernel_build(plan, error);
    const Toolchain *toolchain = toolchain_for(plan->source);
    bool wants_binary =
        !spec->run.words || placeholders_uses((const char **)spec->run.words, "bin");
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
    plan->compile = make_compile_command(plan, plan->source, NULL, !plan_runs_only(plan), error);
    return plan->compile != NULL;
}

/* Warns of flags that will not reach the compiler. */
static void warn_of_unused_flags(Plan *plan)
{
    const CompilerFlags *flags = &plan->config->flags;
    bool any = flags->optimization || flags->debug_level || flags->march || flags->experimental;
    const CommandLine *build = &plan->spec->build;
    if (any && build->words && !toolchain_of_compiler(build->words[0]))
        words_add_printf(plan->warnings,
                         "%s: %s is no compiler that kbench knows, so of the compiler flags it "
                         "gets only --build-opts",
                         build->where, build->words[0]);
    if (flags->march && plan->compile && kernel_has_own_compiler(plan->compile->request.kernel))
        words_add_printf(plan->warnings, "%s: --march means nothing to the compiler for %s",
                         plan->spec->kernel->where, plan->spec->kernel->backend);
}

static void warn_of_missing_peaks(Plan *plan)
{
    const char *model = plan_device(plan, 0)->model;
    if (tuning_needs_peaks(plan->spec->tuning) && !plan_runs_nothing_here(plan) &&
        !plan->config->build_only && device_peaks_find(model).gbps == 0)
        words_add_printf(plan->warnings,
                         "%s: good_enough has no effect until `kbench doctor` has measured %s",
                         plan->spec->tuning->race_where, model);
}

/* The usual limit of 1,024 open files is too low for a machine of many cores. It is raised no
 * further than need be, since children inherit it. */
static int fit_to_open_files(int builders, int slots)
{
    enum { OWN = 48, EACH = 8 };
    struct rlimit limit;
    rlim_t wanted = OWN + (rlim_t)EACH * (builders + slots);
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return builders;
    limit.rlim_cur = MIN(wanted, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
    return MAX(((int)limit.rlim_cur - OWN) / EACH - slots, 1);
}

static bool choose_devices_and_jobs(Plan *plan, GError **error)
{
    const RunConfig *config = plan->config;
    plan->devices = devices_choose(plan->spec, config, plan->source, &plan->confines, error);
    if (!plan->devices)
        return false;
    /* Beside a GPU, half the cores are left to the benchmarks. On the CPU the two take turns. */
    int cores = device_cpu_count();
    int jobs = plan_device(plan, 0)->is_cpu ? cores : MAX(cores / 2, 1);
    plan->build_jobs = fit_to_open_files(
        MIN(config->build_jobs > 0 ? config->build_jobs : jobs, 256), (int)plan->devices->len);
    return true;
}

static bool check_options(const Plan *plan, GError **error)
{
    const RunConfig *config = plan->config;
    if (plan_runs_only(plan) && config->flags.words && *config->flags.words)
        return fail_input(error, "--run-only compiles nothing, so it takes no --build-opts");
    if (config->slurm && config->reuse)
        return fail_input(error, "--reuse: the tasks of --slurm cannot read this history");
    if (config->slurm_options && !config->slurm)
        return fail_input(error, "--slurm-opts needs --slurm");
    if (config->ranks > 1 && config->gpus > 1)
        return fail_input(error, "give --mpirun-np or --num-gpu, not both");
    return config->gpus <= 1024 || fail_input(error, "--num-gpu: at most 1024");
}

Plan *plan_new(const Spec *spec, const RunConfig *config, GError **error)
{
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->spec = spec;
    plan->config = config;
    plan->cache = cache_default_path(config->cache_dir);
    plan->digests = digests_new();
    plan->inputs = run_inputs_new(plan->digests);
    plan->tracker = tracker_new(plan);
    plan->warnings = words_new();
    plan->output_dir = g_canonicalize_filename(
        config->output_dir ? config->output_dir : DEFAULT_OUTPUT_DIR, spec->work_dir);
    plan->timeout = config->timeout > 0 ? config->timeout : 120;
    plan->build_timeout = config->build_timeout > 0 ? config->build_timeout : 1800;
    if (!check_options(plan, error) || !make_mesh(plan, error) ||
        !plan_check_formula(plan, &spec->flops, error) ||
        !plan_check_formula(plan, &spec->bytes, error) ||
        !plan_check_formula(plan, &spec->devices, error) ||
        !plan_check_formula(plan, &spec->tuning->priority, error) ||
        !plan_check_formula(plan, &spec->tuning->group_priority, error) ||
        !find_sources(plan, error) || !choose_devices_and_jobs(plan, error) ||
        !plan_build(plan, error))
        return NULL;
    warn_of_unused_flags(plan);
    warn_of_missing_peaks(plan);
    preflight_warn_of_size(plan);
    return g_steal_pointer(&plan);
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    compile_command_free(plan->compile);
    compile_command_free(plan->reference_compile);
    tracker_free(plan->tracker);
    run_inputs_free(plan->inputs);
    digests_free(plan->digests);
    g_strfreev(plan->sources);
    g_clear_pointer(&plan->devices, g_array_unref);
    g_ptr_array_unref(plan->warnings);
    g_strfreev(plan->depends);
    g_free(plan->source);
    g_free(plan->cache);
    g_free(plan->output_dir);
    point_free(plan->names);
    g_clear_pointer(&plan->split, split_free);
    g_clear_pointer(&plan->mesh, mesh_free);
    g_free(plan);
}

char *plan_shape_name(const Plan *plan, const Point *point)
{
    const char *stem = plan->spec->shape_stem;
    return stem ? point_file_name(point, stem, PARAM_SHAPE, PARAM_SHAPE) : NULL;
}

char *plan_point_dir(const Plan *plan, const char *root, const Point *point, int64_t index)
{
    g_autofree char *shape = plan_shape_name(plan, point);
    return g_strdup_printf("%s/%s%sout_%" PRId64, root, shape ? shape : "", shape ? "/" : "",
                           index);
}

char *plan_binary_link(const Plan *plan, const char *dir, const Point *point)
{
    g_autofree char *name = point_file_name(point, plan->spec->stem, PARAM_RUNTIME, 0);
    return g_build_filename(dir, name, NULL);
}

char *plan_show_build(const Plan *plan, const Point *point)
{
    g_auto(GStrv) words = plan->compile ? compile_command_words(plan->compile, point,
                                                                plan->spec->stem, WORDS_TO_COMPARE)
                                        : NULL;
    return words ? text_join_words((const char **)words) : NULL;
}
