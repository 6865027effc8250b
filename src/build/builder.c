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
    const char *rules, *lines; /* the two kinds of listing that a compiler may leave */
    const char *source;
    const char *const *words;
} Site;

static bool prepare_folder(const Site *site, GError **error)
{
    const CompileCommand *compile = site->compile;
    size_t base = strlen(compile->request.spec->dir);
    for (guint i = 0; compile->files && i < compile->files->len; i++) {
        const char *from = compile->files->pdata[i];
        g_autofree char *to = g_build_filename(site->dir, from + base, NULL);
        g_autofree char *parent = g_path_get_dirname(to);
        if (g_file_test(from, G_FILE_TEST_EXISTS) &&
            (!folder_make(parent, error) || !file_copy(from, to, error)))
            return false;
    }
    g_autofree char *bin = g_build_filename(site->folder, "bin", NULL);
    return folder_make(compile->files ? site->dir : bin, error);
}

/* The words of a spec's own command are left alone, so it is through their environment that gcc
 * and clang are asked what they read, and are shown kbench.h. Of gcc's two variables, one omits
 * the source itself, which is fine only if it is among the words, and one the system's headers. */
static GStrv custom_environment(const Site *site)
{
    GPtrArray *env = words_new();
    const char *path = g_getenv("CPATH");
    if (!site->compile->custom)
        return words_finish(env);
    words_add_printf(env, "CPATH=%s%s%s", path ? path : "", path && *path ? ":" : "",
                     site->compile->include);
    /* gcc would take what follows a blank for the rule's target. */
    if (!strchr(site->rules, ' '))
        words_add_printf(env, "%s=%s",
                         site->compile->direct ? "SUNPRO_DEPENDENCIES" : "DEPENDENCIES_OUTPUT",
                         site->rules);
    words_add(env, "CC_PRINT_HEADERS=1");
    words_add_printf(env, "CC_PRINT_HEADERS_FILE=%s", site->lines);
    return words_finish(env);
}

/* The first error, without the folders that would crowd its message off a screen. */
static char *first_error(const Site *site, const char *log)
{
    GString *text = g_string_new(log);
    const char *source = site->source;
    if (source && strrchr(source, '/') != source) {
        g_autofree char *folder = g_strndup(source, strrchr(source, '/') + 1 - source);
        g_string_replace(text, folder, "", 0);
    }
    g_autofree char *shortened = g_string_free(text, false);
    return text_telling_line(shortened);
}

static Build *judge(const Site *site, const Point *point, const Child *child)
{
    Build *build = build_new();
    g_autofree char *binary = compile_command_binary(site->compile, site->folder);
    g_auto(GStrv) words = compile_command_command(site->compile, point, binary, NULL);
    g_autofree char *line = first_error(site, child->out);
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
        const char *name = site->compile->files ? site->compile->request.spec->output : "{out}";
        build->error = g_strdup_printf("the build exited with 0, but did not make %s", name);
    } else {
        build->status = STATUS_BUILT;
        build->path = g_steal_pointer(&binary);
    }
    return build;
}

/* Whether the same inputs would surely fail again. A compiler's driver exits in the ordinary way
 * when one of its stages is killed, or when the linker lacks a library. */
