#include "plot/draw.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#include "base/units.h"
#include "plot/svg.h"

enum { SCALE_MAX_TICKS = 16 };

typedef struct {
    bool log;
    int count; /* at least 2 */
    double ticks[SCALE_MAX_TICKS];
} Scale;

static const double ratio_for_log = 30;
/* Ticks beyond these could overflow or vanish. */
static const double largest_tick = 1e250, smallest_tick = 1e-250;

static Scale logarithmic(double low, double high)
{
    double first = floor(log10(low)), decades = ceil(log10(high)) - first;
    double step = ceil(decades / 8);
    Scale scale = {.log = true, .count = (int)ceil(decades / step) + 1};
    for (int i = 0; i < scale.count; i++)
        scale.ticks[i] = pow(10, MIN(first + i * step, 308));
    return scale;
}

/* Makes an axis with round ticks. It includes zero unless it is logarithmic, which takes
 * `may_log` and a wide, positive range. */
static Scale scale_new(double low, double high, bool may_log)
{
    low = CLAMP(low, -largest_tick, largest_tick);
    high = CLAMP(high, -largest_tick, largest_tick);
    if (may_log && low > smallest_tick && high > ratio_for_log * low)
        return logarithmic(low, high);
    low = MIN(low, 0);
    high = MAX(high, 0);
    if (high - low < smallest_tick)
        high = 1;
    double rough = (high - low) / 7, power = pow(10, floor(log10(rough))), digit = rough / power;
    double step = power * (digit > 5 ? 10 : digit > 2 ? 5 : digit > 1 ? 2 : 1);
    double first = floor(low / step);
    Scale scale = {.count = (int)(ceil(high / step) - first) + 1};
    for (int i = 0; i < scale.count; i++)
        scale.ticks[i] = (first + i) * step;
    return scale;
}

/* Returns where a number lies on the axis, from 0 at the first tick to 1 at the last, and never
 * beyond them. */
static double scale_share(const Scale *scale, double number)
{
    double low = scale->ticks[0], high = scale->ticks[scale->count - 1];
    number = CLAMP(number, low, high);
    return scale->log ? (log(number) - log(low)) / (log(high) - log(low))
                      : (number - low) / (high - low);
}

enum { LEFT = 20, LINE = 20, PLOT_WIDTH = 640, PLOT_HEIGHT = 300, BAR = 14, CELL_HEIGHT = 24 };
enum { INK = 0x222222, GRID = 0xdddddd };

/* These are Okabe and Ito's colours, which stay distinct under every common colour blindness. */
static const unsigned colours[CHART_MAX_SERIES] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                                   0x56b4e9, 0xd55e00, 0x777777, 0xf0e442};

/* One panel as it is drawn. */
typedef struct {
    Svg *svg;
    const Chart *chart;
    const Panel *panel;
    double left, top; /* of the area that holds the marks */
    double low, high; /* of the values */
    bool relative;    /* each group of bars is drawn as ratios to its first */
    Scale scale;
} Frame;

static char *format_value(const Chart *chart, double value)
{
    return chart->objective.metric ? units_format_number(value) : units_format_time(value);
}

static char *format_mark(const Chart *chart, const Mark *mark)
{
    if (mark && isfinite(mark->value))
        return format_value(chart, mark->value);
    if (!mark)
        return g_strdup("not measured");
    return g_strdup(mark->status == STATUS_OK ? "no value" : status_name(mark->status));
}

static char *make_tip(const Frame *frame, size_t series, size_t column)
{
    g_autofree char *name = value_to_string(chart_key(frame->panel->series, series));
    g_autofree char *place = value_to_string(chart_key(frame->panel->columns, column));
    g_autofree char *value = format_mark(frame->chart, panel_mark(frame->panel, series, column));
    return g_strdup_printf("%s, %s: %s", name, place, value);
}

static void draw_key(Svg *svg, double x, double y, TextStyle style, Value key)
{
    g_autofree char *text = value_to_string(key);
    svg_text(svg, x, y, style, text);
}

