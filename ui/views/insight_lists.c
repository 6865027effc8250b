#include "ui/views/insight_lists.h"

#include "report/cells.h"
#include "ui/mouse.h"
#include "ui/widgets/pager.h"

enum { MARGIN = 2 };

static void select_line(void *scroll, size_t row, G_GNUC_UNUSED size_t column)
{
    ((Scroll *)scroll)->cursor = row;
}

/* Takes the next line from `area`, and returns what is left of it beside the cursor's mark. */
static Rect start_line(Rect *area, Scroll *scroll, size_t index, bool active)
{
    bool chosen = active && index == scroll->cursor;
    bool continues = index + 1 == scroll_end(scroll) && index + 1 < scroll->count;
    Rect line = rect_take_top(area, 1);
    mouse_add_target(
        (MouseTarget){line, chosen ? "enter" : NULL, select_line, scroll, .row = index});
    Rect mark = rect_take_left(&line, MARGIN);
    draw_text(&mark, STYLE_KEY, chosen ? "▸" : continues ? "▼" : "");
    return line;
}

void insight_draw_interactions(const Table *table, const GArray *interactions, Scroll *scroll,
                               Rect area, bool active)
{
    draw_pane_rule(rect_take_top(&area, 1), "Together", active);
    scroll_fit(scroll, area.height);
    for (size_t i = scroll->top; i < scroll_end(scroll); i++) {
        const Interaction *interaction = &g_array_index(interactions, Interaction, i);
        g_autofree char *words = interaction_describe(table, interaction);
        g_autofree char *worth = interaction_describe_worth(interaction);
        Rect line = start_line(&area, scroll, i, active);
        draw_text(&line, active && i == scroll->cursor ? STYLE_CURSOR : STYLE_PLAIN, words);
        draw_format(&line, STYLE_DIM, "  %s", worth);
    }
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
    g_autoptr(Pager) pager = pager_new(NULL, 0);
    if (text->len)
        pager_add(pager, NULL, STYLE_PLAIN, text->str);
    if (*group->cause)
        pager_add(pager, NULL, STYLE_BAD, group->cause);
    rect_take_left(&area, 1);
    pager_draw(pager, area);
}

/* A rule is never set beside a count that it does not match in full. */
static void draw_group(const FailureGroup *group, Rect line, bool chosen)
{
    g_autoptr(GString) count = g_string_new(NULL), rule = g_string_new(NULL);
    format_count(count, group->rows->len, NULL);
    g_string_append_printf(count, " %s", status_name(group->status));
    if (group->rule.text && group->rule.failures < group->rows->len) {
        format_count(g_string_append(rule, ", "), (double)group->rule.failures, NULL);
        g_string_append(rule, " of them");
    }
    g_string_append_printf(rule, "%s%s", group->rule.text ? " when " : ", and no rule fits",
                           group->rule.text ? group->rule.text : "");
    draw_text(&line, chosen ? STYLE_CURSOR : STYLE_BAD, count->str);
    draw_text(&line, chosen ? STYLE_CURSOR : STYLE_PLAIN, rule->str);
    draw_format(&line, STYLE_DIM, "  %s", group->cause);
}

void insight_draw_failures(const GPtrArray *groups, Scroll *scroll, Rect area, bool active)
{
    draw_pane_rule(rect_take_top(&area, 1), "Failures", active);
    if (active && area.height > 1) {
        area.height = MIN(area.height, (int)groups->len + ADVICE_ROWS);
        draw_advice(groups->pdata[scroll->cursor],
                    rect_take_bottom(&area, MIN(ADVICE_ROWS, area.height - 1)));
    }
    scroll_fit(scroll, area.height);
    for (size_t i = scroll->top; i < scroll_end(scroll); i++)
        draw_group(groups->pdata[i], start_line(&area, scroll, i, active),
                   active && i == scroll->cursor);
}
