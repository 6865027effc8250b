#include "core/trend.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/select.h"
#include "base/error.h"
#include "base/words.h"
#include "core/run_options.h"
#include "db/inputs.h"
#include "db/results.h"

bool trend_includes(const Run *run, const char *name)
{
    return run->state == RUN_DONE && run->ok && g_strcmp0(run->name, name) == 0;
}

static char *choose_name(History *history, const GPtrArray *runs, const char *asked, GError **error)
{
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < runs->len; i++)
        words_add(names, ((const Run *)runs->pdata[i])->name);
    if (asked && g_strv_contains(words_lend(names), asked))
        return g_strdup(asked);
    int64_t id = history_find_run(history, asked, asked ? NULL : error);
    g_autoptr(Run) run = id ? history_get_run(history, id, error) : NULL;
    if (asked && !id) {
        g_autofree char *hint = text_suggestion(asked, words_lend(names));
        fail_input(error, "no run is named %s%s", asked,
                   *hint ? hint : " (kbench runs lists them)");
    }
    return run ? g_strdup(run->name) : NULL;
}

/* Returns the hash without the mark of a changed tree, or NULL. An imported one may be any text. */
static char *hash_of(const Run *run)
{
    const char *commit = run_fact(run, FACT_COMMIT);
    size_t digits = commit ? strspn(commit, "0123456789abcdef") : 0;
    return digits >= 4 && (!commit[digits] || g_str_equal(commit + digits, "+"))
               ? g_strndup(commit, digits)
               : NULL;
}

/* Returns the commits from the oldest of `hashes` on, with each parent before its children. Dates
 * alone would not do, since a rebase gives many commits the same one. */
static GPtrArray *list_commits(const char *dir, const char *const *hashes)
{
    g_autoptr(GPtrArray) args = words_new();
    words_add(args, "--ignore-missing", "--no-walk");
    words_add_all(args, hashes);
    g_autoptr(GPtrArray) named = git_log(dir, words_lend(args), NULL);
    if (!named || !named->len)
        return NULL;
    g_ptr_array_set_size(args, 0);
    words_add(args, "--date-order", "--reverse");
    words_add_printf(args, "--max-age=%.0f", ((Commit *)named->pdata[named->len - 1])->date);
    for (guint i = 0; i < named->len; i++)
        words_add(args, ((Commit *)named->pdata[i])->hash);
    return git_log(dir, words_lend(args), NULL);
}

/* The repository is that of the newest run's spec, or else the one that the user is in. */
static GPtrArray *find_commits(const GPtrArray *runs)
{
    g_autoptr(GPtrArray) hashes = words_new();
    for (guint i = 0; i < runs->len; i++) {
        g_autofree char *hash = hash_of(((TrendRun *)runs->pdata[i])->run);
        words_add(hashes, hash);
    }
    if (!hashes->len)
        return NULL;
    g_autoptr(RunConfig) config =
        run_config_of(((TrendRun *)runs->pdata[runs->len - 1])->run, NULL);
    g_autofree char *spec = config && config->spec.paths && *config->spec.paths
                                ? g_canonicalize_filename(*config->spec.paths, config->dir)
                                : NULL;
    g_autofree char *folder = spec ? g_path_get_dirname(spec) : NULL;
    GPtrArray *commits = folder ? list_commits(folder, words_lend(hashes)) : NULL;
    return commits ? commits : list_commits(".", words_lend(hashes));
}

static int by_place(const void *a, const void *b, void *places)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(places, *(void *const *)a)) -
           GPOINTER_TO_INT(g_hash_table_lookup(places, *(void *const *)b));
}

/* An old commit may have been measured late. A run whose commit is unknown stays after the run
 * that was made before it. */
static void order_by_commit(GPtrArray *runs)
{
    g_autoptr(GPtrArray) commits = find_commits(runs);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0, place = 0; commits && i < runs->len; i++) {
        TrendRun *run = runs->pdata[i];
        g_autofree char *hash = hash_of(run->run);
        for (guint at = 0; hash && !run->commit && at < commits->len; at++) {
            if (g_str_has_prefix(((Commit *)commits->pdata[at])->hash, hash)) {
                run->commit = commit_copy(commits->pdata[at]);
                place = at;
            }
        }
        g_hash_table_insert(places, run, GUINT_TO_POINTER(place));
    }
    g_ptr_array_sort_with_data(runs, by_place, places);
}