static double widest_key(const GArray *keys)
{
    double widest = 0;
    for (guint i = 0; i < keys->len; i++) {
        g_autofree char *text = value_to_string(chart_key(keys, i));
        widest = fmax(widest, svg_text_width(text));
    }
    return widest;
}

/* Returns what a column's values are divided by. */
static double unit_of(const Frame *frame, size_t column)
{
    for (guint series = 0; frame->relative && series < frame->panel->series->len; series++) {
        const Mark *mark = panel_mark(frame->panel, series, column);
        if (mark && mark->value > 0)
            return mark->value;
    }
    return 1;
}

static void find_range(Frame *frame)
{
    double low = NAN, high = NAN, reach = NAN;
    for (guint column = 0; column < frame->panel->columns->len; column++) {
        double unit = unit_of(frame, column);
        for (guint series = 0; series < frame->panel->series->len; series++) {
            const Mark *mark = panel_mark(frame->panel, series, column);
            if (!mark)
                continue;
            low = fmin(low, mark->value / unit);
            high = fmax(high, mark->value / unit);
            reach = fmax(reach, mark->high / unit);
        }
    }
    frame->low = isnan(low) ? 0 : low;
    frame->high = isnan(high) ? 0 : high;
    /* One very wide interval may run off the axis, rather than flatten everything else. */
    reach = fmax(frame->high, fmin(reach, isnan(reach) ? frame->high : 1.5 * frame->high));
    frame->scale = scale_new(frame->low, reach, frame->chart->kind != CHART_BARS);
}

static char *axis_name(const Frame *frame)
{
    const char *how = frame->relative ? ", as a ratio to the first bar of each group" : "";
    return g_strconcat(objective_name(frame->chart->objective),
                       frame->scale.log ? " (log scale)" : how, NULL);
}

static char *format_tick(const Frame *frame, int tick)
{
    double value = frame->scale.ticks[tick];
    if (frame->relative) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        return g_strconcat(g_ascii_formatd(digits, sizeof digits, "%g", value), "x", NULL);
    }
    return value == 0 ? g_strdup("0") : format_value(frame->chart, value);
}

static void draw_legend(Frame *frame)
{
    double x = LEFT;
    for (guint i = 0; i < frame->panel->series->len; i++) {
        g_autofree char *name = value_to_string(chart_key(frame->panel->series, i));
        double width = svg_text_width(name) + 44;
        if (i && x + width > PLOT_WIDTH + 100) {
            x = LEFT;
            frame->top += LINE;
        }
        bool bars = frame->chart->kind == CHART_BARS;
        svg_line(frame->svg, x, frame->top, x + 20, frame->top, colours[i], bars ? 10 : 2);
        if (!bars)
            svg_marker(frame->svg, x + 10, frame->top, i, colours[i], NULL);
        svg_text(frame->svg, x + 26, frame->top, TEXT_START, name);
        x += width;
    }
    frame->top += LINE;
}

static double bar_x(const Frame *frame, double value)
{
    return frame->left + PLOT_WIDTH * scale_share(&frame->scale, value);
}

static void draw_bar(const Frame *frame, size_t series, size_t column, double y)
{
    const Mark *mark = panel_mark(frame->panel, series, column);
    double zero = bar_x(frame, 0), end = zero, unit = unit_of(frame, column);
    if (mark && isfinite(mark->value)) {
        g_autofree char *tip = make_tip(frame, series, column);
        double x = bar_x(frame, mark->value / unit);
        svg_rect(frame->svg, MIN(x, zero), y - 6, fmax(fabs(x - zero), 1), 12, colours[series],
                 tip);
        end = MAX(x, zero);
    }
    if (mark && !isnan(mark->low)) {
        double start = bar_x(frame, mark->low / unit);
        end = bar_x(frame, mark->high / unit);
        svg_line(frame->svg, start, y, end, y, INK, 1);
        svg_line(frame->svg, start, y - 3, start, y + 3, INK, 1);
        svg_line(frame->svg, end, y - 3, end, y + 3, INK, 1);
    }
    g_autofree char *text = format_mark(frame->chart, mark);
    svg_text(frame->svg, end + 5, y, TEXT_START, text);
}

