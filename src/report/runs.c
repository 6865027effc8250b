#include "report/runs.h"

#include "base/json.h"
#include "base/number.h"
#include "report/cells.h"

int64_t run_point_count(const Run *run)
{
    return run->state == RUN_DONE ? run->results : MAX(run->results, run->progress.total);
}

char *run_timestamp(double seconds)
{
    g_autoptr(GDateTime) time = seconds > 0 ? g_date_time_new_from_unix_utc((gint64)seconds) : NULL;
    return time ? g_date_time_format_iso8601(time) : NULL;
}

static const Run *run_of(const CellRef *at)
{
    return at->source;
}

/* Interns the text, as a filter needs. */
static Value text_or_missing(const char *text)
{
    return text ? value_text(text) : value_missing();
}

static Value get_id(const CellRef *at)
{
    return value_int(run_of(at)->id);
}

static Value get_name(const CellRef *at)
{
    return text_or_missing(run_of(at)->name);
}

static Value get_state(const CellRef *at)
{
    return text_or_missing(run_state_name(run_of(at)->state));
}

static Value get_tag(const CellRef *at)
{
    return text_or_missing(run_of(at)->tags[at->row]);
}

static Value get_points(const CellRef *at)
{
    return value_int(run_point_count(run_of(at)));
}

static Value get_ok(const CellRef *at)
{
    return value_int(run_of(at)->ok);
}

static Value get_failed(const CellRef *at)
{
    return value_int(run_of(at)->failed);
}

static Value get_fact(const CellRef *at)
{
    return text_or_missing(run_fact(run_of(at), at->column->name));
}

static double get_started(const CellRef *at)
{
    return run_of(at)->started;
}

static double get_elapsed(const CellRef *at)
{
    return run_of(at)->progress.elapsed;
}

static Emphasis state_emphasis(RunState state)
{
    if (state == RUN_DONE)
        return EMPHASIS_PLAIN;
    return run_state_is_live(state) ? EMPHASIS_GOOD : EMPHASIS_BAD;
}

static void format_state(const CellRef *at, CellText *cell)
{
    g_string_append(cell->text, run_state_name(run_of(at)->state));
    cell->emphasis = state_emphasis(run_of(at)->state);
}

static void write_tags(const CellRef *at, GString *out, bool json)
{
    g_autofree char *joined = g_strjoinv(" ", run_of(at)->tags);
    if (json)
        json_append_texts(out, (const char *const *)run_of(at)->tags);
    else
        g_string_append(out, joined);
}

static void format_tags(const CellRef *at, CellText *cell)
{
    write_tags(at, cell->text, false);
    cell->emphasis = EMPHASIS_GOOD;
}

static void format_result_count(const CellRef *at, CellText *cell)
{
    int64_t count = column_value(at).i;
    if (cell->in_tui)
        format_count(cell->text, (double)count, NULL);
    else
        number_append_int(cell->text, count);
}

static void format_failed(const CellRef *at, CellText *cell)
{
    format_result_count(at, cell);
    cell->emphasis = run_of(at)->failed ? EMPHASIS_BAD : EMPHASIS_FAINT;
}

static void format_started(const CellRef *at, CellText *cell)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)get_started(at));
    g_autofree char *text = time ? g_date_time_format(time, "%F %R") : NULL;
    if (text)
        g_string_append(cell->text, text);
    else if (cell->in_tui)
        g_string_append(cell->text, NO_VALUE);
}

static void write_started(const CellRef *at, GString *out, bool json)
{
    g_autofree char *text = run_timestamp(get_started(at));
    if (json)
        json_append_text(out, text);
    else if (text)
        g_string_append(out, text);
}

static void format_elapsed(const CellRef *at, CellText *cell)
{
    format_clock(cell->text, get_elapsed(at));
}

/* The places are those in a command's table, kbench-tui, CSV, JSON and the filter. A run's device
 * is not offered to filters, where `device` means that of a result. */
static const Column all_columns[] = {
    {"id", .tui_title = "run", .places = {10, 10, 10, 10, 10}, .value = get_id,
     .highest_first = true},
    {"name", .places = {20, 20, 20, 20, 20}, .value = get_name, .left = true},
    {"state", .places = {30, 30, 30, 30, 30}, .value = get_state, .format = format_state,
     .left = true, .fit = FIT_SCROLLS},
    {"tag", .places = {0, 0, 0, 0, 40}, .value = get_tag},
    {"tags", .places = {40, 40, 40, 40, 50}, .value = get_tag, .format = format_tags,
     .write = write_tags, .optional = true, .left = true, .fit = FIT_SCROLLS},
    {"started", .places = {50, 70, 50, 50, 0}, .number = get_started, .format = format_started,
     .write = write_started, .left = true, .fit = FIT_SCROLLS},
    {"took", .places = {0, 80, 0, 0, 0}, .number = get_elapsed, .format = format_elapsed,
     .highest_first = true, .fit = FIT_SCROLLS},
    {"points", .places = {60, 0, 60, 60, 60}, .value = get_points},
    {"ok", .places = {70, 50, 70, 70, 70}, .value = get_ok, .format = format_result_count,
     .highest_first = true, .fit = FIT_SCROLLS},
    {"failed", .places = {80, 60, 80, 80, 80}, .value = get_failed, .format = format_failed,
     .highest_first = true, .fit = FIT_SCROLLS},
    {FACT_HOST, .places = {90, 110, 90, 90, 90}, .value = get_fact, .optional = true, .left = true,
     .fit = FIT_SCROLLS},
    {FACT_DEVICE, .places = {100, 100, 100, 100, 0}, .value = get_fact, .optional = true,
     .left = true, .fit = FIT_SCROLLS},
    {FACT_COMMIT, .places = {110, 90, 110, 110, 100}, .value = get_fact, .optional = true,
     .left = true, .fit = FIT_SCROLLS},
};

GArray *runs_columns(ColumnUse use)
{
    return columns_for_use(all_columns, G_N_ELEMENTS(all_columns), use);
}

int runs_compare(const Column *column, const Run *a, const Run *b)
{
    Value of_a = column_value(&(CellRef){column, a, 0});
    Value of_b = column_value(&(CellRef){column, b, 0});
    if (value_is_number(of_a) && value_is_number(of_b))
        return value_compare(of_a, of_b);
    return g_strcmp0(of_a.type == VALUE_TEXT ? of_a.text : NULL,
                     of_b.type == VALUE_TEXT ? of_b.text : NULL);
}

void runs_print(FILE *out, Format format, const GPtrArray *runs)
{
    if (!runs->len && format_is_for_people(format))
        return;
    g_autoptr(GArray) columns = runs_columns(format_column_use(format));
    g_autoptr(TableWriter) writer = table_writer_new(out, format);
    table_writer_add_columns(writer, columns);
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        table_writer_put_cells(writer, columns, run, 0);
        table_writer_style_row(writer, state_emphasis(run->state));
        table_writer_end_row(writer);
    }
    table_writer_finish(writer);
}
