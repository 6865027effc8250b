#include "ui/widgets/sensitivity.h"

#include "report/cells.h"
#include "ui/mouse.h"

enum { MAX_NAME_WIDTH = 20, MAX_VALUE_WIDTH = 14, EXCESS_WIDTH = 5, GAP = 2, MEASURED_VALUES = 64 };
enum { BAR_WIDTH = 10, WIDTH_FOR_BARS = 90, LEAST_ROWS_FOR_DETAIL = 3 };

/* A value that costs less than the first is as good as the winner's, and past the second it is bad.
 */
static const double harmless = 1.02, costly = 1.2;

typedef struct {
    SensitivityPane *pane;
    int name_width, value_width, bar_width;
    bool active;
} Layout;

static const Importance *param_at(const SensitivityPane *pane, size_t index)
{
    return pane->importance->pdata[index];
}

static const Level *level_at(const Importance *param, size_t index)
{
    return &g_array_index(param->levels, Level, index);
}

static size_t winning_level(const Importance *param)
{
    size_t best = 0;
    for (guint i = 1; i < param->levels->len; i++)
        best = level_at(param, i)->wins > level_at(param, best)->wins ? i : best;
    return best;
}

/* On another parameter, the cursor starts at the winner's value. */
static void follow_param(SensitivityPane *pane)
{
    const Importance *param = param_at(pane, pane->params.cursor);
    if (param->name != pane->name || !pane->values.moved)
        pane->values = (Scroll){.cursor = winning_level(param)};
    pane->name = param->name;
    pane->values.count = param->levels->len;
    scroll_fit(&pane->values, (int)pane->values.page);
}

void sensitivity_set(SensitivityPane *pane, const Standings *standings, const GPtrArray *importance)
{
    pane->standings = standings;
    pane->importance = importance;
    pane->params.count = importance->len;
    pane->params.cursor = 0;
    for (guint i = 0; i < importance->len; i++) {
        if ((pane->params.moved || pane->values.moved) && param_at(pane, i)->name == pane->name)
            pane->params.cursor = i;
    }
    if (importance->len)
        follow_param(pane);
}

int sensitivity_height(const SensitivityPane *pane)
{
    return pane->params.count ? (int)pane->params.count + 2 : 0;
}

const Level *sensitivity_current(const SensitivityPane *pane)
{
    return level_at(param_at(pane, pane->params.cursor), pane->values.cursor);
}

void sensitivity_move(SensitivityPane *pane, Motion motion)
{
    if (motion == MOVE_LEFT || motion == MOVE_RIGHT)
        scroll_move(&pane->values, motion == MOVE_LEFT ? MOVE_UP : MOVE_DOWN);
    else
        scroll_move(&pane->params, motion);
    follow_param(pane);
}

static void select_value(void *data, size_t param, size_t level)
{
    SensitivityPane *pane = data;
    pane->params.cursor = param;
    pane->params.moved = true;
    follow_param(pane);
    pane->values.cursor = level;
    pane->values.moved = true;
}

static Style style_of(double slowdown)
{
    return slowdown >= costly ? STYLE_BAD : slowdown >= harmless ? STYLE_PLAIN : STYLE_DIM;
}

/* A lower bound is rounded down, to leave room for its mark. */
static void format_figure(GString *out, double slowdown, bool is_bound)
{
    if (is_bound && slowdown >= 2)
        g_string_append_printf(out, ">%.0f×", floor(fmin(slowdown, 999)));
    else
        format_excess(g_string_append(out, is_bound ? ">" : ""), slowdown);
}

static void draw_level(const Layout *layout, const Level *level, Rect cell, bool chosen)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool wins = level->wins == layout->pane->standings->spans->len;
    format_value(g_string_append(text, wins ? "[" : ""), level->value);
    g_string_append(text, wins ? "]" : " ");
    if (chosen)
        draw_fill(cell, STYLE_CURSOR, " ");
    Rect value = rect_take_left(&cell, layout->value_width + 2);
    draw_right(&value, chosen ? STYLE_CURSOR : wins ? STYLE_KEY : STYLE_BOLD, text->str);
    format_figure(g_string_truncate(text, 0), level->slowdown, level->slowdown_is_bound);
    draw_text(&cell, chosen ? STYLE_CURSOR : style_of(level->slowdown), wins ? "" : text->str);
}

static void draw_levels(const Layout *layout, size_t index, Rect line)
{
    SensitivityPane *pane = layout->pane;
    const Importance *param = param_at(pane, index);
    bool is_current = index == pane->params.cursor;
    int width = layout->value_width + 2 + EXCESS_WIDTH + 1;
    Scroll other = {.count = param->levels->len, .cursor = winning_level(param)};
    Scroll *values = is_current ? &pane->values : &other;
    Rect before = rect_take_left(&line, 1), after = rect_take_right(&line, 1);
    scroll_fit(values, line.width / width);
    draw_text(&before, STYLE_KEY, values->top ? "‹" : "");
    draw_text(&after, STYLE_KEY, scroll_end(values) < values->count ? "›" : "");
    for (size_t i = values->top; i < scroll_end(values); i++) {
        bool chosen = layout->active && is_current && i == values->cursor;
        Rect cell = rect_take_left(&line, width);
        mouse_add_target(
            (MouseTarget){cell, chosen ? "enter" : NULL, select_value, pane, index, i});
        draw_level(layout, level_at(param, i), cell, chosen);
    }
}

