#include "spec/csv_table.h"

#include "base/csv.h"
#include "base/error.h"
#include "spec/values.h"

typedef struct {
    Spec *spec;
    const char *path;
    GPtrArray *groups;
    ColumnFilter *wants; /* NULL to read every column */
    void *context;
    int first_line; /* those before it are a title */
    char separator;
    GArray *header;  /* of Param, with no name if not read; empty before the first row */
    int line;        /* of the row that failed; 0 if the text is no CSV */
    GRegex *grouped; /* matches 1,024 and the like; NULL once a cell has had the warning */
} CsvTable;

static bool read_header(CsvTable *table, char **cells, int count, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < count; i++) {
        g_autofree char *name = g_strstrip(g_strdup(cells[i]));
        Param param;
        if (value_is_number(value_from_cell(name)))
            return fail_input(error, "%s is no name (the first row names the parameters)", name);
        bool named = space_parse_param(name, &param, NULL);
        Param checked;
        if (table->wants && !(named && table->wants(table->context, &param)))
            param.name = NULL;
        else if (!space_parse_new_param(name, seen, &checked, error))
            return false;
        g_array_append_val(table->header, param);
    }
    return true;
}

/* If commas do not separate the cells, a spreadsheet may have written 1,5 for 1.5. */
static Value read_cell(const char *cell, char separator)
{
    if (csv_unguarded(cell) != cell)
        return value_text(csv_unguarded(cell));
    g_autofree char *dotted = g_strdelimit(g_strdup(cell), ",", '.');
    Value number = value_from_cell(dotted);
    return separator != ',' && value_is_number(number) ? number : values_read_word(cell);
}

/* 1,024 may be a thousand, a fraction or a list, and so may 1.024 if semicolons separate the
 * cells. */
static void warn_of_grouping(CsvTable *table, const char *cell, Value value)
{
    if (!table->grouped || (table->separator != ';' && value_is_number(value_from_cell(cell))) ||
        !g_regex_match(table->grouped, cell, 0, NULL))
        return;
    g_autofree char *read = value_to_string(value);
    spec_warn(table->spec, "%s:%d: %s is read as the %s %s (write thousands with no separator)",
              table->path, table->line, cell, value_is_number(value) ? "number" : "text", read);
    table->grouped = NULL;
}

static bool read_cells(CsvTable *table, char **cells, int count, GError **error)
{
    GArray *group = group_new();
    g_ptr_array_add(table->groups, group);
    if (count > (int)table->header->len)
        return fail_input(error,
                          "%d cells, but the header has %u (the names must be in the first row)",
                          count, table->header->len);
    for (int i = 0; i < count; i++) {
        g_autofree char *cell = g_strstrip(g_strdup(cells[i]));
        if (!*cell || !g_array_index(table->header, Param, i).name)
            continue;
        Value value = read_cell(cell, table->separator);
        warn_of_grouping(table, cell, value);
        g_autoptr(GArray) values = values_of_one(value);
        group_add(group, g_array_index(table->header, Param, i), values);
    }
    return true;
}

/* Counts the cells up to the last that is not empty. */
static int count_filled(char **cells, int count)
{
    while (count && !*cells[count - 1])
        count--;
    return count;
}

/* A title has one cell, so the header is the first row with more, if there is one. */
static bool find_header(void *first_line, char **cells, int count, int line,
                        G_GNUC_UNUSED GError **error)
{
    if (!*(int *)first_line && count_filled(cells, count) > 1)
        *(int *)first_line = line;
    return true;
}

static bool read_row(void *context, char **cells, int count, int line, GError **error)
{
    CsvTable *table = context;
    if (line == 1 && count && g_str_has_prefix(cells[0], "sep=")) /* Excel's hint */
        return true;
    if (line < table->first_line)
        return true;
    table->line = line;
    bool ok = count >= (int)table->header->len ||
              fail_input(error, "only %d of the header's %u cells", count, table->header->len);
    count = count_filled(cells, count);
    if (ok && count)
        ok = (table->header->len ? read_cells : read_header)(table, cells, count, error);
    table->line = ok ? 0 : line;
    return ok;
}

bool csv_table_read_columns(Spec *spec, GPtrArray *groups, const SpecFile *file,
                            ColumnFilter *wants, void *context, GError **error)
{
    g_autoptr(GArray) header = g_array_new(false, false, sizeof(Param));
    g_autoptr(GRegex) grouped =
        g_regex_new("^-?[1-9]\\d{0,2}([,.' \u00a0\u202f]\\d{3})+([.,]\\d+)?$", 0, 0, NULL);
    CsvTable table = {spec,   file->path, groups, wants, context, 0, csv_find_separator(file->text),
                      header, 0,          grouped};
    if (wants)
        csv_each_row(file->text, table.separator, find_header, &table.first_line, NULL);
    if (!csv_each_row(file->text, table.separator, read_row, &table, error))
        return table.line ? fail_within(error, "%s:%d", file->path, table.line)
                          : fail_within(error, "%s", file->path);
    return true;
}

bool csv_table_read_shapes(Spec *spec, Subspace *subspace, const SpecFile *file, GError **error)
{
    if (!csv_table_read_columns(spec, subspace->groups, file, NULL, NULL, error))
        return false;
    return subspace->groups->len ||
           fail_input(error, "%s:1: no shapes (give a row of names, then a row a shape)",
                      file->path);
}
