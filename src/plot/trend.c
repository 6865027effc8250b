#include "plot/trend.h"

#include "plot/svg.h"
#include "report/trend.h"

enum { LEFT = 20, AXIS = 100, LINE = 20, WIDTH = 680, HEIGHT = 150, MOST_PANELS = 64 };
enum { INK = 0x222222, GRID = 0xdddddd, LEVEL = 0x999999, MARK = 0x0072b2 };
enum { WORSE = 0xd55e00, BETTER = 0x009e73 };

typedef struct {
    Svg *svg;
    const Trend *trend;
    const TrendSeries *series;
    double top;
    double low, step; /* of the axis */
    int steps;
} Frame;

/* The axis leaves out zero, so that a small step shows. It spans at least a tenth of the values'
 * size, so that noise does not look like one. */
static void choose_axis(Frame *frame)
{
    double low = INFINITY, high = 0;
    for (guint i = 0; i < frame->series->entries->len; i++) {
        low = fmin(low, trend_entry(frame->series, i)->value);
        high = fmax(high, trend_entry(frame->series, i)->value);
    }
    double margin = fmax(high / 10 - (high - low), (high - low) / 10) / 2;
    low = fmax(low - margin, 0);
    high += margin;
    double rough = (high - low) / 4, power = pow(10, floor(log10(rough))), digit = rough / power;
    frame->step = power * (digit > 5 ? 10 : digit > 2 ? 5 : digit > 1 ? 2 : 1);
    frame->low = floor(low / frame->step) * frame->step;
    frame->steps = (int)fmin(fmax(ceil((high - frame->low) / frame->step), 1), 8);
}

static double x_of(const Frame *frame, double place)
{
    return AXIS + WIDTH * (place + 0.5) / frame->trend->runs->len;
}

static double y_of(const Frame *frame, double value)
{
    return frame->top + HEIGHT * (1 - (value - frame->low) / frame->step / frame->steps);
}

static void draw_axes(const Frame *frame)
{
    for (int i = 0; i <= frame->steps; i++) {
        double value = frame->low + i * frame->step, y = y_of(frame, value);
        g_autofree char *tick = value > 0 ? trend_format_value(frame->trend, value) : g_strdup("0");
        svg_line(frame->svg, AXIS, y, AXIS + WIDTH, y, i ? GRID : INK, 1);
        svg_text(frame->svg, AXIS - 6, y, TEXT_END, tick);
    }
    double bottom = frame->top + HEIGHT, free_from = 0;
    for (guint i = 0; i < frame->series->entries->len; i++) {
        const TrendEntry *entry = trend_entry(frame->series, i);
        double x = x_of(frame, entry->place);
        if (x < free_from)
            continue;
        g_autofree char *label = trend_label(entry);
        g_autofree char *day = trend_format_day(trend_date(entry->run));
        svg_line(frame->svg, x, bottom, x, bottom + 4, INK, 1);
        svg_text(frame->svg, x, bottom + 14, TEXT_MIDDLE, label);
        svg_text(frame->svg, x, bottom + 30, TEXT_MIDDLE, day);
        free_from = x + fmax(svg_text_width(label), svg_text_width(day)) + 12;
    }
}

static void draw_entry(const Frame *frame, guint index)
{
    const TrendEntry *entry = trend_entry(frame->series, index);
    g_autofree char *label = trend_label(entry);
    g_autofree char *value = trend_format_value(frame->trend, entry->value);
    g_autofree char *tip = g_strdup_printf("%s: %s %s", label, value,
                                           entry->run->commit ? entry->run->commit->subject : "");
    svg_marker(frame->svg, x_of(frame, entry->place), y_of(frame, entry->value), 0, MARK, tip);
}

/* Each change has a number above the chart, and a line of text under it. */
static void draw_change(const Frame *frame, const TrendEntry *entry, int number)
{
    enum { MOST_CHARACTERS = 120 };
    double x = x_of(frame, entry->place - 0.5);
    g_autofree char *mark = g_strdup_printf("%d", number);
    svg_line(frame->svg, x, frame->top - 4, x, frame->top + HEIGHT,
             entry->ratio > 1 ? WORSE : BETTER, 2);
    svg_text(frame->svg, x, frame->top - 12, TEXT_MIDDLE, mark);
    g_autofree char *change = trend_describe_change(frame->trend, entry);
    g_autofree char *label = trend_label(entry);
    g_autofree char *causes = trend_describe_causes(entry);
    g_autofree char *printable = text_printable(causes, false);
    g_autofree char *start =
        g_utf8_substring(printable, 0, MIN(g_utf8_strlen(printable, -1), MOST_CHARACTERS));
    g_autofree char *text = g_strdup_printf("%d: %s at %s (%s%s)", number, change, label, start,
                                            g_str_equal(start, printable) ? "" : "…");
    svg_text(frame->svg, AXIS, frame->top + HEIGHT + 34 + LINE * number, TEXT_START, text);
}

static void draw_panel(Svg *svg, const Trend *trend, const TrendSeries *series)
{
    g_autofree char *title = trend_describe_series(trend, series);
    double top = svg->height + 10;
    svg_text(svg, LEFT, top, TEXT_HEADING, title);
    Frame frame = {svg, trend, series, .top = top + 1.5 * LINE};
    choose_axis(&frame);
    draw_axes(&frame);
    int changes = 0;
    for (guint i = 0, start = 0; i < series->entries->len; i++) {
        const TrendEntry *entry = trend_entry(series, i);
        if (trend_is_change(entry)) {
            draw_change(&frame, entry, ++changes);
            start = i;
        }
        if (i + 1 == series->entries->len || trend_is_change(entry + 1))
            svg_line(svg, x_of(&frame, trend_entry(series, start)->place - 0.5),
                     y_of(&frame, entry->level), x_of(&frame, entry->place + 0.5),
                     y_of(&frame, entry->level), LEVEL, 2);
    }
    for (guint i = 0; i < series->entries->len; i++)
        draw_entry(&frame, i);
}

char *draw_trend(const Trend *trend)
{
    Svg svg = {.body = g_string_new(NULL)};
    g_autofree char *summary = trend_summary(trend, ", ");
    g_autofree char *title = g_strdup_printf("%s: %s", trend->name, summary);
    g_autofree char *reading = g_strdup_printf(
        "each run's best %s; %s is better; grey lines are medians; an axis need not start at zero",
        objective_name(trend->objective), trend->objective.maximise ? "more" : "less");
    svg_text(&svg, LEFT, LINE, TEXT_HEADING, title);
    svg_text(&svg, LEFT, svg.height, TEXT_START, reading);
    if (trend->series->len > MOST_PANELS) {
        g_autofree char *note = g_strdup_printf("only the first %d of %u problems are drawn",
                                                MOST_PANELS, trend->series->len);
        svg_text(&svg, LEFT, svg.height, TEXT_START, note);
    }
    for (guint i = 0; i < MIN(trend->series->len, MOST_PANELS); i++)
        draw_panel(&svg, trend, trend->series->pdata[i]);
    return svg_finish(&svg, title);
}
