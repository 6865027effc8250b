#include "build/builder.h"

#include <string.h>
#include <sys/stat.h>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "build/depends.h"

/* One compilation, in its folder of the cache. */
typedef struct {
    const Builder *builder;
    const CompileCommand *compile;
    const char *folder;
    const char *dir;           /* where it runs */
    const char *rules, *lines; /* the two kinds of dependency file that a compiler may write */
    const char *source;
    const char *const *words;
} BuildJob;

static bool prepare_folder(const BuildJob *job, GError **error)
{
    const CompileCommand *compile = job->compile;
    size_t base = strlen(compile->request.spec->dir);
    for (guint i = 0; compile->files && i < compile->files->len; i++) {
        const char *from = compile->files->pdata[i];
        g_autofree char *to = g_build_filename(job->dir, from + base, NULL);
        g_autofree char *parent = g_path_get_dirname(to);
        if (g_file_test(from, G_FILE_TEST_EXISTS) &&
            (!folder_make(parent, error) || !file_copy(from, to, error)))
            return false;
    }
    g_autofree char *bin = g_build_filename(job->folder, "bin", NULL);
    return folder_make(compile->files ? job->dir : bin, error);
}

/* A spec's own command is not altered, so environment variables ask gcc and clang to list what they
 * read, and show them kbench.h. gcc has two such variables. SUNPRO_DEPENDENCIES omits the source
 * itself, which is safe only if the command names the source, and DEPENDENCIES_OUTPUT omits the
 * system's headers. */
static GStrv custom_environment(const BuildJob *job)
{
    GPtrArray *env = words_new();
    const char *path = g_getenv("CPATH");
    if (!job->compile->custom)
        return words_finish(env);
    words_add_printf(env, "CPATH=%s%s%s", path ? path : "", path && *path ? ":" : "",
                     job->compile->include);
    /* gcc would take what follows a blank for the rule's target. */
    if (!strchr(job->rules, ' '))
        words_add_printf(env, "%s=%s",
                         job->compile->direct ? "SUNPRO_DEPENDENCIES" : "DEPENDENCIES_OUTPUT",
                         job->rules);
    words_add(env, "CC_PRINT_HEADERS=1");
    words_add_printf(env, "CC_PRINT_HEADERS_FILE=%s", job->lines);
    return words_finish(env);
}

/* Returns the first error without the source's folder, which would push the message off the
 * screen. */
static char *first_error(const BuildJob *job, const char *log)
{
    GString *text = g_string_new(log);
    const char *source = job->source;
    if (source && strrchr(source, '/') != source) {
        g_autofree char *folder = g_strndup(source, strrchr(source, '/') + 1 - source);
        g_string_replace(text, folder, "", 0);
    }
    g_autofree char *shortened = g_string_free(text, false);
    return text_telling_line(shortened);
}