static void draw_param(const Layout *layout, size_t index, Rect line)
{
    SensitivityPane *pane = layout->pane;
    const Importance *param = param_at(pane, index);
    const Scroll *params = &pane->params;
    bool continues = index + 1 == scroll_end(params) && index + 1 < params->count;
    Rect mark = rect_take_left(&line, GAP), name = rect_take_left(&line, layout->name_width + 1);
    draw_text(&mark, STYLE_KEY,
              layout->active && index == params->cursor ? "▸"
              : continues                               ? "▼"
                                                        : "");
    mouse_add_target((MouseTarget){name, NULL, select_value, pane, index, winning_level(param)});
    draw_text(&name, STYLE_PLAIN, param->name);
    g_autoptr(GString) text = g_string_new(NULL);
    format_figure(text, param->sensitivity, param->sensitivity_is_bound);
    Rect figure = rect_take_left(&line, EXCESS_WIDTH);
    draw_right(&figure, style_of(param->sensitivity), text->str);
    Rect bar = rect_inset(rect_take_left(&line, layout->bar_width));
    double longest = log(fmax(param_at(pane, 0)->sensitivity, costly));
    format_bar(g_string_truncate(text, 0), log(fmax(param->sensitivity, 1)) / longest * bar.width);
    draw_text(&bar, STYLE_GOOD, text->str);
    draw_levels(layout, index, line);
}

/* Appends the other values in which the level's best config differs from the winner. */
static void append_other_changes(GString *out, const SensitivityPane *pane, guint32 row)
{
    const Table *table = pane->standings->ranking->table;
    guint32 winner = standings_span(pane->standings, 0)->winner;
    const char *before = " with ";
    for (guint i = 0; i < pane->importance->len; i++) {
        const Importance *other = param_at(pane, i);
        if (other->name == pane->name ||
            table_cell(table, row, other->param) == table_cell(table, winner, other->param))
            continue;
        g_string_append_printf(out, "%s%s=", before, other->name);
        format_value(out, table_value(table, row, other->param));
        before = " ";
    }
}

static void draw_detail(const SensitivityPane *pane, Rect line)
{
    const Importance *param = param_at(pane, pane->params.cursor);
    const Level *level = sensitivity_current(pane);
    guint problems = pane->standings->spans->len;
    g_autoptr(GString) text = g_string_new(pane->name);
    format_value(g_string_append_c(text, '='), level->value);
    format_count(g_string_append(text, ": "), level->results, "result");
    if (problems > 1)
        format_part(text, "wins %u of %u problems", level->wins, problems);
    if (level->wins < problems && !isnan(level->alone))
        format_excess(g_string_append(text, level->alone_is_bound ? SEPARATOR "alone over "
                                                                  : SEPARATOR "alone "),
                      level->alone);
    if (level->wins < problems)
        format_excess(g_string_append(text, level->slowdown_is_bound ? SEPARATOR "at best over "
                                                                     : SEPARATOR "at best "),
                      level->slowdown);
    else if (!isnan(param->share))
        format_part(text, "%s explains %.0f%% of all variation", pane->name, 100 * param->share);
    if (problems == 1)
        append_other_changes(text, pane, level->row);
    draw_text(&line, STYLE_DIM, text->str);
}

void sensitivity_draw(SensitivityPane *pane, Rect area, bool active)
{
    bool is_sparse = isnan(param_at(pane, 0)->share);
    draw_pane_rule(rect_take_top(&area, 1),
                   is_sparse ? "Change one thing" SEPARATOR
                               "the best of the few tried at each value"
                             : "Change one thing" SEPARATOR "the best at each value",
                   active);
    if (area.height > (int)pane->params.count || (active && area.height >= LEAST_ROWS_FOR_DETAIL)) {
        area.height = MIN(area.height, (int)pane->params.count + 1);
        Rect line = rect_take_bottom(&area, 1);
        rect_take_left(&line, GAP);
        draw_detail(pane, line);
    }
    Layout layout = {pane, .bar_width = area.width >= WIDTH_FOR_BARS ? BAR_WIDTH + 2 : 1,
                     .active = active};
    scroll_fit(&pane->params, area.height);
    for (guint i = 0; i < pane->params.count; i++) {
        const Importance *param = param_at(pane, i);
        layout.name_width = MIN(MAX(layout.name_width, draw_width(param->name)), MAX_NAME_WIDTH);
        for (guint j = param->levels->len - MIN(param->levels->len, MEASURED_VALUES);
             j < param->levels->len; j++) {
            g_autofree char *value = value_to_string(level_at(param, j)->value);
            layout.value_width = MIN(MAX(layout.value_width, draw_width(value)), MAX_VALUE_WIDTH);
        }
    }
    for (size_t i = pane->params.top; i < scroll_end(&pane->params); i++)
        draw_param(&layout, i, rect_take_top(&area, 1));
}
