#include "analysis/compare.h"

#include <math.h>
#include <string.h>

#include "analysis/order.h"
#include "analysis/select.h"
#include "analysis/verdict.h"
#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "base/words.h"
#include "results/inputs.h"

/* One run's part in the join. */
typedef struct {
    const Ranking *ranking;
    bool *wanted;     /* by row: it matches the filters */
    GArray *rows;     /* those that may join, in mesh order */
    guint32 *partner; /* by row: its row in the other run, or NO_ROW */
} Side;

const char *verdict_name(Verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {"faster", "slower", "same",  "unsure",
                                                     "broke",  "fixed",  "added", "removed"};
    return names[verdict];
}

static Side side_start(const Ranking *ranking)
{
    Side side = {ranking, g_new0(bool, ranking->size), g_array_new(false, false, sizeof(guint32)),
                 g_new(guint32, ranking->size)};
    for (size_t row = 0; row < ranking->size; row++)
        side.partner[row] = NO_ROW;
    return side;
}

static void side_clear(Side *side)
{
    g_free(side->wanted);
    g_array_unref(side->rows);
    g_free(side->partner);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

static bool side_filter(Side *side, GStrv filters, GError **error)
{
    g_autoptr(GArray) rows = select_rows(side->ranking, (const char *const *)filters, error);
    for (guint i = 0; rows && i < rows->len; i++)
        side->wanted[select_at(rows, i)] = true;
    return rows != NULL;
}

static void side_take_all(Side *side)
{
    for (guint32 row = 0; row < side->ranking->size; row++)
        g_array_append_val(side->rows, row);
    order_by_position(side->ranking->table, (guint32 *)side->rows->data, side->rows->len);
}

static void side_keep_wanted(Side *side)
{
    guint kept = 0;
    for (guint i = 0; i < side->rows->len; i++) {
        if (side->wanted[select_at(side->rows, i)])
            g_array_index(side->rows, guint32, kept++) = select_at(side->rows, i);
    }
    g_array_set_size(side->rows, kept);
}

/* Takes the best wanted row of each problem. If none is ok, a failure stands for the problem. A
 * problem with no wanted row still offers its best, in case the other run wants that problem. */
static void side_take_winners(Side *side)
{
    const Ranking *ranking = side->ranking;
    for (size_t i = 0; i < ranking->size; i++) {
        guint32 row = ranking->order[i], problem = ranking->problem[row];
        if (problem == side->rows->len)
            g_array_append_val(side->rows, row);
        else if (side->wanted[row] && !side->wanted[select_at(side->rows, problem)])
            g_array_index(side->rows, guint32, problem) = row;
    }
}

static bool is_derived_in(const Table *table, const char *name)
{
    int param = table_find_param(table, name);
    return param >= 0 && table_param(table, param)->param.flags & PARAM_DERIVED;
}

/* Returns a key for each row. A parameter that either run derives is no part of a point's
 * identity. */
static uint64_t *point_keys(const Ranking *ranking, const Table *other, const Point *gained)
{
    uint64_t *keys = g_new(uint64_t, ranking->size), start = gained ? point_key(gained) : 0;
    for (size_t row = 0; row < ranking->size; row++)
        keys[row] = start;
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        Param param = table_param(ranking->table, i)->param;
        bool is_lost = gained && table_find_param(other, param.name) < 0;
        if (!(param.flags & PARAM_DERIVED) && !is_lost && !is_derived_in(other, param.name))
            order_add_bindings(ranking->table, i, keys, ranking->size);
    }
    return keys;
}

/* Returns the side's rows in the order of their keys, which it puts in `keys`. */
static guint32 *sort_for_join(const Side *side, const Side *other, bool best, const Point *gained,
                              uint64_t *keys)
{
    const Ranking *ranking = side->ranking;
    g_autofree uint64_t *by_row =
        best ? order_problem_keys(ranking->table, ranking->split, ranking->size)
             : point_keys(ranking, other->ranking->table, gained);
    guint32 *rows = g_new(guint32, side->rows->len);
    for (guint i = 0; i < side->rows->len; i++) {
        rows[i] = select_at(side->rows, i);
        keys[i] = by_row[rows[i]];
    }
    order_by_keys(rows, keys, side->rows->len);
    return rows;
}

