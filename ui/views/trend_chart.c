#include "ui/views/trend_chart.h"

#include "report/cells.h"
#include "report/trend.h"

enum { AXIS_WIDTH = 10, LABEL_ROWS = 2, LEAST_ROWS = 2, ROWS_A_TICK = 4, LABEL_WIDTH = 10 };

typedef struct {
    double low, high;
} Range;

/* It spans at least a tenth of the values' size, so that noise does not look like a step. */
static Range find_range(const TrendSeries *series, guint first, guint end)
{
    Range range = {INFINITY, 0};
    for (guint i = first; i < end; i++) {
        const TrendEntry *entry = trend_entry(series, i);
        range.low = fmin(range.low, fmin(entry->value, entry->level));
        range.high = fmax(range.high, fmax(entry->value, entry->level));
    }
    double margin = fmax(range.high / 10 - (range.high - range.low), 0) / 2;
    return (Range){range.low - margin, range.high + margin};
}

static double share_of(Range range, double value)
{
    return (value - range.low) / (range.high - range.low);
}

void trend_chart_append_small(GString *out, const TrendSeries *series, int width)
{
    guint end = series->entries->len, first = end - MIN(end, (guint)MAX(width, 0));
    Range range = find_range(series, first, end);
    for (guint i = first; i < end; i++)
        format_level(out, (1 + 6 * share_of(range, trend_entry(series, i)->value)) / 8);
}

Style trend_chart_style(const TrendEntry *entry)
{
    if (!trend_is_change(entry))
        return STYLE_PLAIN;
    if (!*entry->changed)
        return STYLE_DIM;
    return entry->ratio > 1 ? STYLE_BAD : STYLE_GOOD;
}

typedef struct {
    Rect plot;
    const TrendSeries *series;
    guint first, count; /* the entries in view */
    Range range;
} Layout;

static Rect columns_of(const Layout *layout, guint index)
{
    int width = layout->plot.width, at = (int)(index - layout->first), count = (int)layout->count;
    int start = at * width / count, end = (at + 1) * width / count;
    return (Rect){layout->plot.x + start, layout->plot.y, end - start, layout->plot.height};
}

static int x_of(const Layout *layout, guint index)
{
    Rect columns = columns_of(layout, index);
    return columns.x + columns.width / 2;
}

static int y_of(const Layout *layout, double value)
{
    int rows = layout->plot.height - 1;
    return layout->plot.y + rows - (int)lround(share_of(layout->range, value) * rows);
}

static void draw_axis(const Layout *layout, const Trend *trend, Rect axis)
{
    draw_fill(rect_take_right(&axis, 1), STYLE_DIM, "│");
    int rows = axis.height - 1, ticks = MAX(rows / ROWS_A_TICK, 1);
    for (int tick = 0; tick <= ticks; tick++) {
        int row = tick * rows / ticks;
        g_autofree char *text = trend_format_value(
            trend, layout->range.low + (layout->range.high - layout->range.low) * row / rows);
        draw_right(&(Rect){axis.x, axis.y + rows - row, axis.width - 1, 1}, STYLE_DIM, text);
    }
}

static void draw_entry(const Layout *layout, guint index, bool is_chosen)
{
    const TrendEntry *entry = trend_entry(layout->series, index);
    Rect columns = columns_of(layout, index);
    draw_fill((Rect){columns.x, y_of(layout, entry->level), columns.width, 1}, STYLE_DIM, "─");
    if (trend_is_change(entry))
        draw_fill((Rect){columns.x, columns.y, 1, columns.height}, trend_chart_style(entry), "│");
    draw_fill((Rect){x_of(layout, index), y_of(layout, entry->value), 1, 1},
              is_chosen ? STYLE_CURSOR : trend_chart_style(entry), "●");
}

static Rect label_area(const Layout *layout, Rect labels, guint index)
{
    int x = MIN(x_of(layout, index) - LABEL_WIDTH / 2, labels.x + labels.width - LABEL_WIDTH);
    return (Rect){MAX(x, labels.x), labels.y, MIN(LABEL_WIDTH, labels.width), labels.height};
}

static void draw_label(const TrendEntry *entry, Rect area, Style style)
{
    g_autofree char *label = trend_label(entry);
    g_autofree char *day = trend_format_day(trend_date(entry->run));
    Rect line = rect_take_top(&area, 1);
    rect_take_left(&line, (line.width - draw_width(label) + 1) / 2);
    draw_text(&line, style, label);
    draw_text(&area, style, day);
}

/* The cursor always has its label, and the others get the room that is left. */
static void draw_labels(const Layout *layout, Rect labels, guint cursor)
{
    enum { SPACING = LABEL_WIDTH + 2 };
    Rect chosen = label_area(layout, labels, cursor);
    draw_label(trend_entry(layout->series, cursor), chosen, STYLE_KEY);
    int free_from = labels.x;
    for (guint i = layout->first; i < layout->first + layout->count; i++) {
        Rect area = label_area(layout, labels, i);
        if (area.x < free_from || abs(area.x - chosen.x) < SPACING)
            continue;
        draw_label(trend_entry(layout->series, i), area, STYLE_DIM);
        free_from = area.x + SPACING;
    }
}

void trend_chart_draw(Rect area, const Trend *trend, const TrendSeries *series, guint cursor,
                      SelectFunc *choose)
{
    if (area.height < LABEL_ROWS + 1 + LEAST_ROWS || area.width <= 2 * AXIS_WIDTH)
        return;
    Rect labels = rect_take_bottom(&area, LABEL_ROWS);
    Rect base = rect_take_bottom(&area, 1);
    Rect axis = rect_take_left(&area, AXIS_WIDTH);
    guint total = series->entries->len, count = MIN(total, (guint)area.width);
    Layout layout = {area, series, MIN(cursor - MIN(cursor, count / 2), total - count),
                     .count = count};
    layout.range = find_range(series, layout.first, layout.first + count);
    draw_axis(&layout, trend, axis);
    rect_take_left(&base, AXIS_WIDTH);
    draw_fill(base, STYLE_DIM, "─");
    draw_fill((Rect){x_of(&layout, cursor), base.y, 1, 1}, STYLE_KEY, "▲");
    for (guint i = layout.first; i < layout.first + count; i++) {
        draw_entry(&layout, i, i == cursor);
        mouse_add_target(
            (MouseTarget){.area = columns_of(&layout, i), .select_cell = choose, .column = i});
    }
    draw_labels(&layout, labels, cursor);
}
