/* For two parameters, a problem's configs fall into four groups, by which of the winner's two
 * values they keep. If the two act independently, the slowdown of the best config that keeps
 * neither is the product of the slowdowns of those that keep one. An interaction is a departure
 * from that product. Only each group's best counts, so slow corners of the space have no say. */
#include "analysis/interactions.h"

#include "analysis/importance.h"
#include "base/cancel.h"
#include "base/number.h"

enum { MAX_PARAMS = 32, GROUPS = 4, FIRST_CHANGED = 1, SECOND_CHANGED = 2, BOTH_CHANGED = 3 };
/* The best of fewer searched configs says more about the search than about the kernel. */
enum { LEAST_SEARCHED = 10 };

static const double least_effect = 0.05, no_effect = 0.02;

typedef struct {
    const Standings *standings;
    const GPtrArray *importance;
    guint32
        *changed; /* for each result, a bit for each parameter whose value is not the winner's */
    guint needed; /* results in each group */
} PairSearch;

static int param_at(const PairSearch *search, guint index)
{
    return ((const Importance *)search->importance->pdata[index])->param;
}

static void mark_changes(PairSearch *search, guint index)
{
    const Standings *standings = search->standings;
    const ParamColumn *column = table_param(standings->ranking->table, param_at(search, index));
    const guint32 *cells = (guint32 *)column->cells->data;
    for (guint problem = 0; problem < standings->spans->len; problem++) {
        const ProblemSpan *span = standings_span(standings, problem);
        for (guint i = span->first; i < span->end; i++)
            search->changed[i] |= (guint32)(cells[standings->rows[i]] != cells[span->winner])
                                  << index;
    }
}

/* Adds the excess of each group's best config to `sums`, unless a group has too few, or its best
 * was cut off. */
static bool add_groups(const PairSearch *search, const ProblemSpan *span, guint a, guint b,
                       double *sums)
{
    guint counts[GROUPS] = {0}, filled = 0;
    double best[GROUPS] = {0};
    for (guint i = span->first; i < span->end && filled < GROUPS; i++) {
        guint group = (search->changed[i] >> a & 1) | (search->changed[i] >> b & 1) << 1;
        const Row *row = table_row(search->standings->ranking->table, search->standings->rows[i]);
        if (!counts[group] && row_has_flag(row, FLAG_LOWER_BOUND))
            return false;
        if (!counts[group])
            best[group] = MAX(search->standings->excess[i], 0);
        filled += ++counts[group] == search->needed;
    }
    for (int group = 0; filled == GROUPS && group < GROUPS; group++)
        sums[group] += best[group];
    return filled == GROUPS;
}

static Value common_value(const Standings *standings, int param)
{
    const Table *table = standings->ranking->table;
    guint32 first = standings_span(standings, 0)->winner;
    for (guint i = 1; i < standings->spans->len; i++) {
        guint32 winner = standings_span(standings, i)->winner;
        if (table_cell(table, winner, param) != table_cell(table, first, param))
            return value_missing();
    }
    return table_value(table, first, param);
}

static void test_pair(const PairSearch *search, guint a, guint b, double least, GArray *found)
{
    const Standings *standings = search->standings;
    double means[GROUPS] = {0}, problems = 0;
    for (guint i = 0; i < standings->spans->len; i++)
        problems += add_groups(search, standings_span(standings, i), a, b, means);
    for (int group = 0; group < GROUPS; group++)
        means[group] /= MAX(problems, 1);
    double effect = fabs(means[FIRST_CHANGED] + means[SECOND_CHANGED] - means[BOTH_CHANGED]);
    if (effect < least)
        return;
    /* The parameter that matters less is the one that is said to depend on the other. */
    bool swaps = means[FIRST_CHANGED] > means[SECOND_CHANGED];
    double lesser = means[swaps ? SECOND_CHANGED : FIRST_CHANGED];
    double greater = means[swaps ? FIRST_CHANGED : SECOND_CHANGED];
    int first = param_at(search, swaps ? b : a), second = param_at(search, swaps ? a : b);
    Interaction interaction = {{first, second},
                               {common_value(standings, first), common_value(standings, second)},
                               .with = exp(lesser),
                               .without = exp(means[BOTH_CHANGED] - greater),
                               .strength = effect * exp(-means[BOTH_CHANGED])};
    g_array_append_val(found, interaction);
}

static int by_strength(const void *left, const void *right)
{
    const Interaction *a = left, *b = right;
    return (a->strength < b->strength) - (a->strength > b->strength);
}

GArray *interactions_find(const Standings *standings, const GPtrArray *importance)
{
    GArray *found = g_array_new(false, false, sizeof(Interaction));
    guint count = MIN(importance->len, MAX_PARAMS);
    if (count < 2 || standings->ranking->split->plain)
        return found;
    g_autofree guint32 *changed = g_new0(guint32, standings->count);
    PairSearch search = {standings, importance, changed,
                         standings_are_searched(standings) ? LEAST_SEARCHED : 1};
    for (guint i = 0; i < count; i++)
        mark_changes(&search, i);
    /* An effect is a sum of four noisy times, and must be twice the deviation of that sum. */
    double noise = table_spread(standings->ranking->table, standings_span(standings, 0)->winner);
    double least = fmax(least_effect, 4 * noise / sqrt(standings->spans->len));
    for (guint a = 0; a < count && !cancel_asked(); a++) {
        for (guint b = a + 1; b < count; b++)
            test_pair(&search, a, b, least, found);
    }
    g_array_sort(found, by_strength);
    return found;
}

static void append_choice(GString *out, const Table *table, const Interaction *interaction, int i)
{
    const char *name = table_param(table, interaction->params[i])->param.name;
    if (interaction->values[i].type == VALUE_MISSING) {
        g_string_append_printf(out, "the best %s", name);
        return;
    }
    g_string_append_printf(out, "%s=", name);
    value_append(out, interaction->values[i]);
}

char *interaction_describe(const Table *table, const Interaction *interaction)
{
    bool helps_with = interaction->with > 1 + no_effect;
    bool helps_without = interaction->without > 1 + no_effect;
    GString *text = g_string_new(NULL);
    append_choice(text, table, interaction, 0);
    if (interaction->with < interaction->without)
        g_string_append(text, helps_with ? " helps more without " : " helps only without ");
    else if (helps_with)
        g_string_append(text, helps_without ? " helps more with " : " helps only with ");
    else
        g_string_append(text, " hurts without ");
    append_choice(text, table, interaction, 1);
    return g_string_free(text, false);
}

static GString *append_worth(GString *out, double ratio)
{
    number_append_fixed(out, fmax(ratio, 1 / ratio), 2);
    return g_string_append(out, ratio < 1 ? "x slower" : "x faster");
}

char *interaction_describe_worth(const Interaction *interaction)
{
    GString *text = g_string_new(NULL);
    g_string_append(append_worth(text, interaction->with), " with it, ");
    g_string_append(append_worth(text, interaction->without), " without");
    return g_string_free(text, false);
}
