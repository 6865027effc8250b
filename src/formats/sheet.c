#include "formats/sheet.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/csv.h"
#include "base/error.h"
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

enum { HELD_ROWS = 5000 };

typedef struct {
    char *name;
    int width;
    bool right;
} Column;

/* A row for people, with its text made safe. */
typedef struct {
    GPtrArray *cells;
    bool ends_in_remark;
    Style style;
} Line;

struct Sheet {
    FILE *out;
    Format format;
    GArray *columns; /* of Column */
    bool begun;      /* the header has been written */
    guint filled;    /* cells of this row */
    GString *text;   /* this row, for programs */
    Line line;       /* this row, for people */
    GArray *held;    /* of Line */
};

bool format_parse(const char *name, Format *format, GError **error)
{
    static const char *const names[] = {"table", "csv", "json", "jsonl", "markdown"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        *format = (Format)i;
        if (!name || !g_ascii_strcasecmp(name, names[i]))
            return true;
    }
    return fail_input(error, "--format: %s is not one of table, csv, json, jsonl and markdown",
                      name);
}

bool format_is_for_people(Format format)
{
    return format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
}

bool format_is_json(Format format)
{
    return format == FORMAT_JSON || format == FORMAT_JSONL;
}

static bool shows_colour(FILE *out)
{
    const char *refused = g_getenv("NO_COLOR"), *terminal = g_getenv("TERM");
    return !(refused && *refused) && terminal && !g_str_equal(terminal, "dumb") &&
           isatty(fileno(out));
}

static void print_styled(FILE *out, Style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_STRONG] = "1", [STYLE_FAINT] = "2", [STYLE_GOOD] = "1;34", [STYLE_BAD] = "33"};
    if (style != STYLE_PLAIN && shows_colour(out))
        fprintf(out, "\033[%sm%s\033[0m\n", codes[style], text);
    else
        fprintf(out, "%s\n", text);
}

/* An underscore within a word means nothing to Markdown, and names are full of them. */
static bool is_markup(const char *text, const char *at)
{
    if (*at == '_')
        return at == text || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    return strchr("\\`*[]<>|&~$", *at) || (*at == '#' && at == text);
}

