#include "cli/again.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/pinpoint.h"
#include "core/run.h"

/* The options that would keep a point from being measured, or take the place of the first run. */
static const char *const dropped_pairs[] = {"--tag",    "--upload",      "--partition", "--search",
                                            "--budget", "--time-budget", "--filter",    NULL};

static void add_kept_words(GPtrArray *args, GStrv words, const char *const *dropped_flags)
{
    for (; *words; words++) {
        g_autofree char *name = g_strndup(*words, strcspn(*words, "="));
        if (g_strv_contains(dropped_pairs, name))
            words += g_str_equal(name, *words) && words[1];
        else if (!g_strv_contains(dropped_flags, name))
            words_add(args, *words);
    }
}

static void add_options(GPtrArray *args, const Options *own, const GPtrArray *points,
                        const char *const *dropped_flags)
{
    add_kept_words(args, own->words, dropped_flags);
    g_auto(GStrv) terms = pinpoint_terms(points);
    for (GStrv term = terms; *term; term++)
        words_add(args, "--filter", *term);
    g_autofree char *folder = g_build_filename(
        own->run.output_dir ? own->run.output_dir : "kbench-output", "again", NULL);
    words_add(args, "--output-dir", folder);
}

char *again_show(const Run *run, const Point *point)
{
    g_autoptr(Options) own = options_parse((const char **)run->args, FOR_RUN | FOR_RESUME, NULL);
    if (!own || !*own->operands)
        return NULL;
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    g_ptr_array_add(points, (Point *)point);
    g_autoptr(GPtrArray) args = words_new();
    words_add(args, "kbench", "run", "-v");
    add_options(args, own, points, (const char *[]){"--reuse", NULL});
    words_add(args, "--");
    words_add_all(args, (const char **)own->operands);
    return text_join_words(words_lend(args));
}

bool again_launch(DetachedEngine *launch, History *history, const Run *run, const GPtrArray *points,
                  GError **error)
{
    if (run->id <= 0)
        return fail_input(error, "a file of results has no spec to measure from");
    g_autoptr(GPtrArray) files = NULL;
    g_autoptr(Options) own = session_recall(history, run, &(Options){0}, &files, error);
    g_autofree char *here = g_get_current_dir();
    if (!own || !session_enter(run, error))
        return false;
    g_autoptr(GPtrArray) args = words_new();
    words_add(args, "run");
    add_options(args, own, points, (const char *[]){"--reuse", "--build", "--run-only", NULL});
    words_add(args, "--search=grid", "--db", history_path(history), "--");
    words_add_all(args, (const char **)own->operands);
    bool started = detach_begin(launch, words_lend(args), error);
    if (chdir(here) != 0 && started)
        return fail_work(error, "%s: %s", here, g_strerror(errno));
    return started;
}
