#include "ui/views/mesh_params.h"

#include "base/error.h"
#include "mesh/filter_terms.h"
#include "report/cells.h"
#include "ui/mouse.h"

enum {
    GUTTER = 2,
    BOX_WIDTH = 3,
    SHORT_NAME = 12,
    MAX_NAME_WIDTH = 32,
    MORE_WIDTH = 4,
    MAX_VALUES_MEASURED = 16,
    COUNT_WIDTH = 12
};

typedef enum { LINE_PARAM, LINE_RULE, LINE_HEADING } LineKind;

typedef struct {
    LineKind kind;
    int index;
    int extra_rows;           /* the rows that its values wrap onto */
    const char *title, *note; /* set only for a heading */
} Line;

static void add_section(GArray *lines, guint start, const char *title, const char *note)
{
    Line heading = {LINE_HEADING, .title = title, .note = note};
    if (lines->len > start)
        g_array_insert_val(lines, start, heading);
}

static void add_params(GArray *lines, const MeshModel *model, bool problem)
{
    int count, values;
    const Param *params = mesh_params(model->mesh, &count);
    guint start = lines->len;
    for (int i = 0; i < count; i++) {
        mesh_param_values(model->mesh, i, &values);
        if (values && split_is_problem(model->split, params[i].name) == problem)
            g_array_append_vals(lines, &(Line){.kind = LINE_PARAM, .index = i}, 1);
    }
    add_section(lines, start, problem ? "Problem" : "Config",
                problem && model->split->guessed ? "guessed" : "");
}

static GArray *list_lines(const MeshModel *model)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    add_params(lines, model, true);
    add_params(lines, model, false);
    guint start = lines->len;
    for (int i = 0; i < mesh_rule_count(model->mesh); i++)
        g_array_append_vals(lines, &(Line){.kind = LINE_RULE, .index = i}, 1);
    add_section(lines, start, "Rules", "removes");
    return lines;
}

/* Returns the line under the cursor, or the next one if that is a heading. */
static Line cursor_line(const MeshParams *pane, const GArray *lines)
{
    for (size_t at = pane->scroll.cursor; at < lines->len; at++) {
        if (g_array_index(lines, Line, at).kind != LINE_HEADING)
            return g_array_index(lines, Line, at);
    }
    return (Line){.kind = LINE_HEADING};
}

int mesh_params_param(const MeshParams *pane, const MeshModel *model)
{
    g_autoptr(GArray) lines = list_lines(model);
    Line line = cursor_line(pane, lines);
    return line.kind == LINE_PARAM ? line.index : -1;
}

/* Moves the cursor onto a line that is not a heading, and onto a value that exists. */
static void clamp_cursor(MeshParams *pane, const MeshModel *model, const GArray *lines, bool upward)
{
    Scroll *scroll = &pane->scroll;
    scroll->count = lines->len;
    scroll_fit(scroll, (int)scroll->page);
    if (lines->len && g_array_index(lines, Line, scroll->cursor).kind == LINE_HEADING)
        scroll->cursor = upward && scroll->cursor ? scroll->cursor - 1 : scroll->cursor + 1;
    Line line = cursor_line(pane, lines);
    int count = 1;
    if (line.kind == LINE_PARAM)
        mesh_param_values(model->mesh, line.index, &count);
    pane->value = CLAMP(pane->value, 0, count - 1);
}

void mesh_params_move(MeshParams *pane, const MeshModel *model, Motion motion)
{
    g_autoptr(GArray) lines = list_lines(model);
    clamp_cursor(pane, model, lines, false);
    scroll_move(&pane->scroll, motion);
    pane->value += (motion == MOVE_RIGHT) - (motion == MOVE_LEFT);
    clamp_cursor(pane, model, lines, motion == MOVE_UP);
}

GStrv mesh_params_pick(const MeshParams *pane, const MeshModel *model, Pick pick, GError **error)
{
    int param = mesh_params_param(pane, model), count;
    const Value *sorted = mesh_model_values(model, param, &count);
    const Value *values = mesh_param_values(model->mesh, param, &count);
    g_autofree bool *chosen = g_new(bool, count);
    bool any = false;
    for (int i = 0; i < count; i++) {
        bool here = value_equal(values[i], sorted[MIN(pane->value, count - 1)]);
        if (pick == PICK_TOGGLE)
            chosen[i] = filter_allows(model->filter, param, values[i]) != here;
        else
            chosen[i] = pick == PICK_ALL || here;
        any |= chosen[i];
    }
    if (any)
        return filter_terms_choose(model->mesh, model->terms, param, chosen);
    fail_input(error, "A parameter needs a value: choose another before you drop this one");
    return NULL;
}