static char *make_safe(Format format, const char *text)
{
    g_autofree char *printable = text_printable(text, false);
    if (format != FORMAT_MARKDOWN)
        return g_steal_pointer(&printable);
    GString *out = g_string_new(NULL);
    for (const char *at = printable; *at; at++) {
        if (is_markup(printable, at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    return g_string_free(out, false);
}

void format_print_line(FILE *out, Format format, Style style, const char *text)
{
    g_autofree char *safe = make_safe(format, text);
    if (format == FORMAT_MARKDOWN && *safe)
        fprintf(out, style == STYLE_STRONG ? "**%s**\n\n" : "%s\n\n", safe);
    else if (format != FORMAT_MARKDOWN)
        print_styled(out, style, safe);
}

void format_print_block(FILE *out, Format format, const char *text)
{
    g_autofree char *safe = g_strchomp(text_printable(text, true));
    for (char *rest = safe; rest;)
        fprintf(out, "    %s\n", strsep(&rest, "\n"));
    if (format == FORMAT_MARKDOWN)
        fputc('\n', out);
}

static void column_clear(void *column)
{
    g_free(((Column *)column)->name);
}

static Line line_new(void)
{
    return (Line){.cells = g_ptr_array_new_with_free_func(g_free)};
}

static void line_clear(void *line)
{
    g_ptr_array_unref(((Line *)line)->cells);
}

Sheet *sheet_new(FILE *out, Format format)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){.out = out, .format = format, .text = g_string_new(NULL), .line = line_new()};
    sheet->columns = g_array_new(false, false, sizeof(Column));
    g_array_set_clear_func(sheet->columns, column_clear);
    sheet->held = g_array_new(false, false, sizeof(Line));
    g_array_set_clear_func(sheet->held, line_clear);
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    if (!sheet)
        return;
    g_array_unref(sheet->columns);
    g_array_unref(sheet->held);
    g_string_free(sheet->text, true);
    line_clear(&sheet->line);
    g_free(sheet);
}

static Column *column_at(const Sheet *sheet, guint index)
{
    g_assert(index < sheet->columns->len);
    return &g_array_index(sheet->columns, Column, index);
}

void sheet_add_column(Sheet *sheet, const char *name)
{
    bool for_people = format_is_for_people(sheet->format);
    Column column = {.name = for_people ? make_safe(sheet->format, name) : g_strdup(name)};
    if (for_people)
        column.width = MAX(text_width(column.name), sheet->format == FORMAT_MARKDOWN ? 3 : 0);
    g_array_append_val(sheet->columns, column);
}

static void put_for_people(Sheet *sheet, const char *text, bool right)
{
    Column *column = column_at(sheet, sheet->filled++);
    char *safe = make_safe(sheet->format, text ? text : "");
    g_ptr_array_add(sheet->line.cells, safe);
    column->right |= right;
    if (!sheet->line.ends_in_remark)
        column->width = MAX(column->width, text_width(safe));
}

/* Starts a cell of CSV or JSON, and returns the text to append it to. */
static GString *begin_cell(Sheet *sheet)
{
    const Column *column = column_at(sheet, sheet->filled++);
    if (format_is_json(sheet->format)) {
        if (!sheet->text->len)
            g_string_append_c(sheet->text, '{');
        json_append_key(sheet->text, column->name);
    } else if (sheet->filled > 1) {
        g_string_append_c(sheet->text, ',');
    }
    return sheet->text;
}

void sheet_put_text(Sheet *sheet, const char *text)
{
    if (format_is_for_people(sheet->format))
        put_for_people(sheet, text, false);
    else if (format_is_json(sheet->format))
        json_append_text(begin_cell(sheet), text);
    else
        csv_append_text(begin_cell(sheet), text ? text : "");
}

void sheet_put_value(Sheet *sheet, Value value)
{
    if (value.type == VALUE_TEXT) {
        sheet_put_text(sheet, value.text);
    } else if (format_is_for_people(sheet->format)) {
        g_autofree char *text = value_to_string(value);
        put_for_people(sheet, text, value.type == VALUE_INT || value.type == VALUE_FLOAT);
    } else if (sheet->format == FORMAT_CSV) {
        value_append(begin_cell(sheet), value);
    } else if (value.type == VALUE_MISSING) {
        sheet->filled++;
    } else {
        json_append_value(begin_cell(sheet), value);
    }
}

void sheet_put_number(Sheet *sheet, double number)
{
    if (isnan(number))
        sheet_put_text(sheet, NULL);
    else
        sheet_put_value(sheet, value_float(number));
}

void sheet_put_numbers(Sheet *sheet, const double *numbers, size_t count)
{
    if (format_is_json(sheet->format)) {
        json_append_numbers(begin_cell(sheet), numbers, count);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        number_append(g_string_append(text, i ? " " : ""), numbers[i]);
    sheet_put_text(sheet, text->str);
}

void sheet_take_figure(Sheet *sheet, char *text)
{
    if (format_is_for_people(sheet->format))
        put_for_people(sheet, text, true);
    else
        sheet_put_text(sheet, text);
    g_free(text);
}

void sheet_put_json(Sheet *sheet, const char *json, const char *text)
{
    if (format_is_json(sheet->format))
        g_string_append(begin_cell(sheet), json);
    else
        sheet_put_text(sheet, text);
}

void sheet_put_remark(Sheet *sheet, const char *text)
{
    sheet->line.ends_in_remark = true;
    sheet_put_text(sheet, text);
}

void sheet_style_row(Sheet *sheet, Style style)
{
    sheet->line.style = style;
}

static void append_padded(GString *out, const char *text, int width, bool right)
{
    int padding = MAX(width - text_width(text), 0);
    g_string_append_printf(out, "%*s%s%*s", right ? padding : 0, "", text, right ? 0 : padding, "");
}

static void print_line(const Sheet *sheet, const Line *line)
{
    bool markdown = sheet->format == FORMAT_MARKDOWN;
    g_autoptr(GString) out = g_string_new(markdown ? "| " : "");
    for (guint i = 0; i < sheet->columns->len; i++) {
        const Column *column = column_at(sheet, i);
        bool is_remark = line->ends_in_remark && i + 1 == line->cells->len;
        const char *text = i < line->cells->len ? line->cells->pdata[i] : "";
        append_padded(out, text, column->width, column->right && !is_remark);
        g_string_append(out, markdown ? " | " : "  ");
    }
    print_styled(sheet->out, markdown ? STYLE_PLAIN : line->style, g_strchomp(out->str));
}

static void print_markdown_rule(const Sheet *sheet)
{
    for (guint i = 0; i < sheet->columns->len; i++) {
        const Column *column = column_at(sheet, i);
        g_autofree char *dashes = g_strnfill(column->width - 1, '-');
        fprintf(sheet->out, "| %s%c ", dashes, column->right ? ':' : '-');
    }
    fputs("|\n", sheet->out);
}

static void print_header_for_people(const Sheet *sheet)
{
    Line line = {g_ptr_array_new(), .style = STYLE_FAINT};
    for (guint i = 0; i < sheet->columns->len; i++)
        g_ptr_array_add(line.cells, column_at(sheet, i)->name);
    print_line(sheet, &line);
    line_clear(&line);
    if (sheet->format == FORMAT_MARKDOWN)
        print_markdown_rule(sheet);
}

static void print_csv_header(const Sheet *sheet)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < sheet->columns->len; i++) {
        g_string_append(out, i ? "," : "");
        csv_append_text(out, column_at(sheet, i)->name);
    }
    fprintf(sheet->out, "%s\n", out->str);
}

