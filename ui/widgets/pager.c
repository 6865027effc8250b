#include "ui/widgets/pager.h"

#include <string.h>

#include "base/text.h"

enum { TAB_STOP = 8, NOT_WRAPPED = G_MININT };

typedef struct {
    const char *label; /* or NULL */
    const char *text;  /* printable */
    size_t length;     /* in bytes */
    Style style;
    bool heading;
} Line;

struct Pager {
    GStringChunk *strings;
    const char *title, *command;
    int label_width;
    Style label_style;
    GArray *lines; /* of Line, as they were added */
    GArray *rows;  /* of Line, wrapped to `width` */
    int width;
    int most_rows;      /* of one line; 0 for no limit */
    const char *sought; /* or NULL */
    size_t found;       /* the row of the present match */
    Scroll scroll;      /* its cursor is the top row */
};

static const char *keep(Pager *page, const char *text)
{
    return text ? g_string_chunk_insert(page->strings, text) : NULL;
}

Pager *pager_new(const char *title, int label_width)
{
    Pager *page = g_new0(Pager, 1);
    page->strings = g_string_chunk_new(4096);
    page->title = keep(page, title);
    page->label_width = label_width;
    page->label_style = STYLE_GOOD;
    page->lines = g_array_new(false, false, sizeof(Line));
    page->rows = g_array_new(false, false, sizeof(Line));
    page->width = NOT_WRAPPED;
    return page;
}

void pager_free(Pager *page)
{
    g_string_chunk_free(page->strings);
    g_array_unref(page->lines);
    g_array_unref(page->rows);
    g_free(page);
}

static char *expand_tabs(const char *line)
{
    GString *out = g_string_new(NULL);
    int column = 0;
    for (; *line; line++) {
        do {
            g_string_append_c(out, *line == '\t' ? ' ' : *line);
            column += (*line & 0xc0) != 0x80;
        } while (*line == '\t' && column % TAB_STOP);
    }
    return g_string_free(out, false);
}

static void add_line(Pager *page, Line line)
{
    g_array_append_val(page->lines, line);
    page->width = NOT_WRAPPED;
}

void pager_add(Pager *page, const char *label, Style style, const char *text)
{
    if (!text)
        return;
    g_autofree char *printable = g_strchomp(text_printable(text, true));
    label = keep(page, label);
    for (char *rest = printable; rest;) {
        g_autofree char *expanded = expand_tabs(strsep(&rest, "\n"));
        Line line = {label, keep(page, expanded), strlen(expanded), style, false};
        add_line(page, line);
        label = label ? "" : NULL;
    }
}

void pager_add_heading(Pager *page, const char *heading)
{
    if (page->lines->len)
        pager_add(page, NULL, STYLE_PLAIN, "");
    Line line = {.text = keep(page, heading), .heading = true};
    add_line(page, line);
}

void pager_set_label_style(Pager *page, Style style)
{
    page->label_style = style;
}

void pager_set_command(Pager *page, const char *command)
{
    page->command = keep(page, command);
}

const char *pager_command(const Pager *page)
{
    return page->command;
}

/* The bytes of `line` for its first row: up to a space, unless that wastes half of the row. */
static size_t first_row_length(const Line *line, int width)
{
    size_t length = draw_fit(line->text, MAX(width, 2));
    if (length >= line->length)
        return line->length;
    const char *space = memrchr(line->text, ' ', length);
    size_t to_space = space ? (size_t)(space - line->text) + 1 : 0;
    return to_space > length / 2 ? to_space : length;
}

static void wrap_line(Pager *page, Line line)
{
    int width = page->width - (line.label ? page->label_width : 0);
    int rows = 0;
    do {
        Line row = line;
        row.length = ++rows == page->most_rows ? line.length : first_row_length(&line, width);
        g_array_append_val(page->rows, row);
        line.text += row.length;
        line.length -= row.length;
        line.label = line.label ? "" : NULL;
    } while (line.length);
}