/* The bars are horizontal, so that any number of long labels can be read. */
static void draw_bars(Frame *frame)
{
    const Panel *panel = frame->panel;
    /* On one scale, the runs could be compared only at the largest problems. */
    frame->relative = frame->chart->groups_are_problems && panel->series->len > 1 &&
                      frame->low > 0 && frame->high > 30 * frame->low;
    if (frame->relative)
        find_range(frame);
    draw_legend(frame);
    frame->left = LEFT + widest_key(panel->columns) + 8;
    frame->top += LINE / 2.0;
    double group = BAR * panel->series->len + 6, bottom = frame->top + group * panel->columns->len;
    for (int i = 0; i < frame->scale.count; i++) {
        g_autofree char *tick = format_tick(frame, i);
        double x = bar_x(frame, frame->scale.ticks[i]);
        svg_line(frame->svg, x, frame->top, x, bottom, GRID, 1);
        svg_text(frame->svg, x, frame->top - 10, TEXT_MIDDLE, tick);
        if (bottom - frame->top > PLOT_HEIGHT)
            svg_text(frame->svg, x, bottom + 10, TEXT_MIDDLE, tick);
    }
    for (guint column = 0; column < panel->columns->len; column++) {
        double y = frame->top + group * column;
        draw_key(frame->svg, frame->left - 8, y + group / 2, TEXT_END,
                 chart_key(panel->columns, column));
        for (guint series = 0; series < panel->series->len; series++)
            draw_bar(frame, series, column, y + 3 + BAR * (series + 0.5));
    }
    g_autofree char *name = axis_name(frame);
    svg_text(frame->svg, frame->left + PLOT_WIDTH / 2.0, frame->svg->height, TEXT_MIDDLE, name);
}

static bool all_numbers(const GArray *keys)
{
    for (guint i = 0; i < keys->len; i++) {
        Value key = chart_key(keys, i);
        if (!value_is_number(key) || !isfinite(value_as_double(key)))
            return false;
    }
    return keys->len > 1;
}

/* Numbers are placed on a linear scale, or on a logarithmic one if that puts their median nearer
 * the middle. Other values are evenly spaced. */
static double *place_columns(const Frame *frame, bool *by_log)
{
    const GArray *keys = frame->panel->columns;
    double *xs = g_new0(double, keys->len + 1);
    bool numbers = all_numbers(keys);
    for (guint i = 0; i < keys->len; i++)
        xs[i] = numbers ? value_as_double(chart_key(keys, i)) : i;
    double first = xs[0], last = xs[keys->len ? keys->len - 1 : 0];
    *by_log = keys->len > 2 && first > 0 && last >= 8 * first &&
              xs[keys->len / 2] < (sqrt(first * last) + (first + last) / 2) / 2;
    for (guint i = 0; i < keys->len; i++) {
        double share = last == first ? 0.5
                       : *by_log     ? log(xs[i] / first) / log(last / first)
                                     : (xs[i] - first) / (last - first);
        xs[i] = frame->left + LINE + (PLOT_WIDTH - 2 * LINE) * share;
    }
    return xs;
}

static double line_y(const Frame *frame, double value)
{
    return frame->top + PLOT_HEIGHT * (1 - scale_share(&frame->scale, value));
}

static void draw_line_axes(const Frame *frame, const double *xs, bool by_log)
{
    double bottom = frame->top + PLOT_HEIGHT, room = widest_key(frame->panel->columns) + 12;
    for (int i = 0; i < frame->scale.count; i++) {
        g_autofree char *tick = format_tick(frame, i);
        double y = line_y(frame, frame->scale.ticks[i]);
        svg_line(frame->svg, frame->left, y, frame->left + PLOT_WIDTH, y, i ? GRID : INK, 1);
        svg_text(frame->svg, frame->left - 6, y, TEXT_END, tick);
    }
    double free_from = 0;
    for (guint i = 0; i < frame->panel->columns->len; i++) {
        if (xs[i] < free_from)
            continue;
        svg_line(frame->svg, xs[i], bottom, xs[i], bottom + 4, INK, 1);
        draw_key(frame->svg, xs[i], bottom + 14, TEXT_MIDDLE, chart_key(frame->panel->columns, i));
        free_from = xs[i] + room;
    }
    g_autofree char *across = g_strconcat(frame->chart->x, by_log ? " (log scale)" : "", NULL);
    g_autofree char *up = axis_name(frame);
    svg_text(frame->svg, frame->left + PLOT_WIDTH / 2.0, bottom + 34, TEXT_MIDDLE, across);
    svg_text(frame->svg, LEFT, frame->top + PLOT_HEIGHT / 2.0, TEXT_UPWARD, up);
}

