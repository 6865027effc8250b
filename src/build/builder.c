#include "build/builder.h"

#include <string.h>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "build/make.h"

/* A build is done again if a source was saved meanwhile, or if a leftover or another build may have
 * shaped it. */
enum { MAX_ATTEMPTS = 6 };

/* One attempt at a build, in its folder of the cache. */
typedef struct {
    const Builder *builder;
    const CompileCommand *compile;
    const Point *point;
    const char *folder;
    WorkTree *tree; /* NULL unless the spec has `output` */
    BuildSite site;
    BuildInputs *inputs;
    int number;         /* among the run's WrittenFiles */
    bool is_alone;      /* no other build of the spec runs meanwhile */
    bool is_repeatable; /* the same inputs would give the same outcome */
    bool is_void;       /* its outcome must not be used */
} BuildJob;

/* A build sees the sources as the run first saw them, however they have been saved since. */
static char *choose_file(void *context, const Access *access, pid_t thread)
{
    const BuildJob *job = context;
    if (job->tree)
        work_tree_note_read(job->tree, access->real, thread);
    if (written_files_hold(job->compile->written, access->real))
        return NULL;
    char *copy = run_inputs_copy_if_changed(job->compile->request.sources, access->name);
    if (copy || !S_ISREG(access->before.st_mode))
        return copy;
    return manifest_relies_on_absence(job->compile->checker, access->path) ? g_strdup("") : NULL;
}

static void note_write(void *context, const Access *access)
{
    const BuildJob *job = context;
    bool is_file = !access->before.st_mode || S_ISREG(access->before.st_mode);
    if (is_file && !build_inputs_is_scratch(&job->site, access->real))
        written_files_add(job->compile->written, access->real, job->number);
}

/* CMake's makefiles follow their flags, and Automake's must not be remade: see build/make.h. */
static bool has_generated_makefile(const char *project)
{
    g_autofree char *cmake = g_build_filename(project, "CMakeLists.txt", NULL);
    g_autofree char *automake = g_build_filename(project, "Makefile.am", NULL);
    return g_file_test(cmake, G_FILE_TEST_EXISTS) || g_file_test(automake, G_FILE_TEST_EXISTS);
}

/* A spec's own command is not altered, so a variable shows kbench.h to its compilers. */
static GStrv make_environment(const BuildJob *job)
{
    GPtrArray *env = words_new();
    const char *path = g_getenv("CPATH");
    if (job->compile->custom)
        words_add_printf(env, "CPATH=%s%s%s", path ? path : "", path && *path ? ":" : "",
                         job->compile->include);
    /* In its direct mode, ccache overlooks a new header that hides an old one. */
    words_add(env, "CCACHE_NODIRECT=1");
    /* Mojo's reports go to a server, which would make its builds count as unobserved. */
    words_add(env, "MODULAR_TELEMETRY_ENABLED=false", "MODULAR_CRASH_REPORTING_ENABLED=false");
    if (job->tree)
        work_tree_add_variables(job->tree, env);
    else if (job->compile->custom && !has_generated_makefile(job->site.project))
        make_add_remake_variable(env);
    return words_finish(env);
}

static Child *run_observed(BuildJob *job, const char *binary, Observation **seen)
{
    g_auto(GStrv) words = compile_command_words(job->compile, job->point, binary, WORDS_TO_RUN);
    g_auto(GStrv) env = make_environment(job);
    ChildRequest request = {
        .argv = (const char **)words,
        .env = (const char **)env,
        .dir = job->tree ? work_tree_path(job->tree) : compile_command_work_dir(job->compile),
        .timeout = job->builder->timeout,
        .cancel = job->builder->cancel,
        .merge_output = true,
    };
    ObserverHooks hooks = {choose_file, note_write, job};
    if (job->compile->uses_server)
        return compile_server_run(job->builder->compile_server, &request, &hooks, seen);
    g_autoptr(Observer) observer = observer_new(&hooks);
    request.observer = observer;
    g_autoptr(Child) child = child_run(&request);
    *seen = observer_take(observer);
    request.observer = NULL;
    if ((*seen)->needs_privileges && !child_succeeded(child))
        return child_run(&request);
    return g_steal_pointer(&child);
}

/* Returns the first error without the source's folder, which would push the message off the
 * screen. */
static char *first_error(const BuildJob *job, const char *log)
{
    GString *text = g_string_new(log);
    const char *source = compile_command_source(job->compile, job->point);
    if (source && strrchr(source, '/') != source) {
        g_autofree char *folder = g_strndup(source, strrchr(source, '/') + 1 - source);
        g_string_replace(text, folder, "", 0);
    }
    g_autofree char *shortened = g_string_free(text, false);
    return text_telling_line(shortened);
}