/* The sort is stable, so repeated points join in order. */
static void join(Side *a, Side *b, const CompareOptions *options)
{
    guint a_count = a->rows->len, b_count = b->rows->len;
    g_autofree uint64_t *a_keys = g_new(uint64_t, a_count);
    g_autofree uint64_t *b_keys = g_new(uint64_t, b_count);
    g_autofree guint32 *a_rows = sort_for_join(a, b, options->best, options->gained, a_keys);
    g_autofree guint32 *b_rows = sort_for_join(b, a, options->best, NULL, b_keys);
    for (guint i = 0, j = 0; i < a_count && j < b_count;) {
        uint64_t a_key = a_keys[i], b_key = b_keys[j];
        if (a_key == b_key) {
            a->partner[a_rows[i]] = b_rows[j];
            b->partner[b_rows[j]] = a_rows[i];
        }
        i += a_key <= b_key;
        j += b_key <= a_key;
    }
}

/* A pair is kept if either of its rows is wanted. */
static GArray *list_pairs(const Side *base, const Side *other)
{
    GArray *pairs = g_array_new(false, false, sizeof(Pair));
    for (guint i = 0; i < base->rows->len; i++) {
        guint32 row = select_at(base->rows, i);
        Pair pair = {row, .new_row = base->partner[row]};
        if (base->wanted[row] || (pair.new_row != NO_ROW && other->wanted[pair.new_row]))
            g_array_append_val(pairs, pair);
    }
    for (guint i = 0; i < other->rows->len; i++) {
        Pair pair = {NO_ROW, .new_row = select_at(other->rows, i)};
        if (other->wanted[pair.new_row] && other->partner[pair.new_row] == NO_ROW)
            g_array_append_val(pairs, pair);
    }
    return pairs;
}

static GArray *make_pairs(const Ranking *base, const Ranking *other, const CompareOptions *options,
                          GError **error)
{
    g_auto(Side) a = side_start(base);
    g_auto(Side) b = side_start(other);
    /* A name need only be known to one of the runs. */
    bool known_to_base = side_filter(&a, options->filters, NULL);
    if (!side_filter(&b, options->filters, known_to_base ? NULL : error) && !known_to_base)
        return NULL;
    void (*take)(Side *) = options->best ? side_take_winners : side_take_all;
    take(&a);
    take(&b);
    if (options->gained)
        side_keep_wanted(&a);
    join(&a, &b, options);
    return list_pairs(&a, &b);
}

static bool has_problem_of(const Ranking *ranking, const Ranking *other)
{
    for (char **name = other->split->problem; *name; name++) {
        if (!split_is_problem(ranking->split, *name) &&
            table_find_param(ranking->table, *name) >= 0)
            return false;
    }
    return true;
}

static bool check_winners(const Ranking *base, const Ranking *other, GError **error)
{
    if (base->split->plain || other->split->plain)
        return fail_input(error, "a plain benchmark has no winners; say what to tune with --tune");
    if (!has_problem_of(base, other) || !has_problem_of(other, base))
        return fail_input(error, "the runs have different problems; choose one with --problem");
    return true;
}

static void tally(Comparison *comparison)
{
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        comparison->counts[pair->verdict]++;
        comparison->shown_slower += pair->verdict == VERDICT_SLOWER && !isnan(pair->low);
        comparison->suspects += pair->is_suspect;
    }
}

/* Two searches of the same code try different configs, but the same problems. */
static size_t count_untried(const Comparison *comparison)
{
    const Ranking *base = comparison->base, *other = comparison->other;
    const char *strategy = run_fact(other->table->run, FACT_SEARCH);
    if (!strategy || g_str_equal(strategy, "grid") || !comparison->counts[VERDICT_REMOVED])
        return 0;
    g_autofree uint64_t *base_keys = order_problem_keys(base->table, other->split, base->size);
    g_autofree uint64_t *other_keys = order_problem_keys(other->table, other->split, other->size);
    g_autoptr(GHashTable) problems = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t row = 0; row < other->size; row++)
        g_hash_table_add(problems, &other_keys[row]);
    size_t count = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        count +=
            pair->new_row == NO_ROW && g_hash_table_contains(problems, &base_keys[pair->base_row]);
    }
    return count;
}

/* The new run says what matters now, unless the base never measured that. A run that has lost its
 * objective must not get by on its time. */
static Objective choose_objective(const Ranking *base, const Ranking *other)
{
    int column;
    if (ranking_lacks_objective(other) && !other->objective.metric)
        return base->objective;
    bool is_shared = objective_find_column(other->objective, base->table, &column);
    return is_shared ? other->objective : objective_named("time", false);
}

static bool were_measured_together(const Run *base, const Run *other)
{
    const char *comparison = run_fact(base, FACT_COMPARISON);
    return comparison && g_strcmp0(comparison, run_fact(other, FACT_COMPARISON)) == 0 &&
           !g_str_equal(base->uuid, other->uuid);
}

