#include "results/run.h"

#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "results/inputs.h"

static const char *const STATE_NAMES[] = {"running", "paused", "done", "stopped", "died"};

const char *run_state_name(RunState state)
{
    return STATE_NAMES[state];
}

bool run_state_parse(const char *name, RunState *state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(STATE_NAMES); i++) {
        if (g_str_equal(STATE_NAMES[i], name)) {
            *state = (RunState)i;
            return true;
        }
    }
    return false;
}

bool run_state_is_live(RunState state)
{
    return state == RUN_RUNNING || state == RUN_PAUSED;
}

void worker_free(Worker *worker)
{
    if (!worker)
        return;
    g_free(worker->name);
    g_free(worker->activity);
    g_free(worker);
}

/* The bits come from the operating system. A fork copies GLib's generator, so two children would
 * draw the same UUID from it. */
static char *make_uuid(void)
{
    guint16 words[8];
    if (getentropy(words, sizeof words) != 0)
        return g_uuid_string_random();
    return g_strdup_printf("%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", words[0], words[1], words[2],
                           words[3] & 0xfff, (words[4] & 0x3fff) | 0x8000, words[5], words[6],
                           words[7]);
}

Run *run_new(void)
{
    Run *run = g_new0(Run, 1);
    run->uuid = make_uuid();
    run->tags = g_new0(char *, 1);
    run->args = g_new0(char *, 1);
    run->started = clock_calendar();
    run->facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    run->inputs = inputs_new();
    run->progress.total = -1;
    return run;
}

void run_free(Run *run)
{
    if (!run)
        return;
    g_free(run->uuid);
    g_free(run->rerun_of);
    g_free(run->name);
    g_free(run->stem);
    g_strfreev(run->tags);
    g_free(run->dir);
    g_strfreev(run->args);
    g_free(run->config);
    g_hash_table_unref(run->inputs);
    if (run->split)
        split_free(run->split);
    g_hash_table_unref(run->facts);
    g_free(run->progress.note);
    g_free(run->error);
    g_free(run);
}

const char *run_fact(const Run *run, const char *name)
{
    return g_hash_table_lookup(run->facts, name);
}

void run_set_fact(Run *run, const char *name, const char *text)
{
    if (text)
        g_hash_table_replace(run->facts, g_strdup(name), g_strdup(text));
}

const char *spent_name(Spent spent)
{
    static const char *const names[SPENT_COUNT] = {"enumerating", "building", "measuring",
                                                   "searching"};
    return names[spent];
}

bool run_has_idle_param(const Run *run, const char *name)
{
    return text_has_word(run_fact(run, FACT_IDLE), name);
}

Objectives run_objectives(const Run *run)
{
    const char *text = run_fact(run, FACT_OBJECTIVES);
    Objectives listed = objectives_parse(text ? text : "");
    return listed.count > 1 ? listed : (Objectives){1, {run->objective}};
}
