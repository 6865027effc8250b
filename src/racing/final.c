/* In each round, every entrant that is still in is measured once, so a drift of the machine affects
 * them alike. The leader is the one with the least median, and each of the others is compared with
 * it round by round. One that is clearly slower leaves, and the final ends when all that remain are
 * clearly slower than the leader or as good as equal to it.
 *
 * Under noise that may never happen, and the time runs out first. So the field also shrinks as the
 * time is spent, slowest first, which leaves the last rounds to the few that may win. This is
 * successive halving.
 *
 * On a busy machine, half of all executions may be much slower than the rest, so the median of a
 * few says little. Other work only ever adds time. So once several entrants have had such an
 * execution, the field is ordered by each entrant's fastest sample. A benchmark whose own times
 * vary widely looks much the same, but there the fastest sample is only luck. The two are told
 * apart by whether the fastest times repeat. */
#include "racing/final.h"

#include <glib.h>
#include <math.h>

#include "base/sequential.h"
#include "base/stats.h"
#include "spec/tuning.h"

enum { LEAST_FIELD = 2, ROUNDS_TO_LOSE = 3, ROUNDS_TO_TIE = 5 };
static const double false_loss_chance = 0.01, false_tie_chance = 0.05;
/* A gap must be shown to be over the first share for a loss, and under the second for a tie. */
static const double least_gap = 0.005, widest_tie = 0.01;
/* The field is down to LEAST_FIELD once this share of the time is spent. */
static const double halving_share = 0.85;
/* An execution was disturbed if it cost this many times as much as another of the same config. */
static const double disturbed_ratio = 1.4;
/* The fastest times repeat if this share of the other executions is within this ratio of them. */
static const double repeating_share = 0.25, repeating_ratio = 1.1;
/* Before so many rounds they have had no time to, and the field is ordered as if they did. */
enum { ROUNDS_TO_REPEAT = 4 };

typedef enum { OUTCOME_OPEN, OUTCOME_SLOWER, OUTCOME_EQUAL } EntrantOutcome;

typedef struct {
    double logs[FINAL_MOST_ROUNDS]; /* of its cost in each round */
    double least;                   /* over all its samples, those before the final too */
    double lowest, highest;         /* of its medians; only `highest` counts the first */
    bool is_in;
    int place; /* among those that were in after the last round, from 0 */
    EntrantOutcome outcome;
    double gap; /* the mean of the logs of its ratios to the leader */
} FinalEntrant;

struct Final {
    int count, rounds;
    bool is_over;
    FinalEntrant entrants[FINAL_MOST_ENTRANTS];
};

Final *final_new(const ExecutionCost *first, int entrants)
{
    g_assert(entrants <= FINAL_MOST_ENTRANTS);
    Final *final = g_new0(Final, 1);
    final->count = entrants;
    for (int i = 0; i < entrants; i++)
        final->entrants[i] = (FinalEntrant){
            .least = first[i].least, .lowest = INFINITY, .highest = first[i].median, .is_in = true};
    return final;
}

void final_free(Final *final)
{
    g_free(final);
}

bool final_wants(const Final *final, int entrant)
{
    return !final->is_over && final->entrants[entrant].is_in;
}

void final_observe(Final *final, int entrant, ExecutionCost cost)
{
    g_assert(final_wants(final, entrant));
    FinalEntrant *own = &final->entrants[entrant];
    own->logs[final->rounds] = log(cost.median);
    own->least = fmin(own->least, cost.least);
    own->lowest = fmin(own->lowest, cost.median);
    own->highest = fmax(own->highest, cost.median);
    own->is_in = !isnan(cost.median);
}

static bool fastest_times_repeat(const Final *final)
{
    int near = 0, others = 0;
    for (const FinalEntrant *own = final->entrants; own < final->entrants + final->count; own++) {
        if (!own->is_in)
            continue;
        for (int i = 0; i < final->rounds; i++)
            near += own->logs[i] <= log(repeating_ratio * own->lowest);
        near--; /* the fastest itself */
        others += final->rounds - 1;
    }
    return near >= repeating_share * others;
}