int pager_height(Pager *page, int width)
{
    if (page->width != width - 2) {
        page->width = width - 2;
        g_array_set_size(page->rows, 0);
        for (guint i = 0; i < page->lines->len; i++)
            wrap_line(page, g_array_index(page->lines, Line, i));
    }
    return (int)page->rows->len;
}

void pager_squeeze(Pager *page, int width, int height)
{
    for (int rows = height; rows > 0 && pager_height(page, width) > height; rows--) {
        page->most_rows = rows;
        page->width = NOT_WRAPPED;
    }
}

void pager_move(Pager *page, Motion motion)
{
    scroll_move(&page->scroll, motion);
}

/* The offset of the first match that starts in `row`, at or after `from`; else the row's length.
 * It may run on into the next row. */
static size_t find_in_row(const Pager *page, const Line *row, size_t from)
{
    size_t length = page->sought ? strlen(page->sought) : 0;
    for (; length && from < row->length; from++) {
        if (g_ascii_strncasecmp(row->text + from, page->sought, length) == 0)
            return from;
    }
    return row->length;
}

static bool search_from(Pager *page, size_t start, bool backwards)
{
    size_t count = page->rows->len;
    for (size_t i = 0; i < count; i++) {
        size_t at = (backwards ? start + count - i : start + i) % count;
        const Line *row = &g_array_index(page->rows, Line, at);
        if (find_in_row(page, row, 0) < row->length) {
            page->found = at;
            page->scroll.cursor = at - MIN(at, page->scroll.page / 4);
            return true;
        }
    }
    return false;
}

bool pager_search(Pager *page, const char *text)
{
    page->sought = *text ? keep(page, text) : NULL;
    return search_from(page, page->scroll.cursor, false);
}

bool pager_search_again(Pager *page, bool backwards)
{
    return search_from(page, backwards ? page->found + page->rows->len - 1 : page->found + 1,
                       backwards);
}

bool pager_is_searched(const Pager *page)
{
    return page->sought != NULL;
}

static void draw_part(Rect *line, Style style, const Line *row, size_t from, size_t to)
{
    g_autofree char *text = g_strndup(row->text + from, to - from);
    draw_text(line, style, text);
}

static void draw_matches(const Pager *page, const Line *row, Rect line)
{
    bool present = (size_t)(row - (const Line *)page->rows->data) == page->found;
    for (size_t at = 0; at < row->length;) {
        size_t match = find_in_row(page, row, at);
        draw_part(&line, row->style, row, at, match);
        at = match < row->length ? MIN(match + strlen(page->sought), row->length) : match;
        draw_part(&line, present ? STYLE_CURSOR : STYLE_HEADING, row, match, at);
    }
}

static void draw_row(const Pager *page, const Line *row, Rect line)
{
    if (row->heading) {
        draw_rule(line, row->text);
        return;
    }
    line = rect_inset(line);
    if (row->label) {
        Rect label = rect_take_left(&line, page->label_width);
        rect_take_right(&label, 1);
        draw_text(&label, page->label_style, row->label);
    }
    draw_matches(page, row, line);
}

static void draw_title(const Pager *page, Rect line)
{
    const Scroll *scroll = &page->scroll;
    g_autofree char *place = g_strdup_printf("  lines %zu-%zu of %u", scroll->cursor + 1,
                                             scroll->cursor + scroll->page, page->rows->len);
    draw_right(&line, STYLE_DIM, scroll->count > 1 ? place : "");
    draw_text(&line, STYLE_BOLD, page->title);
}

void pager_draw(Pager *page, Rect area)
{
    Rect title = rect_take_top(&area, page->title != NULL);
    int hidden = pager_height(page, area.width) - area.height;
    page->scroll.count = (size_t)MAX(hidden, 0) + 1;
    scroll_fit(&page->scroll, area.height);
    if (page->title)
        draw_title(page, rect_inset(title));
    for (size_t i = page->scroll.cursor; i < page->rows->len && area.height > 0; i++)
        draw_row(page, &g_array_index(page->rows, Line, i), rect_take_top(&area, 1));
}
