#include "ui/roster.h"

#include "ui/format.h"

enum {
    COLUMN_MARK,
    COLUMN_ID,
    COLUMN_NAME,
    COLUMN_STATE,
    COLUMN_OK,
    COLUMN_FAILED,
    COLUMN_STARTED,
    COLUMN_TAGS,
    COLUMN_TOOK,
    COLUMN_FACT
};

const Column roster_newest_first = {"run", .kind = COLUMN_ID, .sorted = -1};

/* A column that no run has anything in is left out. */
static bool is_filled(const GPtrArray *runs, const Column *column)
{
    if (column->kind != COLUMN_TAGS && column->kind != COLUMN_FACT)
        return true;
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (column->kind == COLUMN_TAGS ? *run->tags : run_fact(run, column->title))
            return true;
    }
    return false;
}

void roster_add_columns(Grid *grid, const GPtrArray *runs, const Column *order)
{
    static const Column columns[] = {
        {"", FIT_PINNED, .kind = COLUMN_MARK},
        {"run", FIT_PINNED, .kind = COLUMN_ID},
        {"name", FIT_PINNED, .kind = COLUMN_NAME, .left = true},
        {"state", FIT_SCROLLS, .kind = COLUMN_STATE, .left = true},
        {"tags", FIT_SCROLLS, .kind = COLUMN_TAGS, .left = true},
        {"ok", FIT_SCROLLS, .kind = COLUMN_OK},
        {"failed", FIT_SCROLLS, .kind = COLUMN_FAILED},
        {"started", FIT_SCROLLS, .kind = COLUMN_STARTED, .left = true},
        {"took", FIT_SCROLLS, .kind = COLUMN_TOOK},
        {FACT_COMMIT, FIT_SCROLLS, .kind = COLUMN_FACT, .left = true},
        {FACT_DEVICE, FIT_SCROLLS, .kind = COLUMN_FACT, .left = true},
        {FACT_HOST, FIT_SCROLLS, .kind = COLUMN_FACT, .left = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        Column column = columns[i];
        column.sorted = g_str_equal(column.title, order->title) ? order->sorted : 0;
        if (column.sorted || is_filled(runs, &column))
            grid_add(grid, column);
    }
}

static int compare_numbers(double a, double b)
{
    return (a > b) - (a < b);
}

int roster_compare(const Run *a, const Run *b, const Column *column)
{
    switch (column->kind) {
    case COLUMN_NAME:
        return g_strcmp0(a->name, b->name);
    case COLUMN_STATE:
        return g_strcmp0(run_state_name(a->state), run_state_name(b->state));
    case COLUMN_TAGS:
        return g_strcmp0(*a->tags, *b->tags);
    case COLUMN_OK:
        return compare_numbers((double)a->ok, (double)b->ok);
    case COLUMN_FAILED:
        return compare_numbers((double)a->failed, (double)b->failed);
    case COLUMN_STARTED:
        return compare_numbers(a->started, b->started);
    case COLUMN_TOOK:
        return compare_numbers(a->progress.elapsed, b->progress.elapsed);
    case COLUMN_FACT:
        return g_strcmp0(run_fact(a, column->title), run_fact(b, column->title));
    default:
        return compare_numbers((double)a->id, (double)b->id);
    }
}

static void fill_state(const Run *run, Cell *cell)
{
    g_string_assign(cell->text, run_state_name(run->state));
    if (run->state != RUN_DONE)
        cell->style = run_state_is_live(run->state) ? STYLE_GOOD : STYLE_BAD;
}

static void fill_tags(const Run *run, Cell *cell)
{
    g_autofree char *tags = g_strjoinv(" ", run->tags);
    g_string_assign(cell->text, tags);
    cell->style = STYLE_GOOD;
}

static void fill_started(const Run *run, Cell *cell)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)run->started);
    g_autofree char *text = time ? g_date_time_format(time, "%Y-%m-%d %H:%M") : NULL;
    g_string_assign(cell->text, text ? text : NO_VALUE);
}

void roster_fill(const Run *run, bool marked, const Column *column, Cell *cell)
{
    switch (column->kind) {
    case COLUMN_MARK:
        g_string_assign(cell->text, marked ? "●" : "");
        cell->style = STYLE_BAD;
        break;
    case COLUMN_ID:
        g_string_printf(cell->text, "%" G_GINT64_FORMAT, run->id);
        break;
    case COLUMN_NAME:
        g_string_assign(cell->text, run->name);
        break;
    case COLUMN_STATE:
        fill_state(run, cell);
        break;
    case COLUMN_TAGS:
        fill_tags(run, cell);
        break;
    case COLUMN_OK:
        format_count(cell->text, (double)run->ok, NULL);
        break;
    case COLUMN_FAILED:
        format_count(cell->text, (double)run->failed, NULL);
        cell->style = run->failed ? STYLE_BAD : STYLE_DIM;
        break;
    case COLUMN_STARTED:
        fill_started(run, cell);
        break;
    case COLUMN_TOOK:
        format_clock(cell->text, run->progress.elapsed);
        break;
    default:
        g_string_assign(cell->text,
                        run_fact(run, column->title) ? run_fact(run, column->title) : NO_VALUE);
    }
}