static int name_width(const Param *param)
{
    return draw_width(param->name) + (param->flags & PARAM_RUNTIME ? 1 : 0);
}

/* Returns the width of a name's label. The checkboxes line up, except after a long name that has
 * only one value. */
static int label_width(const MeshModel *model, int index)
{
    int count, values, width = 0;
    const Param *params = mesh_params(model->mesh, &count);
    for (int i = 0; i < count; i++) {
        int needed = name_width(&params[i]);
        mesh_param_values(model->mesh, i, &values);
        if (values > 1 || i == index || needed <= SHORT_NAME)
            width = MAX(width, needed);
    }
    return MIN(width, MAX_NAME_WIDTH);
}

static int value_width(Value value)
{
    g_autofree char *text = value_to_string(value);
    return BOX_WIDTH + draw_width(text) + 1;
}

static int line_width(const MeshModel *model, Line line)
{
    if (line.kind == LINE_RULE)
        return draw_width(mesh_rule_source(model->mesh, line.index)) + COUNT_WIDTH;
    int count = 0, width = label_width(model, line.index) + GUTTER + MORE_WIDTH;
    const Value *values =
        line.kind == LINE_PARAM ? mesh_param_values(model->mesh, line.index, &count) : NULL;
    for (int i = 0; i < MIN(count, MAX_VALUES_MEASURED); i++)
        width += value_width(values[i]);
    return width;
}

Rect mesh_params_size(const MeshModel *model)
{
    g_autoptr(GArray) lines = list_lines(model);
    Rect size = {.height = (int)lines->len};
    for (guint i = 0; i < lines->len; i++) {
        int width = line_width(model, g_array_index(lines, Line, i));
        size.width = MAX(size.width, width);
    }
    return size;
}

/* Returns the value after the last that fits in a row that starts with `first`. The row leaves room
 * for a count of the rest, and holds at least one. */
static int end_of_row(const Value *values, int count, int first, int width)
{
    int next = first;
    for (; next < count; next++) {
        width -= value_width(values[next]);
        if (width < (next + 1 < count) * MORE_WIDTH && next > first)
            break;
    }
    return next;
}

static int end_of_rows(const Value *values, int count, int first, Rect area)
{
    for (int row = 0; row < area.height; row++)
        first = end_of_row(values, count, first, area.width);
    return first;
}

/* Takes the parameter's label off `area`, and returns it. */
static Rect take_label(const MeshModel *model, int index, Rect *area)
{
    return rect_take_left(area, MIN(label_width(model, index), area->width * 2 / 3));
}

static bool is_cut_off(const MeshModel *model, const Line *line, int width)
{
    Rect area = {.width = width, .height = line->extra_rows + 1};
    take_label(model, line->index, &area);
    int count;
    const Value *values = mesh_model_values(model, line->index, &count);
    return end_of_rows(values, count, 0, area) < count;
}

/* Deals out the rows that are left over, in turn, to the parameters whose values do not fit. */
static void share_rows(const MeshModel *model, GArray *lines, int spare, int width)
{
    for (int round = 0, before = -1; spare > 0 && spare != before; round++) {
        before = spare;
        for (guint i = 0; i < lines->len && spare > 0; i++) {
            Line *line = &g_array_index(lines, Line, i);
            if (line->kind == LINE_PARAM && line->extra_rows == round &&
                is_cut_off(model, line, width)) {
                line->extra_rows++;
                spare--;
            }
        }
    }
}

/* One line of the pane, as it is drawn. */
typedef struct {
    MeshParams *pane;
    const MeshModel *model;
    size_t at; /* the index of the line */
    bool highlighted;
} DrawnLine;

static void select_cell(void *pane, size_t line, size_t value)
{
    ((MeshParams *)pane)->scroll.cursor = line;
    ((MeshParams *)pane)->value = (int)value;
}

static void add_target(const DrawnLine *drawn, Rect area, int value, const char *key)
{
    mouse_add_target((MouseTarget){area, key, select_cell, drawn->pane, drawn->at, (size_t)value});
}