/* A failure breaks the line. The best so far holds until it is beaten, so progress goes in steps.
 */
static void draw_series(const Frame *frame, size_t series, const double *xs)
{
    unsigned colour = colours[series];
    double last_x = NAN, last_y = NAN;
    for (guint column = 0; column < frame->panel->columns->len; column++) {
        const Mark *mark = panel_mark(frame->panel, series, column);
        if (!mark || isnan(mark->value)) {
            last_x = mark ? NAN : last_x;
            continue;
        }
        double x = xs[column], y = line_y(frame, mark->value);
        if (!isnan(last_x) && frame->chart->kind == CHART_PROGRESS) {
            svg_line(frame->svg, last_x, last_y, x, last_y, colour, 2);
            last_x = x;
        }
        if (!isnan(last_x))
            svg_line(frame->svg, last_x, last_y, x, y, colour, 2);
        if (!isnan(mark->low))
            svg_line(frame->svg, x, line_y(frame, mark->low), x, line_y(frame, mark->high), colour,
                     1);
        g_autofree char *tip = make_tip(frame, series, column);
        svg_marker(frame->svg, x, y, series, colour, tip);
        last_x = x;
        last_y = y;
    }
}

static void draw_lines(Frame *frame)
{
    draw_legend(frame);
    frame->left = LEFT + 80;
    bool by_log;
    g_autofree double *xs = place_columns(frame, &by_log);
    draw_line_axes(frame, xs, by_log);
    for (guint series = 0; series < frame->panel->series->len; series++)
        draw_series(frame, series, xs);
}

/* The colours run from pale yellow for the best to dark blue for the worst, so lightness alone
 * shows the order. */
static unsigned heat_colour(double heat)
{
    static const double stops[3][3] = {{255, 240, 130}, {70, 165, 165}, {20, 35, 100}};
    int stop = heat > 0.5;
    double share = 2 * heat - stop;
    unsigned colour = 0;
    for (int i = 0; i < 3; i++)
        colour =
            colour << 8 | (unsigned)(stops[stop][i] * (1 - share) + stops[stop + 1][i] * share);
    return colour;
}

/* Returns 0 for the best value and 1 for the worst. It goes by ratio where that has a meaning,
 * so that one slow cell does not make the rest look alike. */
static double heat_of(const Frame *frame, double value)
{
    double share = frame->low > 0 ? log(value / frame->low) / log(frame->high / frame->low)
                                  : (value - frame->low) / (frame->high - frame->low);
    if (!isfinite(share))
        return 0;
    return frame->chart->objective.maximise ? 1 - share : share;
}

static void draw_cell(const Frame *frame, size_t series, size_t column, double width, bool labelled)
{
    const Mark *mark = panel_mark(frame->panel, series, column);
    if (!mark)
        return;
    bool failed = isnan(mark->value);
    double heat = failed ? 0 : heat_of(frame, mark->value);
    double x = frame->left + width * (double)column, y = frame->top + CELL_HEIGHT * (double)series;
    g_autofree char *tip = make_tip(frame, series, column);
    g_autofree char *text = format_mark(frame->chart, mark);
    svg_rect(frame->svg, x, y, width - 1, CELL_HEIGHT - 1, failed ? GRID : heat_colour(heat), tip);
    if (labelled || failed)
        svg_text(frame->svg, x + width / 2, y + CELL_HEIGHT / 2.0,
                 heat > 0.6 ? TEXT_WHITE : TEXT_MIDDLE, labelled ? text : "×");
}