/* `made` is where the command had to leave the binary. */
static Build *make_result(const BuildJob *job, const Child *child, const char *made)
{
    Build *build = build_new();
    g_autofree char *binary = compile_command_binary(job->compile, job->folder);
    g_auto(GStrv) words = compile_command_words(job->compile, job->point, binary, WORDS_TO_SHOW);
    g_autofree char *line = first_error(job, child->out);
    build->command = text_join_words((const char **)words);
    secrets_hide_in(&build->command);
    build->log = g_strdup(child->out);
    build->folder = g_strdup(job->folder);
    build->wall_ms = child->wall_ms;
    build->status = child->end == CHILD_TIMED_OUT ? STATUS_TIMEOUT : STATUS_BUILD_FAILED;
    if (child->end == CHILD_TIMED_OUT) {
        g_autofree char *how = child_explain(child);
        build->error = g_strconcat("the build ", how, NULL);
    } else if (!child_succeeded(child)) {
        build->error =
            child->end == CHILD_EXITED && *line ? g_steal_pointer(&line) : child_explain(child);
    } else if (!g_file_test(made, G_FILE_TEST_IS_REGULAR)) {
        const char *name = job->tree ? job->compile->request.spec->output : "{out}";
        build->error = g_strdup_printf("the build exited with 0, but did not make %s", name);
    } else {
        build->status = STATUS_BUILT;
        build->path = g_steal_pointer(&binary);
    }
    return build;
}

/* Tells whether the same inputs would surely fail again. The exit status is not enough, since a
 * compiler's driver also exits normally when a stage is killed or the linker lacks a library. */
