#include "ui/run_search.h"

#include "core/run_filter.h"

/* The filter's answer for a run, and the state of the run when its test began. */
typedef struct {
    gint64 run, results;
    char *fields_key;
    bool matches, reads_fields;
} Answer;

/* A background task that tests one run. */
typedef struct {
    const char *path; /* of the history */
    GStrv terms;
    Answer *answer;
    bool fits;
} Test;

static struct {
    GStrv terms;         /* NULL if there are none */
    GHashTable *answers; /* maps a run's id to its Answer */
    bool terms_fit;      /* some run has the names that the terms use */
    BackgroundTask *task;
    void (*on_answer)(void);
} self;

static void answer_free(void *data)
{
    Answer *answer = data;
    g_free(answer->fields_key);
    g_free(answer);
}

void run_search_close(void)
{
    g_clear_pointer(&self.terms, g_strfreev);
    g_clear_pointer(&self.answers, g_hash_table_unref);
    task_cancel(self.task);
    self.terms_fit = false;
}

void run_search_set_terms(GStrv terms)
{
    if (terms && self.terms &&
        g_strv_equal((const char *const *)terms, (const char *const *)self.terms))
        return;
    run_search_close();
    self.terms = terms && *terms ? g_strdupv(terms) : NULL;
    self.answers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, answer_free);
}

static const Answer *answer_for(const Run *run)
{
    return g_hash_table_lookup(self.answers, &run->id);
}

/* More results cannot undo a match among the results, but any change can undo one on the fields. */
static bool is_outdated(const Answer *answer, const Run *run)
{
    if (!answer->matches && answer->results < run->results)
        return true;
    if (!answer->reads_fields)
        return false;
    g_autofree char *key = run_filter_fields_key(run);
    return !g_str_equal(key, answer->fields_key);
}

/* Untested runs go first, from the newest. Otherwise a run that keeps growing would get every turn.
 */
static const Run *next_to_search(const GPtrArray *runs)
{
    const Run *changed = NULL;
    for (guint i = runs->len; self.terms && i-- > 0;) {
        const Run *run = runs->pdata[i];
        const Answer *answer = answer_for(run);
        if (!answer)
            return run;
        if (is_outdated(answer, run))
            changed = run;
    }
    return changed;
}

/* A run that cannot be read does not match. */
static void test_run(void *data)
{
    Test *test = data;
    g_autoptr(History) history = history_open(test->path, HISTORY_READ, NULL);
    RunMatch match;
    if (!history || !run_filter_test(history, test->answer->run, (const char *const *)test->terms,
                                     &match, NULL))
        return;
    test->fits = !match.misfit;
    test->answer->matches = match.matches;
    test->answer->reads_fields = match.reads_fields;
    g_clear_error(&match.misfit);
}

static void end_test(App *app G_GNUC_UNUSED, void *data, bool cancelled)
{
    g_autofree Test *test = data;
    g_strfreev(test->terms);
    if (cancelled) {
        answer_free(test->answer);
        return;
    }
    self.terms_fit |= test->fits;
    g_hash_table_replace(self.answers, &test->answer->run, test->answer);
    self.on_answer();
}

bool run_search_step(const App *app, const GPtrArray *runs, void (*on_answer)(void))
{
    const Run *run = self.task ? NULL : next_to_search(runs);
    if (!run)
        return false;
    Answer *answer = g_new(Answer, 1);
    *answer = (Answer){run->id, run->results, .fields_key = run_filter_fields_key(run)};
    Test *test = g_new(Test, 1);
    *test = (Test){history_path(app->history), g_strdupv(self.terms), .answer = answer};
    self.on_answer = on_answer;
    task_start(&self.task, test_run, end_test, test);
    return true;
}

bool run_search_is_done(const GPtrArray *runs)
{
    return !next_to_search(runs);
}

bool run_search_fits_none(void)
{
    return self.terms && !self.terms_fit;
}

bool run_search_rules_out(const Run *run)
{
    const Answer *answer = answer_for(run);
    return self.terms_fit && answer && !answer->matches;
}