static void draw_heat_legend(Frame *frame)
{
    enum { STEPS = 20, STEP = 8 };
    const Chart *chart = frame->chart;
    g_autofree char *best =
        format_value(chart, chart->objective.maximise ? frame->high : frame->low);
    g_autofree char *worst =
        format_value(chart, chart->objective.maximise ? frame->low : frame->high);
    double x = LEFT + svg_text_width(best) + 6;
    svg_text(frame->svg, LEFT, frame->top, TEXT_START, best);
    for (int i = 0; i <= STEPS; i++)
        svg_rect(frame->svg, x + STEP * i, frame->top - 6, STEP + 1, 12,
                 heat_colour((double)i / STEPS), NULL);
    g_autofree char *rest = g_strconcat(worst, "; grey has no value, white was not measured", NULL);
    svg_text(frame->svg, x + STEP * (STEPS + 2), frame->top, TEXT_START, rest);
    frame->top += LINE;
}

static void draw_heat(Frame *frame)
{
    const Panel *panel = frame->panel;
    draw_heat_legend(frame);
    frame->left = LEFT + LINE + widest_key(panel->series) + 8;
    bool labelled = panel->columns->len <= 20;
    double room = widest_key(panel->columns) + 8, width = fmax(room, labelled ? 76 : CELL_HEIGHT);
    /* If there are many numbers, only some need a label. */
    if (!labelled && all_numbers(panel->columns))
        width = fmax(floor(2.0 * PLOT_WIDTH / panel->columns->len), 8);
    double height = CELL_HEIGHT * (double)panel->series->len, bottom = frame->top + height;
    for (guint series = 0; series < panel->series->len; series++) {
        draw_key(frame->svg, frame->left - 6, frame->top + CELL_HEIGHT * (series + 0.5), TEXT_END,
                 chart_key(panel->series, series));
        for (guint column = 0; column < panel->columns->len; column++)
            draw_cell(frame, series, column, width, labelled);
    }
    for (guint column = 0; column < panel->columns->len; column += (guint)ceil(room / width))
        draw_key(frame->svg, frame->left + width * (column + 0.5), bottom + 10, TEXT_MIDDLE,
                 chart_key(panel->columns, column));
    svg_text(frame->svg, frame->left + width * panel->columns->len / 2, bottom + 30, TEXT_MIDDLE,
             frame->chart->x);
    svg_text(frame->svg, LEFT, frame->top + height / 2, TEXT_UPWARD, frame->chart->y);
}

static void draw_panel(Svg *svg, const Chart *chart, const Panel *panel)
{
    Frame frame = {.svg = svg, .chart = chart, .panel = panel, .top = svg->height + 10};
    if (*panel->title) {
        svg_text(svg, LEFT, frame.top, TEXT_HEADING, panel->title);
        frame.top += LINE;
    }
    find_range(&frame);
    if (chart->kind == CHART_BARS)
        draw_bars(&frame);
    else if (chart->kind == CHART_HEAT)
        draw_heat(&frame);
    else
        draw_lines(&frame);
}

char *draw_chart(const Chart *chart)
{
    Svg svg = {.body = g_string_new(NULL)};
    svg_text(&svg, LEFT, LINE, TEXT_HEADING, chart->title);
    bool whiskers = chart->has_intervals && chart->kind != CHART_HEAT;
    g_autofree char *reading = g_strconcat(
        chart->objective.maximise ? "more" : "less", " is better",
        whiskers ? "; error bars are 95% intervals, from each result's samples" : "", NULL);
    svg_text(&svg, LEFT, svg.height, TEXT_START, reading);
    for (guint i = 0; i < chart->notes->len; i++)
        svg_text(&svg, LEFT, svg.height, TEXT_START, chart->notes->pdata[i]);
    for (guint i = 0; i < chart->panels->len; i++)
        draw_panel(&svg, chart, chart->panels->pdata[i]);
    return svg_finish(&svg, chart->title);
}