/* Returns an array of TrendRun. */
static GPtrArray *list_runs(History *history, const char *asked, GError **error)
{
    g_autoptr(GPtrArray) all = history_list_main_runs(history, error);
    g_autofree char *name = all ? choose_name(history, all, asked, error) : NULL;
    if (!name)
        return NULL;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)trend_run_free);
    for (guint i = 0; i < all->len;) {
        if (!trend_includes(all->pdata[i], name)) {
            i++;
            continue;
        }
        TrendRun run = {.run = g_ptr_array_steal_index(all, i)};
        g_ptr_array_add(runs, g_memdup2(&run, sizeof run));
    }
    if (!runs->len) {
        fail_input(error, "no run of %s has finished with a result", name);
        return NULL;
    }
    order_by_commit(runs);
    return g_steal_pointer(&runs);
}

/* Ranks the run as the trend is ranked. A run that lacks a parameter of the problem keeps its own
 * split. */
static Ranking *rank_like(const Trend *trend, const Table *table, const char *metric)
{
    const char *objective = objective_name(trend->objective);
    bool has_objective = g_str_equal(objective_name(table->run->objective), objective);
    RankOptions options = {trend->split->problem,
                           .metric = metric || !has_objective ? objective : NULL};
    Ranking *ranking = ranking_new(table, &options, NULL);
    options.problem = NULL;
    ranking = ranking ? ranking : ranking_new(table, &options, NULL);
    if (ranking && ranking_lacks_objective(ranking))
        g_clear_pointer(&ranking, ranking_free);
    return ranking;
}

/* A filter need only apply to some of the runs. */
static bool add_runs(Trend *trend, History *history, const TrendRequest *request, GError **error)
{
    g_autoptr(GError) unfit = NULL;
    bool fits = false;
    for (guint place = trend->runs->len; place-- > 0;) {
        const Run *run = ((TrendRun *)trend->runs->pdata[place])->run;
        g_autoptr(Table) table = history_load_table(history, run->id, error);
        if (!table)
            return false;
        g_autoptr(Ranking) ranking = rank_like(trend, table, request->rank.metric);
        g_autoptr(GArray) rows =
            ranking ? select_rows(ranking, request->filters, unfit ? NULL : &unfit) : NULL;
        if (cancel_asked())
            return fail_work(error, "it was cancelled");
        if (rows)
            trend_add_run(trend, place, ranking, rows);
        fits |= rows != NULL;
    }
    if (fits || !unfit)
        return true;
    g_propagate_error(error, g_steal_pointer(&unfit));
    return false;
}

static bool is_filtered(const Run *run)
{
    g_autoptr(RunConfig) config = run_config_of(run, NULL);
    return config && config->filters && *config->filters;
}

/* Returns the set of the keys of the run's points. */
static GHashTable *load_keys(History *history, const Run *run, GError **error)
{
    g_autoptr(Table) table = history_load_table(history, run->id, error);
    if (!table)
        return NULL;
    GHashTable *keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (size_t row = 0; row < table_size(table); row++) {
        g_autoptr(Point) point = table_point(table, row);
        g_hash_table_add(keys, g_memdup2(&(uint64_t){point_key(point)}, sizeof(uint64_t)));
    }
    return keys;
}

/* Returns the index of the entry at `place` if it is worse than the one before, with another config
 * and at the same commit. Otherwise it returns 0. */
static guint find_other_winner(const Trend *trend, const TrendSeries *series, guint place)
{
    guint at = 1;
    while (at < series->entries->len && trend_entry(series, at)->place < place)
        at++;
    if (at >= series->entries->len || trend_entry(series, at)->place != place)
        return 0;
    const TrendEntry *entry = trend_entry(series, at), *before = entry - 1;
    g_autofree char *was = hash_of(before->run->run), *is = hash_of(entry->run->run);
    bool is_other = g_strcmp0(was, is) == 0 && point_key(before->point) != point_key(entry->point);
    return is_other && trend_ratio(trend, before->value, entry->value) > 1 ? at : 0;
}

/* A user may measure a few slow configs again. The best of those is not the problem's best, so a
 * filtered run that passed over the winner of its commit has no entry. */
