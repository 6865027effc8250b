#include "base/csv.h"

#include <csv.h>
#include <string.h>

#include "base/error.h"

char csv_find_separator(const char *text)
{
    enum { LINES = 20 };
    static const char separators[] = ",;\t|";
    /* The true separator is on the most lines. Where that is a tie the header decides, since
     * the rows below it may hold decimal commas. */
    int lines_with[4] = {0}, on_first[4] = {0}, line = 0, first = -1;
    bool quoted = false, seen[4] = {false};
    for (; *text && line < LINES; text++) {
        const char *found = strchr(separators, *text);
        quoted ^= *text == '"';
        if (!quoted && *text == '\n') {
            memset(seen, 0, sizeof seen);
            line++;
        } else if (!quoted && found) {
            size_t i = found - separators;
            first = first < 0 ? line : first;
            on_first[i] += line == first;
            lines_with[i] += !seen[i];
            seen[i] = true;
        }
    }
    int best = 0;
    for (int i = 1; i < 4; i++) {
        if (lines_with[i] > lines_with[best] ||
            (lines_with[i] == lines_with[best] && on_first[i] > on_first[best]))
            best = i;
    }
    return separators[best];
}

typedef struct {
    CsvRowFunc *on_row;
    void *context;
    GError **error;
    GStringChunk *texts;
    GPtrArray *cells;
    int line;
    bool has_text, failed;
} Reader;

static void take_cell(void *bytes, size_t size, void *self)
{
    Reader *reader = self;
    g_ptr_array_add(reader->cells,
                    g_string_chunk_insert_len(reader->texts, size ? bytes : "", (gssize)size));
    reader->has_text |= size > 0;
}

static void take_row(G_GNUC_UNUSED int terminator, void *self)
{
    Reader *reader = self;
    int count = (int)reader->cells->len;
    g_ptr_array_add(reader->cells, NULL);
    if (reader->has_text && !reader->failed)
        reader->failed = !reader->on_row(reader->context, (char **)reader->cells->pdata, count,
                                         reader->line, reader->error);
    reader->has_text = false;
    g_ptr_array_set_size(reader->cells, 0);
    if (reader->line % 64 == 0)
        g_string_chunk_clear(reader->texts);
}

/* libcsv would also trim tabs, even where they separate. */
static int is_space(unsigned char c)
{
    return c == ' ';
}

bool csv_each_row(const char *text, char separator, CsvRowFunc *on_row, void *context,
                  GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(16384);
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    Reader reader = {on_row, context, error, texts, cells, 0, false, false};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT_FINI);
    csv_set_delim(&parser, separator);
    csv_set_space_func(&parser, is_space);
    while (*text && !reader.failed) {
        const char *end = strchrnul(text, '\n');
        end += *end != '\0';
        reader.line++;
        if (csv_parse(&parser, text, end - text, take_cell, take_row, &reader) !=
            (size_t)(end - text))
            reader.failed =
                !fail_input(error, "line %d: %s", reader.line, csv_strerror(csv_error(&parser)));
        text = end;
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser, take_cell, take_row, &reader) != 0 && !reader.failed)
        reader.failed = !fail_input(error, "line %d: a quote is left open", reader.line);
    csv_free(&parser);
    return !reader.failed;
}

static bool keep_row(void *rows, char **cells, G_GNUC_UNUSED int count, G_GNUC_UNUSED int line,
                     G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(rows, g_strdupv(cells));
    return true;
}

GPtrArray *csv_read_rows(const char *text, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    if (!csv_each_row(text, csv_find_separator(text), keep_row, rows, error))
        return NULL;
    return g_steal_pointer(&rows);
}

void csv_append_quoted(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    g_string_append_c(out, '"');
}

void csv_append_text(GString *out, const char *text)
{
    /* Text that already begins with apostrophes gets one more, so that a reader can undo this. */
    char first = text[strspn(text, "' ")];
    g_autofree char *guarded =
        first && strchr("=+-@\t\r", first) ? g_strconcat("'", text, NULL) : NULL;
    text = guarded ? guarded : text;
    if (strpbrk(text, ",;\"\t\r\n") || *text == ' ' || g_str_has_suffix(text, " "))
        csv_append_quoted(out, text);
    else
        g_string_append(out, text);
}

const char *csv_unguarded(const char *cell)
{
    char first = cell[strspn(cell, "' ")];
    return cell + (*cell == '\'' && first && strchr("=+-@\t\r", first));
}