static void difference_free(void *data)
{
    Difference *difference = data;
    g_free(difference->base);
    g_free(difference->other);
    g_free(difference);
}

GPtrArray *differences_between(const Run *base, const Run *other)
{
    /* These change the order or the bookkeeping, but not the times. */
    static const char *const harmless[] = {FACT_SEED,      FACT_LAG,  FACT_SLURM,
                                           FACT_UNWATCHED, FACT_IDLE, FACT_COMPARISON,
                                           FACT_NEWCOMERS, NULL};
    GPtrArray *differences = g_ptr_array_new_with_free_func(difference_free);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(base->facts), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next) {
        const char *was = run_fact(base, name->data), *is = run_fact(other, name->data);
        if (!is || g_str_equal(was, is) || g_strv_contains(harmless, name->data))
            continue;
        Difference *difference = g_new(Difference, 1);
        *difference = (Difference){text_intern(name->data), g_strdup(was), g_strdup(is)};
        g_ptr_array_add(differences, difference);
    }
    for (InputKind kind = 0; kind < INPUT_KIND_COUNT; kind++) {
        Difference inputs = {input_kind_name(kind), inputs_list_differences(other, base, kind),
                             NULL};
        if (inputs.base)
            g_ptr_array_add(differences, g_memdup2(&inputs, sizeof inputs));
    }
    return differences;
}

static void drop_difference(GPtrArray *differences, const char *name)
{
    for (guint i = differences->len; i-- > 0;) {
        if (g_str_equal(((Difference *)differences->pdata[i])->name, name))
            g_ptr_array_remove_index(differences, i);
    }
}

Comparison *comparison_new(const Ranking *base, const Ranking *other, const CompareOptions *options,
                           GError **error)
{
    CompareOptions asked = options ? *options : (CompareOptions){0};
    if (asked.best && !check_winners(base, other, error))
        return NULL;
    GArray *pairs = make_pairs(base, other, &asked, error);
    if (!pairs)
        return NULL;
    Comparison *comparison = g_new(Comparison, 1);
    *comparison =
        (Comparison){base, other, .best = asked.best, .pairs = pairs,
                     .differences = differences_between(base->table->run, other->table->run)};
    comparison->threshold = asked.threshold > 0 ? asked.threshold : DEFAULT_THRESHOLD;
    comparison->in_pairs = were_measured_together(base->table->run, other->table->run);
    if (comparison->in_pairs && !asked.best)
        drop_difference(comparison->differences, FACT_SEARCH);
    comparison->objective = choose_objective(base, other);
    objective_find_column(comparison->objective, base->table, &comparison->base_column);
    objective_find_column(comparison->objective, other->table, &comparison->other_column);
    verdict_decide_all(comparison);
    tally(comparison);
    comparison->untried = count_untried(comparison);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    g_array_unref(comparison->pairs);
    g_ptr_array_unref(comparison->differences);
    g_free(comparison);
}

bool comparison_follows_time(const Comparison *comparison)
{
    static const char *const rates[] = {"GFLOP/s", "GB/s", NULL};
    return !comparison->objective.metric || g_strv_contains(rates, comparison->objective.metric);
}

bool comparison_is_settling(const Comparison *comparison)
{
    return comparison->in_pairs && run_state_is_live(comparison->other->table->run->state);
}

bool comparison_is_bounded(const Comparison *comparison)
{
    return comparison->overall.high <= 1 + comparison->threshold + 1e-12;
}

bool comparison_has_match(const Comparison *comparison)
{
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        if (pair->base_row != NO_ROW && pair->new_row != NO_ROW)
            return true;
    }
    return false;
}

static void append_words(GString *out, GStrv words, guint start, guint end)
{
    for (guint i = start; i < end; i++)
        g_string_append_printf(out, "%s%s", i > start ? " " : "", words[i]);
    g_string_append(out, start == end ? "(none)" : "");
}

char *difference_describe(const Difference *difference, const char *arrow)
{
    if (!difference->other)
        return g_strdup(difference->base);
    g_auto(GStrv) base = g_strsplit(difference->base, " ", -1);
    g_auto(GStrv) other = g_strsplit(difference->other, " ", -1);
    guint start = 0, base_end = g_strv_length(base), other_end = g_strv_length(other);
    bool command = g_str_equal(difference->name, FACT_FLAGS);
    while (command && start < MIN(base_end, other_end) && g_str_equal(base[start], other[start]))
        start++;
    while (command && start < MIN(base_end, other_end) &&
           g_str_equal(base[base_end - 1], other[other_end - 1])) {
        base_end--;
        other_end--;
    }
    GString *out = g_string_new(NULL);
    append_words(out, base, start, base_end);
    g_string_append_printf(out, " %s ", arrow);
    append_words(out, other, start, other_end);
    return g_string_free(out, false);
}