static bool is_repeatable_failure(const Child *child)
{
    static const char *const signs[] = {"killed",          "terminated program", "out of memory",
                                        "cannot allocate", "memory exhausted",   "no such file",
                                        "file not found",  "cannot find",        NULL};
    for (const char *const *sign = signs; *sign; sign++) {
        if (strcasestr(child->out, *sign))
            return false;
    }
    /* A script may fail for reasons of its own, so the log must hold a compiler's error. */
    return child->end == CHILD_EXITED && child->status < 126 &&
           g_regex_match_simple("[0-9)]: (fatal )?error|^error: .*:[0-9]+:[0-9]+", child->out,
                                G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* A cache that is full or has been deleted is not the point's fault. */
static bool check_cache(const BuildJob *job, const char *log, GError **error)
{
    const char *needed[] = {job->compile->include, job->folder};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (!g_file_test(needed[i], G_FILE_TEST_IS_DIR))
            return fail_work(error, "%s was deleted during the run", needed[i]);
    }
    return folder_check_space(job->folder, log, error);
}

static void add_as_it_is_now(BuildJob *job, const char *path)
{
    if (path && !g_hash_table_contains(job->inputs->sources, path))
        g_hash_table_insert(job->inputs->sources, g_strdup(path),
                            (char *)digests_of(job->site.digests, path));
}

/* What was not seen may have read the files that the spec names, and may have read a newer save. */
static void allow_for_gap(BuildJob *job, Build *build)
{
    if (!job->tree) {
        add_as_it_is_now(job, compile_command_source(job->compile, job->point));
        for (const char *const *path = job->compile->request.depends; *path; path++)
            add_as_it_is_now(job, *path);
    }
    g_autofree char *log = build->log;
    build->log =
        g_strdup_printf("%s%skbench: what this build reads is unknown, because %s. A later "
                        "run uses it only with -c.\n",
                        log, *log && !g_str_has_suffix(log, "\n") ? "\n" : "", job->inputs->gap);
}

static bool prepare_folder(const BuildJob *job, const char *binary, GError **error)
{
    g_autofree char *bin = g_path_get_dirname(binary);
    return job->tree || folder_make(bin, error);
}

static Build *compile(BuildJob *job, GError **error)
{
    g_autofree char *place =
        job->tree ? g_path_get_dirname(work_tree_path(job->tree)) : g_strdup(job->folder);
    g_autofree char *made = compile_command_binary(job->compile, place);
    if (!prepare_folder(job, made, error))
        return NULL;
    const char *source = compile_command_source(job->compile, job->point);
    if (job->compile->request.library && !job->compile->toolchain->write_entry(source, made, error))
        return NULL;
    double started = clock_calendar();
    g_autoptr(Observation) seen = NULL;
    g_autoptr(Child) child = run_observed(job, made, &seen);
    if (child_was_interrupted(child, job->builder->cancel))
        return NULL;
    if (child->end == CHILD_SYSTEM_ERROR) {
        fail_work(error, "%s", child->err);
        return NULL;
    }
    g_autoptr(Build) build = make_result(job, child, made);
    if (!build->path && !check_cache(job, child->out, error))
        return NULL;
    job->is_repeatable = build->path || is_repeatable_failure(child);
    build_inputs_add_observed(job->inputs, seen, &job->site);
    job->is_void = job->compile->custom && !job->is_alone &&
                   written_files_find_shared(job->compile->written, seen, job->number);
    if (job->tree) {
        TreeBuild outcome = {seen, child->out, started, child->wall_ms, job->is_repeatable};
        job->is_void |= !work_tree_finish(job->tree, &outcome, job->inputs);
        if (build->path && !job->is_void && !work_tree_keep(job->tree, job->folder, error))
            return NULL;
    }
    if (job->inputs->gap)
        allow_for_gap(job, build);
    build->inputs = build_inputs_list_sources(job->inputs);
    return g_steal_pointer(&build);
}

static char *source_folder(const CompileCommand *compile)
{
    const CompileRequest *request = &compile->request;
    bool has_own_folder = request->source && !compile->trees;
    return has_own_folder ? g_path_get_dirname(request->source) : g_strdup(request->spec->dir);
}

static bool store_in_cache(const BuildJob *job, const Build *build, GError **error)
{
    g_auto(GStrv) conditions = build_inputs_list_conditions(job->inputs, build->command);
    g_autofree char *base = source_folder(job->compile);
    bool is_complete = job->is_repeatable && !job->inputs->gap;
    CacheInputs inputs = {job->inputs->sources, (const char **)conditions, is_complete,
                          job->builder->query.run, base};
    if (build->path)
        manifest_assume(job->compile->checker, (const char **)conditions);
    return cache_store(job->folder, build, &inputs, job->site.digests, error);
}

/* Returns a source that the build saw otherwise than the run knows it, or NULL. */
static const char *find_other_version(const BuildJob *job, const Build *build)
{
    for (char **path = build->inputs; *path; path++) {
        const char *read = g_hash_table_lookup(job->inputs->sources, *path);
        if (!g_str_equal(read, compile_command_digest(job->compile, *path)))
            return *path;
    }
    return NULL;
}

/* Sets `job->is_void` where another attempt may do better. */
static bool accept_build(BuildJob *job, const Build *build, bool is_last, GError **error)
{
    if (!run_inputs_record(job->compile->request.sources, (const char **)build->inputs, error))
        return false;
    const char *changed = find_other_version(job, build);
    if (is_last && changed)
        return run_inputs_fail_changed(changed, error);
    if (is_last && job->is_void)
        return fail_work(error, "%s holds too much that earlier builds have left; clean it",
                         job->site.project);
    /* A source whose date moves in every attempt, and whose content does not, is merely touched. */
    job->is_void |= changed || (job->inputs->is_torn && !is_last);
    return job->is_void || store_in_cache(job, build, error);
}

/* Builds run side by side until they prove to pass files through one place outside the cache, such
 * as an object in the spec's folder. From then on they take turns. */
static Lock *take_turn(const Builder *builder, bool is_alone, GError **error)
{
    const CompileRequest *request = &builder->compile->request;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    digest_add(sum, request->spec->dir);
    g_autofree char *key = digest_finish(sum);
    g_autoptr(Lock) lock = cache_lock_key(request->cache, key, error);
    if (!lock || !lock_take(lock, is_alone ? LOCK_EXCLUSIVE : LOCK_SHARED, builder->cancel))
        return NULL;
    return g_steal_pointer(&lock);
}

/* Returns NULL, and sets `*is_void`, if the build must be done again. */
static Build *attempt_build(const Builder *builder, const Point *point, const char *key,
                            bool is_last, bool *is_void, GError **error)
{
    const CompileCommand *command = builder->compile;
    const CompileRequest *request = &command->request;
    bool is_alone = written_files_are_shared(command->written);
    g_autoptr(Lock) turn = command->custom ? take_turn(builder, is_alone, error) : NULL;
    if (command->custom && !turn)
        return NULL;
    g_autoptr(WorkTree) tree = NULL;
    if (command->trees &&
        !(tree = work_tree_take(command->trees, request->sources, builder->cancel, error)))
        return NULL;
    g_autofree char *folder = cache_make_folder(request->cache, key, error);
    if (!folder)
        return NULL;
    g_autofree char *cache = file_real_path(request->cache);
    g_autofree char *project = file_real_path(request->spec->dir);
    g_autofree char *dir =
        file_real_path(tree ? work_tree_path(tree) : compile_command_work_dir(command));
    g_autoptr(BuildInputs) inputs = build_inputs_new();
    BuildJob job = {.builder = builder,
                    .compile = command,
                    .point = point,
                    .folder = folder,
                    .tree = tree,
                    .site = {project, dir, cache, request->digests, command->written},
                    .inputs = inputs,
                    .number = written_files_number_build(command->written),
                    .is_alone = is_alone};
    g_autoptr(Build) build = compile(&job, error);
    bool is_sound = build && accept_build(&job, build, is_last, error);
    *is_void = is_sound && job.is_void;
    if (is_sound && !job.is_void)
        return g_steal_pointer(&build);
    file_remove_tree(folder);
    return NULL;
}

static Build *build_anew(const Builder *builder, const Point *point, const char *key,
                         GError **error)
{
    for (int attempt = 1;; attempt++) {
        bool is_void = false;
        Build *build = attempt_build(builder, point, key, attempt == MAX_ATTEMPTS, &is_void, error);
        if (!is_void)
            return build;
    }
}

static bool index_portable_keys(const CompileCommand *compile, const Point *point,
                                const Build *build, GError **error)
{
    /* --run-only may repeat any of the build's flags, or none. */
    for (unsigned choice = 0; choice <= COMPILE_ALL_FLAGS; choice++) {
        if (!compile_command_has_flags(compile, choice))
            continue;
        g_autofree char *key = compile_command_portable_key(compile, point, choice);
        if (!cache_index_portable(compile->request.cache, key, build, error))
            return false;
    }
    return true;
}

static CacheView view_of(const CompileCommand *compile)
{
    const CompileRequest *request = &compile->request;
    return (CacheView){request->digests, request->sources, compile->checker};
}

Build *builder_find_prebuilt(const CompileCommand *compile, const Point *point, GError **error)
{
    const CompileRequest *request = &compile->request;
    g_autofree char *key = compile_command_portable_key(compile, point, COMPILE_ALL_FLAGS);
    g_autofree char *base = source_folder(compile);
    CacheView view = view_of(compile);
    Build *build = cache_find_portable(request->cache, key, base, &view);
    if (build) {
        g_clear_pointer(&build->inputs, g_strfreev); /* they may be another machine's */
        return build;
    }
    g_autofree char *plain = compile_command_portable_key(compile, point, 0);
    g_autofree char *label = point_label(point, request->spec->stem);
    fail_input(
        error,
        "--run-only: %s has no build of %s from the source as it is now%s (make it with --build)",
        request->cache, label, g_str_equal(key, plain) ? "" : ", with these flags");
    return NULL;
}

/* A source that is new to the run may be saved between the lookup and its recording, so the lookup
 * is then repeated. Returns false on an error. */
static bool find_cached(const Builder *builder, const char *key, Build **build, GError **error)
{
    const CompileRequest *request = &builder->compile->request;
    CacheView view = view_of(builder->compile);
    *build = cache_find(request->cache, key, &builder->query, &view);
    bool is_known = true;
    for (char **path = *build ? (*build)->inputs : NULL; path && *path; path++)
        is_known &= run_inputs_digest(request->sources, *path) != NULL;
    if (is_known)
        return true;
    g_autoptr(Build) first = g_steal_pointer(build);
    if (!run_inputs_record(request->sources, (const char **)first->inputs, error))
        return false;
    *build = cache_find(request->cache, key, &builder->query, &view);
    return true;
}

static Build *find_or_build(const Builder *builder, const Point *point, GError **error)
{
    if (builder->compile->request.no_compiler)
        return builder_find_prebuilt(builder->compile, point, error);
    g_autofree char *key = compile_command_key(builder->compile, point);
    g_autoptr(Lock) lock = cache_lock_key(builder->compile->request.cache, key, error);
    g_autoptr(Build) build = NULL;
    if (!lock || !lock_take(lock, LOCK_EXCLUSIVE, builder->cancel) ||
        !find_cached(builder, key, &build, error))
        return NULL;
    if (!build)
        build = build_anew(builder, point, key, error);
    if (!build || !index_portable_keys(builder->compile, point, build, error))
        return NULL;
    build->key = g_steal_pointer(&key);
    kernel_read_metrics(build->log, build->metrics);
    return g_steal_pointer(&build);
}

Build *builder_build(const Builder *builder, const Point *point, GError **error)
{
    g_autoptr(Build) build = find_or_build(builder, point, error);
    if (!build || build->status != STATUS_BUILD_FAILED || !builder->compile->request.library)
        return g_steal_pointer(&build);
    /* The fault may lie in the library's entry file, which not every compiler's version accepts. */
    CompileCommand program = *builder->compile;
    program.request.library = false;
    Builder plain = *builder;
    plain.compile = &program;
    return find_or_build(&plain, point, error);
}
