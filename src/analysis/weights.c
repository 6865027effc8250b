#include "analysis/weights.h"

#include "base/error.h"
#include "spec/weight.h"

static bool changes_only_with_problem(const Ranking *ranking, int column)
{
    g_autofree guint32 *cells = g_new0(guint32, ranking->problem_count + 1);
    for (size_t row = 0; row < ranking->size; row++) {
        guint32 *first = &cells[ranking->problem[row]];
        guint32 cell = table_cell(ranking->table, row, column) + 1;
        if (*first && *first != cell)
            return false;
        *first = cell;
    }
    return table_param(ranking->table, column)->values->len > 2;
}

int weights_column(const Ranking *ranking)
{
    int column = table_find_param(ranking->table, PARAM_WEIGHT);
    if (column < 0 || param_is_weight(table_param(ranking->table, column)->param))
        return column;
    bool is_imported = !ranking->table->run->config;
    return is_imported && !split_is_problem(ranking->split, PARAM_WEIGHT) &&
                   changes_only_with_problem(ranking, column)
               ? column
               : -1;
}

bool weights_check(const Ranking *ranking, GError **error)
{
    int column = weights_column(ranking);
    const GArray *values = column < 0 ? NULL : table_param(ranking->table, column)->values;
    for (guint i = 1; values && i < values->len; i++) {
        if (weight_is_valid(g_array_index(values, Value, i)))
            continue;
        g_autofree char *text = value_to_string(g_array_index(values, Value, i));
        return fail_input(error, "a weight must be a number from 0 up, not '%s'", text);
    }
    return true;
}

double weights_share(const Ranking *ranking, int column, size_t row)
{
    if (column < 0)
        return 1;
    Value value = table_value(ranking->table, row, column);
    double weight = weight_is_valid(value) ? value_as_double(value) : 1;
    guint32 winner = ranking->best[ranking->problem[row]];
    if (ranking->metric != OBJECTIVE_TIME || winner == NO_ROW)
        return weight;
    return weight * fmax(table_row(ranking->table, winner)->time_ms, 0);
}