static void begin(Sheet *sheet)
{
    if (sheet->begun)
        return;
    sheet->begun = true;
    if (format_is_for_people(sheet->format))
        print_header_for_people(sheet);
    else if (sheet->format == FORMAT_CSV)
        print_csv_header(sheet);
    else if (sheet->format == FORMAT_JSON)
        fputc('[', sheet->out);
}

static void print_held(Sheet *sheet)
{
    begin(sheet);
    for (guint i = 0; i < sheet->held->len; i++)
        print_line(sheet, &g_array_index(sheet->held, Line, i));
    g_array_set_size(sheet->held, 0);
}

static void print_for_programs(Sheet *sheet)
{
    while (sheet->filled < sheet->columns->len)
        sheet_put_value(sheet, value_missing());
    if (format_is_json(sheet->format))
        g_string_append(sheet->text, sheet->text->len ? "}" : "{}");
    if (sheet->format == FORMAT_JSON)
        g_string_prepend(sheet->text, sheet->begun ? ",\n" : "\n");
    else
        g_string_append_c(sheet->text, '\n');
    begin(sheet);
    fwrite(sheet->text->str, 1, sheet->text->len, sheet->out);
    g_string_truncate(sheet->text, 0);
}

void sheet_end_row(Sheet *sheet)
{
    if (format_is_for_people(sheet->format)) {
        g_array_append_val(sheet->held, sheet->line);
        sheet->line = line_new();
        if (sheet->held->len == HELD_ROWS)
            print_held(sheet);
    } else {
        print_for_programs(sheet);
    }
    sheet->filled = 0;
}

void sheet_finish(Sheet *sheet)
{
    bool has_rows = sheet->begun;
    print_held(sheet);
    if (sheet->format == FORMAT_JSON)
        fputs(has_rows ? "\n]\n" : "]\n", sheet->out);
    else if (sheet->format == FORMAT_MARKDOWN)
        fputc('\n', sheet->out);
}
