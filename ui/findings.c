#include "ui/findings.h"

#include <math.h>

#include "base/number.h"
#include "ui/format.h"
#include "ui/page.h"

enum { BAR_WIDTH = 40, LEAST_LIST_ROWS = 2 };
enum { NAME, FIGURE, SLOWDOWN, BAR, COUNT, RULE, CAUSE };

const Importance *findings_param(const Findings *findings)
{
    return findings->importance->pdata[findings->params.scroll.cursor];
}

static const Level *level_at(const Findings *findings, size_t index)
{
    return &g_array_index(findings_param(findings)->levels, Level, index);
}

const Level *findings_level(const Findings *findings)
{
    return level_at(findings, findings->values.scroll.cursor);
}

const FailureGroup *findings_group(const Findings *findings)
{
    return findings->groups->pdata[findings->failures.scroll.cursor];
}

static void list_values(Findings *findings)
{
    Grid *grid = &findings->values;
    findings->listed = findings->params.scroll.cursor;
    grid_reset(grid, findings->importance->len ? findings_param(findings)->levels->len : 0);
    grid_add(grid, (Column){"value", FIT_PINNED, .kind = NAME});
    grid_add(grid, (Column){"time", FIT_PINNED, .kind = FIGURE});
    grid_add(grid, (Column){findings->averaged ? "mean vs best" : "vs best", FIT_SPARE,
                            .kind = SLOWDOWN});
    grid_add(grid, (Column){"", FIT_FILL, .kind = BAR, .width = BAR_WIDTH});
}

static void set_params(Findings *findings, GPtrArray *importance)
{
    Grid *grid = &findings->params;
    const char *name =
        grid->scroll.moved && grid->scroll.count ? findings_param(findings)->name : "";
    g_clear_pointer(&findings->importance, g_ptr_array_unref);
    findings->importance = importance;
    grid->scroll.cursor = 0;
    for (guint i = 0; i < importance->len; i++) {
        if (g_str_equal(((Importance *)importance->pdata[i])->name, name))
            grid->scroll.cursor = i;
    }
    grid_reset(grid, importance->len);
    grid_add(grid, (Column){"parameter", FIT_PINNED, .kind = NAME, .left = true});
    grid_add(grid, (Column){"share", FIT_PINNED, .kind = FIGURE});
    grid_add(grid, (Column){"", FIT_FILL, .kind = BAR, .width = BAR_WIDTH});
}

void findings_set(Findings *findings, GPtrArray *importance, GPtrArray *groups)
{
    set_params(findings, g_ptr_array_ref(importance));
    list_values(findings);
    g_clear_pointer(&findings->groups, g_ptr_array_unref);
    findings->groups = g_ptr_array_ref(groups);
    Grid *grid = &findings->failures;
    grid_reset(grid, findings->groups->len);
    grid_add(grid, (Column){"failed", FIT_PINNED, .kind = COUNT});
    grid_add(grid, (Column){"when", FIT_PINNED, .kind = RULE, .left = true});
    grid_add(grid, (Column){"cause", FIT_PINNED, .kind = CAUSE, .left = true});
}

void findings_clear(Findings *findings)
{
    g_clear_pointer(&findings->importance, g_ptr_array_unref);
    g_clear_pointer(&findings->groups, g_ptr_array_unref);
    grid_clear(&findings->params);
    grid_clear(&findings->values);
    grid_clear(&findings->failures);
}

void findings_follow_param(Findings *findings)
{
    if (findings->listed == findings->params.scroll.cursor)
        return;
    findings->values.scroll = (Scroll){0};
    list_values(findings);
}

static void fill_param(const void *owner, size_t row, const Column *column, Cell *cell)
{
    const Importance *importance = ((const Findings *)owner)->importance->pdata[row];
    if (column->kind == NAME) {
        g_string_append(cell->text, importance->name);
    } else if (column->kind == FIGURE) {
        number_append_fixed(cell->text, 100 * importance->share, 0);
        g_string_append_c(cell->text, '%');
    } else {
        format_bar(cell->text, importance->share * cell->width);
        cell->style = STYLE_GOOD;
    }
}

static void fill_value(const void *owner, size_t row, const Column *column, Cell *cell)
{
    const Level *level = level_at(owner, row);
    if (column->kind == NAME) {
        format_value(cell->text, level->value);
    } else if (column->kind == FIGURE) {
        format_time(cell->text, level->best_ms);
    } else if (column->kind == SLOWDOWN) {
        number_append_fixed(cell->text, level->slowdown, 2);
        g_string_append(cell->text, "×");
    } else {
        double worst = 1;
        for (guint i = 0; i < findings_param(owner)->levels->len; i++)
            worst = fmax(worst, level_at(owner, i)->slowdown);
        format_bar(cell->text, level->slowdown / worst * cell->width);
        cell->style = level->slowdown > 1 ? STYLE_DIM : STYLE_GOOD;
    }
}

static void fill_failure(const void *owner, size_t row, const Column *column, Cell *cell)
{
    const FailureGroup *group = ((const Findings *)owner)->groups->pdata[row];
    if (column->kind == COUNT) {
        format_count(cell->text, group->rows->len, NULL);
    } else if (column->kind == RULE) {
        g_string_append(cell->text, group->rule.text ? group->rule.text : "no rule fits");
    } else {
        g_string_printf(cell->text, "%s%s%s", status_name(group->status), *group->cause ? ": " : "",
                        group->cause);
        cell->style = STYLE_BAD;
        cell->spans = true;
    }
}

void findings_draw_params(Findings *findings, Rect area)
{
    draw_rule(rect_take_top(&area, 1), "What the time depends on");
    grid_draw(&findings->params, area, fill_param, findings);
}

void findings_draw_values(Findings *findings, Rect area)
{
    g_autofree char *title = g_strconcat("Best at each ", findings_param(findings)->name, NULL);
    draw_rule(rect_take_top(&area, 1), title);
    grid_draw(&findings->values, area, fill_value, findings);
}

static void draw_advice(const FailureGroup *group, Rect area)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (group->status == STATUS_WRONG)
        g_string_append(text, "A wrong answer is a bug: fix the kernel. ");
    if (group->rule.text)
        g_string_append_printf(text, "Fits %zu of %u, and %zu that worked%s%s",
                               group->rule.failures, group->rows->len, group->rule.successes,
                               group->keep ? ". To leave them out, add the rule:\n" : ": ",
                               group->keep ? group->keep : group->rule.text);
    g_autoptr(Page) page = page_new(NULL, 0);
    if (text->len)
        page_add(page, NULL, STYLE_PLAIN, text->str);
    if (*group->cause)
        page_add(page, NULL, STYLE_BAD, group->cause);
    page_draw(page, area);
}

void findings_draw_failures(Findings *findings, Rect area)
{
    draw_rule(rect_take_top(&area, 1), "Failures");
    grid_column(&findings->failures, 1)->widest = MAX(area.width / 2, 1);
    if (!findings->failures.inactive && area.height > LEAST_LIST_ROWS)
        draw_advice(findings_group(findings),
                    rect_take_bottom(&area, MIN(ADVICE_ROWS, area.height - LEAST_LIST_ROWS)));
    grid_draw(&findings->failures, area, fill_failure, findings);
}