static Build *make_result(const BuildJob *job, const Point *point, const Child *child)
{
    Build *build = build_new();
    g_autofree char *binary = compile_command_binary(job->compile, job->folder);
    g_auto(GStrv) words = compile_command_words(job->compile, point, binary, NULL);
    g_autofree char *line = first_error(job, child->out);
    build->command = text_join_words((const char **)words);
    build->log = g_strdup(child->out);
    build->wall_ms = child->wall_ms;
    build->status = child->end == CHILD_TIMED_OUT ? STATUS_TIMEOUT : STATUS_BUILD_FAILED;
    if (child->end == CHILD_TIMED_OUT) {
        g_autofree char *how = child_explain(child);
        build->error = g_strconcat("the build ", how, NULL);
    } else if (!child_succeeded(child)) {
        build->error =
            child->end == CHILD_EXITED && *line ? g_steal_pointer(&line) : child_explain(child);
    } else if (!g_file_test(binary, G_FILE_TEST_IS_REGULAR)) {
        const char *name = job->compile->files ? job->compile->request.spec->output : "{out}";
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

static bool changed_since(const char *path, double time)
{
    struct stat info;
    return stat(path, &info) != 0 ||
           (double)info.st_ctim.tv_sec + (double)info.st_ctim.tv_nsec * 1e-9 >= time;
}

static char *source_folder(const CompileCommand *compile)
{
    const CompileRequest *request = &compile->request;
    return request->source ? g_path_get_dirname(request->source) : g_strdup(request->spec->dir);
}

static bool store_in_cache(const BuildJob *job, Build *build, bool repeatable, double started,
                           GError **error)
{
    g_autoptr(GPtrArray) listed = words_new();
    g_autoptr(GPtrArray) paths = words_new();
    bool has_rules = depends_of_make_rules(listed, job->rules, job->dir);
    bool has_lines = depends_of_lines(listed, job->lines, job->dir);
    for (guint i = 0; i < listed->len; i++) {
        const char *path = listed->pdata[i];
        if (g_str_has_prefix(path, job->folder))
            continue;
        /* If the file was edited during the build, its digest may not be of what the compiler saw,
         * so the build is not cached. */
        if (changed_since(path, started))
            return source_hashes_check(job->builder->source_hashes, path, error);
        words_add(paths, path);
    }
    depends_of_shadows(paths, job->words, job->dir, job->source);
    build->inputs = g_strdupv((char **)words_lend(paths));
    g_autofree char *base = source_folder(job->compile);
    CacheInputs inputs = {paths, repeatable && (has_rules || has_lines), job->builder->query.run,
                          base};
    return cache_store(job->folder, build, &inputs, job->compile->request.digests, error);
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

static Build *compile(BuildJob *job, const Point *point, GError **error)
{
    if (!prepare_folder(job, error))
        return NULL;
    g_autofree char *binary = compile_command_binary(job->compile, job->folder);
    g_auto(GStrv) words = compile_command_words(job->compile, point, binary, job->rules);
    job->words = (const char **)words;
    g_auto(GStrv) env = custom_environment(job);
    double started = clock_calendar();
    ChildRequest request = {
        .argv = (const char **)words,
        .env = (const char **)env,
        .dir = job->dir,
        .timeout = job->builder->timeout,
        .cancel = job->builder->cancel,
        .merge_output = true,
    };
    g_autoptr(Child) child = job->compile->uses_server
                                 ? compile_server_run(job->builder->compile_server, &request)
                                 : child_run(&request);
    if (child_was_interrupted(child, job->builder->cancel))
        return NULL;
    if (child->end == CHILD_SYSTEM_ERROR) {
        fail_work(error, "%s", child->err);
        return NULL;
    }
    g_autoptr(Build) build = make_result(job, point, child);
    if (!build->path && !check_cache(job, child->out, error))
        return NULL;
    build->folder = g_strdup(job->folder);
    if (!store_in_cache(job, build, build->path || is_repeatable_failure(child), started, error))
        return NULL;
    return g_steal_pointer(&build);
}

static Build *build_in_new_folder(const Builder *builder, const Point *point, const char *key,
                                  GError **error)
{
    g_autofree char *folder = cache_make_folder(builder->compile->request.cache, key, error);
    if (!folder)
        return NULL;
    g_autofree char *dir = compile_command_work_dir(builder->compile, folder);
    g_autofree char *rules = g_build_filename(folder, "inputs.d", NULL);
    g_autofree char *lines = g_build_filename(folder, "inputs.txt", NULL);
    BuildJob job = {builder,
                    builder->compile,
                    folder,
                    dir,
                    rules,
                    lines,
                    compile_command_source(builder->compile, point),
                    NULL};
    Build *build = compile(&job, point, error);
    if (!build)
        file_remove_tree(folder);
    return build;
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

Build *builder_find_prebuilt(const CompileCommand *compile, const Point *point, GError **error)
{
    const CompileRequest *request = &compile->request;
    g_autofree char *key = compile_command_portable_key(compile, point, COMPILE_ALL_FLAGS);
    g_autofree char *base = source_folder(compile);
    Build *build = cache_find_portable(request->cache, key, base, request->digests);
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

Build *builder_build(const Builder *builder, const Point *point, GError **error)
{
    if (builder->compile->request.no_compiler)
        return builder_find_prebuilt(builder->compile, point, error);
    const CompileRequest *request = &builder->compile->request;
    g_autofree char *key = compile_command_key(builder->compile, point);
    g_autoptr(Lock) lock = cache_lock_key(request->cache, key, error);
    if (!lock || !lock_take(lock, LOCK_EXCLUSIVE, builder->cancel))
        return NULL;
    g_autoptr(Build) build = cache_find(request->cache, key, &builder->query, request->digests);
    if (!build)
        build = build_in_new_folder(builder, point, key, error);
    if (!build || !index_portable_keys(builder->compile, point, build, error))
        return NULL;
    build->key = g_steal_pointer(&key);
    kernel_read_metrics(build->log, build->metrics);
    return g_steal_pointer(&build);
}
