#include "runner/artifacts.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/error.h"
#include "base/file.h"
#include "base/placeholders.h"
#include "base/words.h"
#include "spec/custom.h"

enum { LONGEST_NAME = 230 };

typedef struct {
    const Plan *plan;
    const SampleRequest *request;
    Attempt *attempt;
    int64_t since;
    GPtrArray *found; /* of paths */
    char *folder;     /* where the copies go; NULL until the first is made */
} Collector;

bool artifacts_check(const Plan *plan, GError **error)
{
    const Spec *spec = plan->spec;
    if (!spec->artifacts.words)
        return true;
    if (spec->kernel)
        return fail_input(error, "%s: only a program leaves files, not a kernel",
                          spec->artifacts.where);
    g_autoptr(GPtrArray) env = words_new();
    for (guint i = 0; i < spec->env->len; i++)
        words_add_printf(env, "%s=", ((EnvEntry *)spec->env->pdata[i])->name);
    const char *known = plan->source ? "" : NULL;
    Placeholders placeholders = {.point = plan->names,
                                 .dir = "",
                                 .file = known,
                                 .bin = plan->compile ? "" : known,
                                 .env = words_lend(env)};
    return placeholders_check((const char **)spec->artifacts.words, &placeholders, error) ||
           fail_within(error, "%s", spec->artifacts.where);
}

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

int64_t artifacts_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return nanoseconds(now);
}

static void add_warning(Attempt *attempt, const char *message)
{
    g_autofree char *before = attempt->err;
    attempt->err = g_strdup_printf("%s%skbench: artifacts: %s\n", before,
                                   !*before || g_str_has_suffix(before, "\n") ? "" : "\n", message);
}

/* Returns a pattern that matches only `text`, and adds it to `owner`, which frees it. */
static const char *literal(GPtrArray *owner, const char *text)
{
    if (!text)
        return NULL;
    GString *pattern = g_string_new(NULL);
    for (; *text; text++)
        g_string_append_printf(pattern, "%s%c", strchr("*?[\\", *text) ? "\\" : "", *text);
    g_ptr_array_add(owner, g_string_free(pattern, false));
    return owner->pdata[owner->len - 1];
}

static char *fill_pattern(const Collector *collector, const BenchmarkCommand *command,
                          const char *template)
{
    const Plan *plan = collector->plan;
    g_autoptr(GPtrArray) texts = words_new();
    g_autoptr(GPtrArray) env = words_new();
    for (char **entry = command->env; *entry; entry++)
        words_add(env, literal(texts, *entry));
    g_autoptr(Point) point = point_copy(collector->request->point);
    for (int i = 0; i < point->count; i++) {
        Value *value = &point->bindings[i].value;
        if (value->type == VALUE_TEXT)
            *value = value_text(literal(texts, value->text));
    }
    Placeholders placeholders = {
        .point = point,
        .dir = literal(texts, collector->request->dir),
        .file = literal(texts, custom_source(plan->spec, collector->request->point, plan->source)),
        .bin = literal(texts, plan->compile ? collector->request->binary : plan->source),
        .env = words_lend(env)};
    g_autofree char *pattern = placeholders_fill_text(template, &placeholders);
    return !g_path_is_absolute(pattern)
               ? g_build_filename(literal(texts, command->dir), pattern, NULL)
               : g_steal_pointer(&pattern);
}

/* An older file is another point's or another run's, unless it belongs to the binary. */
static void add_if_new(Collector *collector, const char *path)
{
    struct stat info;
    const char *binary = collector->request->binary;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
        (nanoseconds(info.st_ctim) >= collector->since ||
         (binary && g_str_has_prefix(path, binary))) &&
        !g_ptr_array_find_with_equal_func(collector->found, path, g_str_equal, NULL))
        words_add(collector->found, path);
}