static void draw_value(const DrawnLine *drawn, int param, int index, Rect *line)
{
    int count;
    Value value = mesh_model_values(drawn->model, param, &count)[index];
    int room = line->width + 1 - (index + 1 < count) * MORE_WIDTH;
    Rect part = rect_take_left(line, MIN(value_width(value), room));
    part.width = MIN(part.width, MIN(value_width(value), room) - 1);
    add_target(drawn, part, index, "space");
    g_autofree char *text = value_to_string(value);
    bool on = filter_allows(drawn->model->filter, param, value);
    bool highlighted = drawn->highlighted && index == drawn->pane->value;
    Style box = on ? STYLE_GOOD : STYLE_DIM, label = on ? STYLE_PLAIN : STYLE_DIM;
    draw_text(&part, highlighted ? STYLE_CURSOR : box, on ? "[x]" : "[ ]");
    draw_text(&part, highlighted ? STYLE_CURSOR : label, text);
}

/* Draws the values that fit, with the cursor's among them. The end of the last row says how many
 * more there are. */
static void draw_values(const DrawnLine *drawn, int param, Rect area)
{
    int count, cursor = drawn->highlighted ? drawn->pane->value : 0;
    const Value *values = mesh_model_values(drawn->model, param, &count);
    int next = MAX(cursor - area.width * area.height / BOX_WIDTH, 0);
    while (end_of_rows(values, count, next, area) <= cursor)
        next++;
    int width = area.width;
    Rect edge = rect_take_left(&area, 1), line = {0};
    add_target(drawn, edge, MAX(next - 1, 0), NULL);
    draw_text(&edge, STYLE_KEY, next ? "‹" : "");
    while (area.height > 0) {
        line = rect_take_top(&area, 1);
        for (int end = end_of_row(values, count, next, width); next < end; next++)
            draw_value(drawn, param, next, &line);
    }
    if (next == count)
        return;
    add_target(drawn, line, next, NULL);
    draw_format(&line, STYLE_KEY, "›%d", count - next);
}

static void draw_param(const DrawnLine *drawn, int index, Rect area)
{
    int count;
    const Param *param = &mesh_params(drawn->model->mesh, &count)[index];
    Rect name = take_label(drawn->model, index, &area);
    add_target(drawn, name, 0, NULL);
    draw_format(&name, STYLE_PLAIN, "%s%s", param->flags & PARAM_RUNTIME ? "$" : "", param->name);
    draw_values(drawn, index, area);
}

static void draw_mesh_rule(const MeshModel *model, int index, bool highlighted, Rect line)
{
    g_autoptr(GString) removed = g_string_new(model->count_state == MESH_END ? " " : " >");
    format_count(removed, model->count->removed ? model->count->removed[index] : 0, NULL);
    rect_take_right(&line, 1);
    draw_right(&line, STYLE_BAD, removed->str);
    draw_text(&line, highlighted ? STYLE_CURSOR : STYLE_PLAIN,
              mesh_rule_source(model->mesh, index));
}

static void draw_heading(Line heading, Rect line)
{
    line = rect_inset(line);
    draw_text(&line, STYLE_HEADING, heading.title);
    draw_right(&line, STYLE_DIM, heading.note);
}

static const char *scroll_arrow(const Scroll *scroll, size_t at)
{
    if (at + 1 == scroll_end(scroll) && at + 1 < scroll->count)
        return "▼";
    return at == scroll->top && at > 1 ? "▲" : "";
}

void mesh_params_draw(MeshParams *pane, const MeshModel *model, Rect area, bool active)
{
    g_autoptr(GArray) lines = list_lines(model);
    Scroll *scroll = &pane->scroll;
    clamp_cursor(pane, model, lines, false);
    if (scroll->cursor <= 1)
        scroll->top = 0;
    scroll_fit(scroll, area.height);
    share_rows(model, lines, area.height - (int)lines->len, area.width - GUTTER);
    for (size_t at = scroll->top; at < lines->len && area.height > 0; at++) {
        Line line = g_array_index(lines, Line, at);
        Rect rect = rect_take_top(&area, 1 + line.extra_rows);
        bool highlighted = active && at == scroll->cursor;
        if (line.kind == LINE_HEADING) {
            draw_heading(line, rect);
            continue;
        }
        Rect gutter = rect_take_left(&rect, GUTTER);
        draw_text(&gutter, STYLE_KEY, scroll_arrow(scroll, at));
        if (line.kind == LINE_PARAM)
            draw_param(&(DrawnLine){pane, model, at, highlighted}, line.index, rect);
        else
            draw_mesh_rule(model, line.index, highlighted, rect);
    }
}
