#include "analysis/pair_grid.h"

#include "analysis/select.h"

enum { MAX_VALUES = 512, NO_PLACE = -1 };

typedef struct {
    LeastSum best;
    double nearest; /* the excess of the cell's row */
} CellTally;

static int by_cell_value(const void *a, const void *b, void *values)
{
    return value_compare(((Value *)values)[*(const guint32 *)a],
                         ((Value *)values)[*(const guint32 *)b]);
}

/* Lists the axis's values, and returns the place on it of each of the column's values. */
static int *place_values(PairGrid *grid, const GArray *rows, int axis)
{
    const Table *table = grid->ranking->table;
    const GArray *values = table_param(table, grid->params[axis])->values;
    int *places = g_new0(int, values->len);
    for (guint i = 0; i < rows->len; i++)
        places[table_cell(table, select_at(rows, i), grid->params[axis])] = true;
    g_autoptr(GArray) used = g_array_new(false, false, sizeof(guint32));
    for (guint32 cell = 0; cell < values->len; cell++) {
        if (places[cell])
            g_array_append_val(used, cell);
        places[cell] = NO_PLACE;
    }
    g_array_sort_with_data(used, by_cell_value, values->data);
    grid->cut_short |= used->len > MAX_VALUES;
    grid->values[axis] = g_array_new(false, false, sizeof(Value));
    for (guint i = 0; i < MIN(used->len, MAX_VALUES); i++) {
        places[select_at(used, i)] = (int)i;
        g_array_append_val(grid->values[axis], g_array_index(values, Value, select_at(used, i)));
    }
    return places;
}

static int find_cell(const PairGrid *grid, int *const *places, guint32 row)
{
    const Table *table = grid->ranking->table;
    int x = places[GRID_ACROSS][table_cell(table, row, grid->params[GRID_ACROSS])];
    int y = places[GRID_DOWN][table_cell(table, row, grid->params[GRID_DOWN])];
    return x == NO_PLACE || y == NO_PLACE ? NO_PLACE : y * (int)grid->values[GRID_ACROSS]->len + x;
}

static void add_problem(PairGrid *grid, int *const *places, const Standings *standings,
                        guint problem, CellTally *tallies)
{
    const ProblemSpan *span = standings_span(standings, problem);
    for (guint i = span->first; i < span->end; i++) {
        int at = find_cell(grid, places, standings->rows[i]);
        if (at == NO_PLACE)
            continue;
        CellTally *tally = &tallies[at];
        double excess = MAX(standings->excess[i], 0);
        if (!tally->best.problems || excess < tally->nearest) {
            tally->nearest = excess;
            grid->cells[at].row = standings->rows[i];
        }
        least_add(&tally->best, problem, excess);
    }
}

PairGrid *pair_grid_new(const Standings *standings, const GArray *rows, int across, int down)
{
    PairGrid *grid = g_new(PairGrid, 1);
    *grid = (PairGrid){
        standings->ranking, {across, down}, .worst = 1, .averaged = standings->spans->len > 1};
    g_autofree int *columns = place_values(grid, rows, GRID_ACROSS);
    g_autofree int *lines = place_values(grid, rows, GRID_DOWN);
    int *const places[] = {columns, lines};
    guint size = grid->values[GRID_ACROSS]->len * grid->values[GRID_DOWN]->len;
    grid->cells = g_new(GridCell, size);
    for (guint i = 0; i < size; i++)
        grid->cells[i] = (GridCell){NAN, NO_ROW};
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        if (!status_is_failure(table_row(grid->ranking->table, row)->status))
            continue;
        int at = find_cell(grid, places, row);
        if (at != NO_PLACE)
            grid->cells[at].row = row;
    }
    g_autofree CellTally *tallies = g_new0(CellTally, size);
    for (guint problem = 0; problem < standings->spans->len; problem++)
        add_problem(grid, places, standings, problem, tallies);
    for (guint i = 0; i < size; i++) {
        grid->cells[i].slowdown = least_slowdown(&tallies[i].best);
        grid->worst = fmax(grid->worst, grid->cells[i].slowdown);
    }
    return grid;
}

void pair_grid_free(PairGrid *grid)
{
    g_array_unref(grid->values[GRID_ACROSS]);
    g_array_unref(grid->values[GRID_DOWN]);
    g_free(grid->cells);
    g_free(grid);
}
