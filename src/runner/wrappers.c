#include "runner/wrappers.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/words.h"
#include "build/depends.h"

static void add_prefix(GPtrArray *words, const Plan *plan)
{
    char **prefix = plan->config->prefix;
    guint first = words->len;
    words_add_all(words, (const char **)prefix);
    /* The prefix was typed in the run's folder, but a spec's own command runs in the spec's. */
    if (words->len > first && strchr(*prefix, '/') && plan->spec->run.words) {
        g_free(words->pdata[first]);
        words->pdata[first] = g_canonicalize_filename(*prefix, plan->spec->work_dir);
    }
}

char *wrappers_report_path(const Plan *plan, const SampleRequest *request)
{
    g_autofree char *binary = plan_binary_link(plan, request->dir, request->point);
    return g_strconcat(binary, "_profile", NULL);
}

/* Without -f, ncu refuses to replace a report. compute-sanitizer exits with 0 after it has found
 * errors, unless it is told otherwise. */
static void add_profiler(GPtrArray *words, const Plan *plan, const SampleRequest *request)
{
    const char *profile = plan->config->profile;
    if (!profile)
        return;
    g_autofree char *report = wrappers_report_path(plan, request);
    g_autofree char *name = file_safe_name(plan->spec->stem);
    if (g_str_has_prefix(profile, "ncu"))
        words_add(words, "ncu", "-f", "-o", report);
    else if (g_str_equal(profile, "compute-sanitizer"))
        words_add(words, profile, "--error-exitcode=1");
    else
        words_add(words, "rocprof-compute", "profile", "--name", name, "--output-directory", report,
                  "--");
}

void wrappers_add(GPtrArray *words, const Plan *plan, const SampleRequest *request)
{
    add_prefix(words, plan);
    if (plan->config->ranks > 1) {
        words_add(words, "mpirun", "-np");
        words_add_printf(words, "%d", plan->config->ranks);
    }
    add_profiler(words, plan, request);
}

/* Only the first wrapper can be checked, because it may provide the others, as a container does. */
bool wrappers_check(const Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) words = words_new();
    wrappers_add(words, plan, &(SampleRequest){.point = plan->names, .dir = ""});
    g_autofree char *program =
        words->len ? depends_find_program(words->pdata[0], plan->spec->work_dir) : NULL;
    return !words->len || program ||
           fail_input(error, "cannot find %s, which each benchmark is to run under",
                      (char *)words->pdata[0]);
}
