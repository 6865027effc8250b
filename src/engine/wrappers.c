#include "engine/wrappers.h"

#include <string.h>

#include "base/error.h"
#include "base/words.h"
#include "toolchain/inputs.h"

static void add_prefix(GPtrArray *words, const Plan *plan)
{
    char **prefix = plan->options->prefix;
    guint first = words->len;
    words_add_all(words, (const char **)prefix);
    /* It was typed in our folder, and a spec's own command runs in the spec's. */
    if (words->len > first && strchr(*prefix, '/') && plan->spec->run.words) {
        g_free(words->pdata[first]);
        words->pdata[first] = g_canonicalize_filename(*prefix, NULL);
    }
}

static void add_profiler(GPtrArray *words, const Plan *plan, const Trial *trial)
{
    const char *profile = plan->options->profile;
    if (!profile)
        return;
    g_autofree char *binary = plan_binary_link(plan, trial->dir, trial->point);
    g_autofree char *report = g_strconcat(binary, "_profile", NULL);
    if (g_str_has_prefix(profile, "ncu"))
        words_add(words, "ncu", "-o", report);
    else
        words_add(words, "rocprof-compute", "profile", "--name", "NAME", "-p", report, "--");
}

void wrappers_add_before(GPtrArray *words, const Plan *plan, const Trial *trial)
{
    add_prefix(words, plan);
    if (plan->options->ranks > 1) {
        words_add(words, "mpirun", "-np");
        words_add_printf(words, "%d", plan->options->ranks);
    }
    add_profiler(words, plan, trial);
}

void wrappers_add_after(GPtrArray *words, const Plan *plan)
{
    words_add_all(words, (const char **)plan->options->suffix);
    if (g_strcmp0(plan->options->profile, "ncu-single") == 0)
        words_add(words, "--bench-max-iters=0", "--bench-max-batch-size=1");
}

/* Only the first can be checked: it may be what provides the others, as a container does. */
bool wrappers_check(const Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) words = words_new();
    wrappers_add_before(words, plan, &(Trial){.point = plan->names, .dir = ""});
    g_autofree char *program = words->len ? inputs_find_program(words->pdata[0], NULL) : NULL;
    return !words->len || program ||
           fail_input(error, "cannot find %s, which each benchmark is to run under",
                      (char *)words->pdata[0]);
}