/* A folder stands for the files directly in it. */
static void find_matches(Collector *collector, const char *pattern)
{
    g_autofree char *within = g_strconcat(pattern, "/*", NULL);
    glob_t matches = {0};
    glob(pattern, 0, NULL, &matches);
    glob(within, GLOB_APPEND, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        add_if_new(collector, matches.gl_pathv[i]);
    globfree(&matches);
}

static bool make_folder(Collector *collector, GError **error)
{
    g_autofree char *root = g_path_get_dirname(collector->request->dir);
    g_autofree char *parent = g_build_filename(root, "artifacts", NULL);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *name = g_date_time_format(now, "%Y%m%dT%H%M%SZ-XXXXXX");
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    if (!folder_make(parent, error))
        return false;
    if (!g_mkdtemp_full(folder, 0777))
        return fail_work(error, "%s: %s", parent, g_strerror(errno));
    collector->folder = g_steal_pointer(&folder);
    return true;
}

/* Files of one name from two folders are told apart by a number. */
static char *choose_target(const Collector *collector, const char *base, const char *suffix)
{
    for (int number = 1;; number++) {
        g_autofree char *name = number == 1 ? g_strconcat(base, suffix, NULL)
                                            : g_strdup_printf("%s.%d%s", base, number, suffix);
        g_autofree char *cut = strlen(name) > LONGEST_NAME ? file_safe_name(name) : NULL;
        g_autofree char *path = g_build_filename(collector->folder, cut ? cut : name, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
}

static void copy_artifact(Collector *collector, const char *path, const char *base,
                          const char *suffix)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *target = collector->folder || make_folder(collector, &error)
                                  ? choose_target(collector, base, suffix)
                                  : NULL;
    if (target && file_copy(path, target, &error))
        words_add(collector->attempt->artifacts, target);
    else
        add_warning(collector->attempt, error->message);
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void copy_all(Collector *collector)
{
    g_autofree char *base =
        point_file_name(collector->request->point, collector->plan->spec->stem, 0, 0);
    for (guint i = 0; i < collector->found->len; i++) {
        g_autofree char *suffix = g_strconcat(".", name_of(collector->found->pdata[i]), NULL);
        copy_artifact(collector, collector->found->pdata[i], base, suffix);
    }
}

/* Returns the id of the newest module of jit_f, with the dot after it, or NULL. */
static char *find_xla_module(const GPtrArray *paths)
{
    const char *anchor = "";
    int64_t newest = INT64_MIN;
    for (guint i = 0; i < paths->len; i++) {
        struct stat info;
        const char *name = name_of(paths->pdata[i]);
        if (g_pattern_match_simple("*jit_f*before_optimizations*.txt", name) &&
            stat(paths->pdata[i], &info) == 0 && nanoseconds(info.st_mtim) >= newest) {
            anchor = name;
            newest = nanoseconds(info.st_mtim);
        }
    }
    /* Open-source XLA has no build tag after the function's name. */
    g_autoptr(GRegex) regex =
        g_regex_new("module.*jit_f\\.((?!before_optimizations)[^.]+\\.)?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, anchor, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

/* Returns a name such as gemm_m_512_dtype_bf16. */
static char *xla_base(const char *benchmark, const Point *point)
{
    g_autoptr(GString) name = g_string_append_c(g_string_new(benchmark), '_');
    for (int i = 0; i < point->count; i++) {
        g_string_append_printf(name, "%s%s_", i ? "_" : "", point->bindings[i].param.name);
        value_append(name, point->bindings[i].value);
    }
    return file_safe_name(name->str);
}

static void copy_xla_module(Collector *collector)
{
    g_autofree char *id = find_xla_module(collector->found);
    if (!id) {
        add_warning(collector->attempt, "no new file is a module*jit_f.*before_optimizations*.txt");
        return;
    }
    g_autofree char *base = xla_base(collector->plan->spec->name, collector->request->point);
    for (guint i = 0; i < collector->found->len; i++) {
        const char *at = strstr(name_of(collector->found->pdata[i]), id);
        if (at)
            copy_artifact(collector, collector->found->pdata[i], base, at + strlen(id) - 1);
    }
}

void artifacts_collect(const Plan *plan, const SampleRequest *request,
                       const BenchmarkCommand *command, int64_t since, Attempt *attempt)
{
    if (!plan->spec->artifacts.words)
        return;
    g_autoptr(GPtrArray) found = words_new();
    Collector collector = {plan, request, attempt, since, found, NULL};
    for (char **template = plan->spec->artifacts.words; *template; template ++) {
        g_autofree char *pattern = fill_pattern(&collector, command, *template);
        if (*pattern)
            find_matches(&collector, pattern);
    }
    if (!found->len)
        add_warning(attempt, "no new file matches");
    else if (plan->spec->xla_naming)
        copy_xla_module(&collector);
    else
        copy_all(&collector);
    g_free(collector.folder);
}