static bool drop_partial_runs(Trend *trend, History *history, GError **error)
{
    for (guint place = 1; place < trend->runs->len; place++) {
        const Run *run = ((TrendRun *)trend->runs->pdata[place])->run;
        if (!is_filtered(run))
            continue;
        g_autoptr(GHashTable) keys = NULL;
        for (guint i = 0; i < trend->series->len; i++) {
            TrendSeries *series = trend->series->pdata[i];
            guint at = find_other_winner(trend, series, place);
            if (!at)
                continue;
            keys = keys ? keys : load_keys(history, run, error);
            if (!keys)
                return false;
            uint64_t winner = point_key(trend_entry(series, at - 1)->point);
            if (!g_hash_table_contains(keys, &winner))
                g_array_remove_index(series->entries, at);
        }
    }
    return true;
}

static bool load_inputs(History *history, Run *run, GError **error)
{
    GHashTable *inputs = history_get_inputs(history, run->id, error);
    if (!inputs)
        return false;
    g_hash_table_unref(run->inputs);
    run->inputs = inputs;
    return true;
}

static bool explain_change(const Trend *trend, History *history, const TrendEntry *before,
                           TrendEntry *entry, GError **error)
{
    if (!load_inputs(history, before->run->run, error) ||
        !load_inputs(history, entry->run->run, error))
        return false;
    g_autoptr(GPtrArray) differences = differences_between(before->run->run, entry->run->run);
    GPtrArray *changed = words_new();
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        g_autofree char *text = difference_describe(difference, "->");
        if (!g_str_equal(difference->name, FACT_COMMIT))
            words_add_printf(changed, "%s: %s", difference->name, text);
    }
    g_autoptr(Point) was = trend_config(trend, before);
    g_autoptr(Point) is = trend_config(trend, entry);
    if (point_key(was) != point_key(is)) {
        g_autofree char *old_config = point_describe(was);
        g_autofree char *new_config = point_describe(is);
        words_add_printf(changed, "winner: %s -> %s", old_config, new_config);
    }
    entry->changed = words_finish(changed);
    return true;
}

Trend *trend_load(History *history, const TrendRequest *request, GError **error)
{
    g_autoptr(GPtrArray) runs = list_runs(history, request->name, error);
    if (!runs)
        return NULL;
    Query query = {.id = ((TrendRun *)runs->pdata[runs->len - 1])->run->id, .rank = request->rank};
    g_autoptr(Ranked) newest = query_load(history, &query, error);
    g_autoptr(Trend) trend = newest ? trend_new(g_steal_pointer(&runs), newest->ranking) : NULL;
    g_clear_pointer(&newest, ranked_free);
    if (!trend || !add_runs(trend, history, request, error) ||
        !drop_partial_runs(trend, history, error))
        return NULL;
    trend_find_changes(trend, request->threshold > 0 ? request->threshold : DEFAULT_THRESHOLD);
    for (guint i = 0; i < trend->series->len; i++) {
        const TrendSeries *series = trend->series->pdata[i];
        for (guint at = 1; at < series->entries->len; at++) {
            TrendEntry *entry = trend_entry(series, at);
            if (trend_is_change(entry) && !explain_change(trend, history, entry - 1, entry, error))
                return NULL;
        }
    }
    return g_steal_pointer(&trend);
}

bool trend_plan_bisection(const Trend *trend, const TrendSeries *series, guint index,
                          TrendBisection *plan, GError **error)
{
    const TrendEntry *before = trend_entry(series, index - 1), *after = trend_entry(series, index);
    *plan = (TrendBisection){.good = hash_of(before->run->run),
                             .bad = hash_of(after->run->run),
                             .finds_faster = trend_ratio(trend, before->value, after->value) < 1};
    if (!plan->good || !plan->bad)
        return fail_input(error, "run %" PRId64 " was not made from a commit",
                          (plan->good ? after : before)->run->run->id);
    if (g_str_has_prefix(plan->good, plan->bad) || g_str_has_prefix(plan->bad, plan->good))
        return fail_input(error, "both runs are of %s, so no commit made this change", plan->bad);
    plan->config = run_config_of(after->run->run, error);
    if (!plan->config)
        return false;
    g_autoptr(GPtrArray) points = g_ptr_array_new();
    g_ptr_array_add(points, (plan->finds_faster ? after : before)->point);
    revisions_narrow_config(plan->config, points);
    return true;
}

void trend_bisection_clear(TrendBisection *plan)
{
    run_config_free(plan->config);
    g_free(plan->good);
    g_free(plan->bad);
}
