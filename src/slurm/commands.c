#include "slurm/commands.h"

#include <string.h>

#include "base/child.h"
#include "base/error.h"
#include "base/words.h"

/* A user's own SQUEUE_ and SCANCEL_ variables could hide our jobs from these commands. */
static GPtrArray *command_without_user_settings(const char *command)
{
    GPtrArray *words = words_new();
    g_auto(GStrv) names = g_listenv();
    for (GStrv name = names; *name; name++) {
        if (!g_str_has_prefix(*name, "SQUEUE_") && !g_str_has_prefix(*name, "SCANCEL_"))
            continue;
        words_add(words, words->len ? NULL : "env");
        words_add(words, "-u", *name);
    }
    words_add(words, command);
    return words;
}

static void add_name(GPtrArray *words, const char *option, const Run *run)
{
    words_add_printf(words, "%s=kbench-%.13s", option, run->uuid);
}

static char *run_command(GPtrArray *words, GError **error)
{
    g_autoptr(Child) child = child_run(
        &(ChildRequest){.argv = words_lend(words), .timeout = 300, .keeps_secrets = true});
    if (child_succeeded(child))
        return g_steal_pointer(&child->out);
    g_autofree char *how = child_explain(child);
    fail_work(error, "%s", *g_strstrip(child->err) ? child->err : how);
    return NULL;
}

bool slurm_submit(const Run *run, const char *tasks, const char *const *options, GError **error)
{
    const char *dir = run_fact(run, FACT_SLURM);
    if (strchr(dir, '\\'))
        return fail_input(
            error,
            "%s: Slurm cannot write logs under a path with a backslash (give another --output-dir)",
            dir);
    /* Slurm takes the log's whole path for a pattern. */
    g_autoptr(GString) folder = g_string_new(dir);
    g_string_replace(folder, "%", "%%", 0);
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "sbatch", "--parsable", "--open-mode=append");
    words_add_printf(words, "--output=%s/task_%%a.log", folder->str);
    words_add_all(words, options);
    /* These come after the user's options, so that they cannot be overridden. */
    add_name(words, "--job-name", run);
    words_add_printf(words, "--array=%s", tasks);
    words_add_printf(words, "--chdir=%s", dir);
    words_add_printf(words, "%s/job.sh", dir);
    g_autofree char *id = run_command(words, error);
    return id != NULL;
}

static bool has_ended(const char *state)
{
    static const char *const ends[] = {"completed", "cancelled", "failed",    "timeout",
                                       "preempted", "node_fail", "boot_fail", "out_of_memory",
                                       "deadline",  NULL};
    return g_strv_contains(ends, state);
}

GStrv slurm_ask_queue(const Run *run, int count, GError **error)
{
    g_autoptr(GPtrArray) words = command_without_user_settings("squeue");
    words_add(words, "--noheader", "--states=all", "--array", "--all", "--format=%K|%T|%N");
    add_name(words, "--name", run);
    g_autofree char *text = run_command(words, error);
    if (!text)
        return NULL;
    GPtrArray *states = words_new();
    for (int i = 0; i < count; i++)
        words_add(states, "");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "|", 3);
        guint64 task;
        if (g_strv_length(cells) != 3 ||
            !g_ascii_string_to_unsigned(cells[0], 10, 0, count - 1, &task, NULL))
            continue;
        g_autofree char *state = g_ascii_strdown(cells[1], -1);
        if (has_ended(state))
            continue;
        g_free(states->pdata[task]);
        states->pdata[task] = g_strconcat(state, *cells[2] ? " on " : "", cells[2], NULL);
    }
    return words_finish(states);
}

bool slurm_cancel(const Run *run, GError **error)
{
    g_autoptr(GPtrArray) words = command_without_user_settings("scancel");
    add_name(words, "--name", run);
    g_autofree char *output = run_command(words, error);
    return output != NULL;
}
