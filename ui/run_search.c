#include "ui/run_search.h"

#include "analysis/select.h"

/* What the filter found in a run, when that run had `results` results. */
typedef struct {
    gint64 run, results;
    bool matches;
} Finding;

/* The errand that tries the filter on one run. */
typedef struct {
    const char *path;
    GStrv terms;
    Finding finding;
    bool fits;
} Search;

static struct {
    GStrv terms;          /* NULL if there are none */
    GHashTable *findings; /* run id to Finding */
    bool terms_fit;       /* some run has the names that they use */
    BackgroundTask *task;
    void (*on_finding)(void);
} self;

void run_search_close(void)
{
    g_clear_pointer(&self.terms, g_strfreev);
    g_clear_pointer(&self.findings, g_hash_table_unref);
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
    self.findings = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

static const Finding *finding_of(const Run *run)
{
    return g_hash_table_lookup(self.findings, &run->id);
}

/* The newest that was never tried goes first, or a run that keeps growing would have every turn. */
static const Run *next_to_search(const GPtrArray *runs)
{
    const Run *grown = NULL;
    for (guint i = runs->len; self.terms && i-- > 0;) {
        const Run *run = runs->pdata[i];
        const Finding *finding = finding_of(run);
        if (!finding)
            return run;
        if (!finding->matches && finding->results < run->results)
            grown = run;
    }
    return grown;
}

static void search_run(void *data)
{
    Search *search = data;
    g_autoptr(History) history = history_open(search->path, HISTORY_READ, NULL);
    g_autoptr(Table) table =
        history ? history_load_table(history, search->finding.run, NULL) : NULL;
    g_autoptr(Ranking) ranking = table ? ranking_new(table, &(RankOptions){0}, NULL) : NULL;
    g_autoptr(GArray) rows =
        ranking ? select_rows(ranking, (const char *const *)search->terms, NULL) : NULL;
    search->fits = rows != NULL;
    search->finding.matches = rows && rows->len;
}

static void end_search(App *app G_GNUC_UNUSED, void *data, bool cancelled)
{
    g_autofree Search *search = data;
    g_strfreev(search->terms);
    if (cancelled)
        return;
    self.terms_fit |= search->fits;
    Finding *kept = g_memdup2(&search->finding, sizeof *kept);
    g_hash_table_replace(self.findings, &kept->run, kept);
    self.on_finding();
}

bool run_search_step(const App *app, const GPtrArray *runs, void (*on_finding)(void))
{
    const Run *run = self.task ? NULL : next_to_search(runs);
    if (!run)
        return false;
    Search *search = g_new(Search, 1);
    *search = (Search){history_path(app->history), g_strdupv(self.terms),
                       .finding = {run->id, run->results, false}};
    self.on_finding = on_finding;
    task_start(&self.task, search_run, end_search, search);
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
    const Finding *finding = finding_of(run);
    return self.terms_fit && finding && !finding->matches;
}