static bool has_slow_executions(const Final *final)
{
    int disturbed = 0;
    for (const FinalEntrant *own = final->entrants; own < final->entrants + final->count; own++) {
        if (!isnan(own->least) && own->highest > disturbed_ratio * own->lowest)
            disturbed++;
    }
    return disturbed >= 2;
}

bool final_is_busy(const Final *final)
{
    return has_slow_executions(final) && fastest_times_repeat(final);
}

/* Lists those that are in, the best first. Returns how many they are. */
static int order_field(Final *final, FinalEntrant **field)
{
    double scores[FINAL_MOST_ENTRANTS];
    bool is_busy =
        final->rounds < ROUNDS_TO_REPEAT ? has_slow_executions(final) : final_is_busy(final);
    /* One slow execution decides a median of so few, and must not cost an entrant its place. */
    bool is_early = final->rounds < ROUNDS_TO_LOSE;
    int size = 0;
    for (FinalEntrant *entrant = final->entrants; entrant < final->entrants + final->count;
         entrant++) {
        if (!entrant->is_in)
            continue;
        double score = (is_busy || is_early) && !isnan(entrant->least)
                           ? log(entrant->least)
                           : stats_median(entrant->logs, final->rounds);
        int at = size++;
        for (; at > 0 && scores[at - 1] > score; at--) {
            scores[at] = scores[at - 1];
            field[at] = field[at - 1];
        }
        scores[at] = score;
        field[at] = entrant;
    }
    return size;
}

/* Student's t can decide after three steady rounds. The sign test needs more, but a spike does not
 * stop it. */
static void judge(FinalEntrant *entrant, const FinalEntrant *leader, int rounds)
{
    double gaps[FINAL_MOST_ROUNDS];
    for (int i = 0; i < rounds; i++)
        gaps[i] = entrant->logs[i] - leader->logs[i];
    entrant->gap = stats_mean(gaps, rounds);
    entrant->outcome = OUTCOME_OPEN;
    if (rounds < ROUNDS_TO_LOSE)
        return;
    double error = stats_deviation(gaps, rounds) / sqrt(rounds);
    double least = entrant->gap - stats_t_critical(false_loss_chance, rounds - 1) * error;
    double most = fabs(entrant->gap) + stats_t_critical(false_tie_chance, rounds - 1) * error;
    Interval median = sequential_median(gaps, rounds, false_tie_chance);
    least = fmax(least, median.low);
    most = fmin(most, fmax(median.high, -median.low));
    if (least > least_gap)
        entrant->outcome = OUTCOME_SLOWER;
    else if (rounds >= ROUNDS_TO_TIE && most < widest_tie)
        entrant->outcome = OUTCOME_EQUAL;
}

static int count_places(const Final *final, double spent)
{
    double progress = fmax(spent, (double) final->rounds / FINAL_MOST_ROUNDS) / halving_share;
    double places = final->count * pow((double)LEAST_FIELD / final->count, fmin(progress, 1));
    return MAX((int)lround(places), LEAST_FIELD);
}

void final_end_round(Final *final, double spent)
{
    if (final->is_over)
        return;
    final->rounds++;
    FinalEntrant *field[FINAL_MOST_ENTRANTS];
    int size = order_field(final, field);
    bool is_clear = true;
    for (int i = 0; i < size; i++) {
        field[i]->place = i;
        judge(field[i], field[0], final->rounds);
        is_clear &= i == 0 || field[i]->outcome != OUTCOME_OPEN;
    }
    final->is_over = is_clear || final->rounds == FINAL_MOST_ROUNDS;
    int places = count_places(final, spent);
    for (int i = LEAST_FIELD; i < size && !final->is_over; i++)
        field[i]->is_in = i < places && field[i]->outcome != OUTCOME_SLOWER;
}

/* Finalists rank first, so one that has turned out to be far slower is none. */
bool final_is_finalist(const Final *final, int entrant)
{
    const FinalEntrant *own = &final->entrants[entrant];
    bool is_far_behind = own->place >= LEAST_FIELD && own->gap > log(RACE_CONTENTION);
    return final->rounds > 0 && own->is_in && !is_far_behind;
}