static const char *warning_of(const Difference *difference)
{
    if (g_str_equal(difference->name, FACT_CACHE))
        return "one run had a cold cache and the other a warm one";
    if (g_str_equal(difference->name, FACT_MEASURE) &&
        (strstr(difference->base, "wall") != NULL) != (strstr(difference->other, "wall") != NULL))
        return "one run has wall time, and the other the device's or the benchmark's own time";
    return NULL;
}

GStrv comparison_warnings(const Comparison *comparison)
{
    g_autoptr(GPtrArray) warnings = words_new();
    for (guint i = 0; i < comparison->differences->len; i++) {
        const char *warning = warning_of(comparison->differences->pdata[i]);
        if (warning)
            words_add(warnings, warning);
    }
    if (comparison->untried && comparison->ratios)
        words_add_printf(warnings,
                         "B's search did not try %zu of A's configs, which --check lets pass; "
                         "--best compares the winners",
                         comparison->untried);
    if (comparison->busy_machine)
        words_add(warnings, "the points scatter as on a busy machine; "
                            "--rerun measures the two runs in pairs");
    return words_finish(g_steal_pointer(&warnings));
}

void comparison_append_percent(GString *out, double ratio)
{
    double percent = round((ratio - 1) * 1000) / 10;
    g_string_append(out, percent < 0 ? "-" : "+");
    number_append_fixed(out, fabs(percent), fabs(percent) < 10);
    g_string_append_c(out, '%');
}

/* Appends "1.04x faster", or "as fast as A". */
static void append_size(GString *out, const Comparison *comparison)
{
    Overall overall = comparison->overall;
    bool is_time = !comparison->objective.metric;
    double factor = overall.ratio < 1 ? 1 / overall.ratio : overall.ratio;
    if (overall.verdict == VERDICT_SAME || factor < 1.005) {
        g_string_append(out, is_time ? "as fast as A" : "as good as A");
        return;
    }
    /* A metric that has become zero gives no true factor. */
    if (factor > 1e6)
        g_string_append(out, "over 1,000,000");
    else
        number_append_fixed(out, factor, 2);
    if (overall.ratio < 1)
        g_string_append(out, is_time ? "x faster" : "x better");
    else
        g_string_append(out, is_time ? "x slower" : "x worse");
}

/* A removed point may be allowed, so it is called neither a regression nor undecided. */
static const char *lead_of(const Comparison *comparison)
{
    if (comparison->overall.verdict == VERDICT_SLOWER)
        return "";
    if (comparison->shown_slower || comparison->counts[VERDICT_BROKE])
        return comparison->overall.ratio * (1 + comparison->threshold) < 1 ? "Mixed: "
                                                                           : "Regression: ";
    bool is_decided = comparison_is_bounded(comparison) && !comparison->suspects;
    return is_decided || comparison->counts[VERDICT_REMOVED] > comparison->untried ? ""
                                                                                   : "Undecided: ";
}

static void append_overall(GString *out, const Comparison *comparison, const char *name)
{
    Overall overall = comparison->overall;
    const char *metric = comparison->objective.metric;
    if (isnan(overall.ratio)) {
        g_string_append_printf(out, "no point has %s in both runs", metric ? metric : "a time");
        return;
    }
    g_string_append_printf(out, "%s%s %s ", lead_of(comparison), name,
                           overall.verdict == VERDICT_UNSURE ? "seems" : "is");
    append_size(out, comparison);
    g_string_append_printf(out, " overall%s%s (", metric ? " in " : "", metric ? metric : "");
    if (isnan(overall.low)) {
        g_string_append(out, "untested");
    } else {
        comparison_append_percent(out, overall.low);
        g_string_append(out, " to ");
        comparison_append_percent(out, overall.high);
    }
    g_string_append_c(out, ')');
}

char *comparison_summary(const Comparison *comparison, const char *name, const char *separator)
{
    GString *out = g_string_new(NULL);
    append_overall(out, comparison, name);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (comparison->counts[verdict])
            g_string_append_printf(out, "%s%zu %s", separator, comparison->counts[verdict],
                                   verdict_name(verdict));
    }
    return g_string_free(out, false);
}