static bool is_lasting_failure(const Child *child)
{
    static const char *const signs[] = {"killed",          "terminated program", "out of memory",
                                        "cannot allocate", "memory exhausted",   "no such file",
                                        "file not found",  "cannot find",        NULL};
    for (const char *const *sign = signs; *sign; sign++) {
        if (strcasestr(child->out, *sign))
            return false;
    }
    /* A script may fail for reasons of its own, so there must be a compiler's complaint. */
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

static bool remember(const Site *site, Build *build, bool lasting, double started, GError **error)
{
    g_autoptr(GPtrArray) listed = words_new();
    g_autoptr(GPtrArray) paths = words_new();
    bool has_rules = depends_of_make_rules(listed, site->rules, site->dir);
    bool has_lines = depends_of_lines(listed, site->lines, site->dir);
    for (guint i = 0; i < listed->len; i++) {
        const char *path = listed->pdata[i];
        if (g_str_has_prefix(path, site->folder))
            continue;
        /* Edited meanwhile, its digest might not be of what the compiler saw. */
        if (changed_since(path, started))
            return pins_check(site->builder->pins, path, error);
        words_add(paths, path);
    }
    depends_of_shadows(paths, site->words, site->dir, site->source);
    build->inputs = g_strdupv((char **)words_lend(paths));
    g_autofree char *base = source_folder(site->compile);
    CacheInputs inputs = {paths, lasting && (has_rules || has_lines), site->builder->query.run,
                          base};
    return cache_store(site->folder, build, &inputs, site->compile->request.digests, error);
}

/* A cache that is full, or is gone, is not the point's fault. */
static bool check_cache(const Site *site, const char *log, GError **error)
{
    const char *needed[] = {site->compile->include, site->folder};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (!g_file_test(needed[i], G_FILE_TEST_IS_DIR))
            return fail_work(error, "%s was deleted during the run", needed[i]);
    }
    return folder_check_space(site->folder, log, error);
}

static Build *compile(Site *site, const Point *point, GError **error)
{
    if (!prepare_folder(site, error))
        return NULL;
    g_autofree char *binary = compile_command_binary(site->compile, site->folder);
    g_auto(GStrv) words = compile_command_command(site->compile, point, binary, site->rules);
    site->words = (const char **)words;
    g_auto(GStrv) env = custom_environment(site);
    double started = clock_calendar();
    ChildRequest request = {
        .argv = (const char **)words,
        .env = (const char **)env,
        .dir = site->dir,
        .timeout = site->builder->timeout,
        .cancel = site->builder->cancel,
        .merge_output = true,
    };
    g_autoptr(Child) child = site->compile->compiler_stays
                                 ? compile_server_run(site->builder->compile_server, &request)
                                 : child_run(&request);
    if (child_was_interrupted(child, site->builder->cancel))
        return NULL;
    g_autoptr(Build) build = judge(site, point, child);
    if (!build->path && !check_cache(site, child->out, error))
        return NULL;
    build->folder = g_strdup(site->folder);
    if (!remember(site, build, build->path || is_lasting_failure(child), started, error))
        return NULL;
    return g_steal_pointer(&build);
}

static Build *build_anew(const Builder *builder, const Point *point, const char *key,
                         GError **error)
{
    g_autofree char *folder = cache_make_folder(builder->compile->request.cache, key, error);
    if (!folder)
        return NULL;
    g_autofree char *dir = compile_command_work_dir(builder->compile, folder);
    g_autofree char *rules = g_build_filename(folder, "inputs.d", NULL);
    g_autofree char *lines = g_build_filename(folder, "inputs.txt", NULL);
    Site site = {builder,
                 builder->compile,
                 folder,
                 dir,
                 rules,
                 lines,
                 compile_command_source(builder->compile, point),
                 NULL};
    Build *build = compile(&site, point, error);
    if (!build)
        file_remove_tree(folder);
    return build;
}

static bool leave_signposts(const CompileCommand *compile, const Point *point, const Build *build,
                            GError **error)
{
    /* --run-only may repeat any of the build's flags, or none. */
    for (unsigned choice = 0; choice <= COMPILE_ALL_FLAGS; choice++) {
        if (!compile_command_has_flags(compile, choice))
            continue;
        g_autofree char *key = compile_command_portable_key(compile, point, choice);
        if (!cache_put_signpost(compile->request.cache, key, build, error))
            return false;
    }
    return true;
}

Build *builder_find_prebuilt(const CompileCommand *compile, const Point *point, GError **error)
{
    const CompileRequest *request = &compile->request;
    g_autofree char *key = compile_command_portable_key(compile, point, COMPILE_ALL_FLAGS);
    g_autofree char *base = source_folder(compile);
    Build *build = cache_follow_signpost(request->cache, key, base, request->digests);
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
        build = build_anew(builder, point, key, error);
    if (!build || !leave_signposts(builder->compile, point, build, error))
        return NULL;
    build->key = g_steal_pointer(&key);
    kernel_read_metrics(build->log, build->metrics);
    return g_steal_pointer(&build);
}
