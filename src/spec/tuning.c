#include "spec/tuning.h"

#include <math.h>

#include "base/units.h"
#include "spec/keys.h"

static bool read_number(const SpecReader *reader, const Node *map, const char *key, double *number,
                        GError **error)
{
    return !node_get(map, key) || reader_number(reader, node_get(map, key), 0, number, error);
}

static bool read_count(const SpecReader *reader, const Node *map, const char *key, int *count,
                       GError **error)
{
    double number = 0;
    if (!read_number(reader, map, key, &number, error))
        return false;
    if (node_get(map, key))
        *count = (int)CLAMP(number, 1, 1e9);
    return true;
}

static bool read_time(const SpecReader *reader, const Node *node, const char *unit, double *ms,
                      GError **error)
{
    return reader_expect(reader, node, NODE_SCALAR, "a time", error) &&
           ((units_parse_time(node->text, unit, ms) && *ms > 0) ||
            reader_fail(reader, node, error, "expected a time, such as 50us or 10m, found %s",
                        node->text));
}

static bool is_false(const Node *node)
{
    return node && node->kind == NODE_SCALAR && value_equal(node_value(node), value_bool(false));
}

bool tuning_read_search(const SpecReader *reader, const Node *node, GError **error)
{
    static const char *const keys[] = {"strategy", "budget", "time_budget", "seed", NULL};
    static const char *const strategies[] = {"grid", "random", "auto", NULL};
    SearchSettings *search = &reader->spec->tuning->search;
    if (node->kind != NODE_SCALAR && !reader_check_map(reader, node, keys, error))
        return false;
    const Node *strategy = node->kind == NODE_SCALAR ? node : node_get(node, "strategy");
    const Node *time = node_get(node, "time_budget"), *seed = node_get(node, "seed");
    const Node *budget = node_get(node, "budget");
    if (budget && g_strcmp0(budget->text, "auto") == 0)
        search->budget = BUDGET_AUTO;
    if ((strategy && reader_choose(reader, strategy, strategies, error) < 0) ||
        (search->budget != BUDGET_AUTO &&
         !read_count(reader, node, "budget", &search->budget, error)) ||
        (time && !read_time(reader, time, "s", &search->time_budget, error)))
        return false;
    if (seed &&
        !(seed->text && g_ascii_string_to_unsigned(seed->text, 10, 0, G_MAXUINT64, NULL, NULL)))
        return reader_fail(reader, seed, error, "a seed is a whole number from 0 up");
    search->strategy = strategy ? g_strdup(strategy->text) : NULL;
    search->seed = seed ? g_strdup(seed->text) : NULL;
    search->time_budget /= 1e3;
    return true;
}

static bool read_good_enough(const SpecReader *reader, const Node *node, GError **error)
{
    Tuning *tuning = reader->spec->tuning;
    if (!node || node->kind == NODE_SCALAR)
        return !node || read_time(reader, node, "ms", &tuning->enough_ms, error);
    tuning->share = 1;
    return reader_check_map(reader, node, (const char *[]){"share", "gflops", "gbps", NULL},
                            error) &&
           read_number(reader, node, "share", &tuning->share, error) &&
           read_number(reader, node, "gflops", &tuning->gflops, error) &&
           read_number(reader, node, "gbps", &tuning->gbps, error);
}

/* `priority` is one expression, or two: the group's priority and the priority within it. */
static bool read_priority(const SpecReader *reader, const Node *node, GError **error)
{
    Tuning *tuning = reader->spec->tuning;
    int count = node ? reader_count(node) : 0;
    if (count > 2)
        return reader_fail(reader, node, error, "priority is one expression, or two");
    return !count ||
           (reader_formula(reader, reader_item(node, count - 1), &tuning->priority, error) &&
            (count == 1 ||
             reader_formula(reader, reader_item(node, 0), &tuning->group_priority, error)));
}

bool tuning_read_race(const SpecReader *reader, const Node *node, GError **error)
{
    static const char *const keys[] = {"min_samples",  "max_samples", "short_circuit_samples",
                                       "speed_factor", "cutoff",      "adaptive",
                                       "priority",     "good_enough", NULL};
    Tuning *tuning = reader->spec->tuning;
    RaceSettings *race = &tuning->race;
    tuning->race_where = reader_where(reader, node);
    tuning->never_races = is_false(node);
    tuning->races = !tuning->never_races;
    if (node->kind == NODE_SCALAR && node_value(node).type == VALUE_BOOL)
        return true;
    race->fixed = is_false(node_get(node, "adaptive"));
    if (is_false(node_get(node, "cutoff")))
        race->cutoff = INFINITY;
    return reader_check_map(reader, node, keys, error) &&
           read_count(reader, node, "min_samples", &race->min_samples, error) &&
           read_count(reader, node, "max_samples", &race->max_samples, error) &&
           read_count(reader, node, "short_circuit_samples", &race->short_circuit_samples, error) &&
           read_number(reader, node, "speed_factor", &race->speed_factor, error) &&
           (isinf(race->cutoff) || read_number(reader, node, "cutoff", &race->cutoff, error)) &&
           read_priority(reader, node_get(node, "priority"), error) &&
           read_good_enough(reader, node_get(node, "good_enough"), error);
}

void tuning_free(Tuning *tuning)
{
    g_clear_pointer(&tuning->constraints, g_array_unref);
    formula_clear(&tuning->group_priority);
    formula_clear(&tuning->priority);
    g_free(tuning->search.strategy);
    g_free(tuning->search.seed);
    g_free(tuning->race_where);
    g_free(tuning);
}
