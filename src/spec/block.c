#include "spec/block.h"

#include <string.h>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "spec/values.h"

/* Over all the groups of a file. A few short lines could otherwise ask for any amount of memory. */
enum { BLOCK_MAX_VALUES = 10 * VALUES_MAX };

/* Aliases and merges use one node many times. It is expanded once. */
typedef struct {
    const SpecReader *reader;
    GHashTable *values; /* Node to GArray */
    size_t total;
} Expansion;

/* Whether `text` is an expression, and more than a name, over parameters of `group` alone. */
static bool looks_derived(const char *text, const Node *group)
{
    g_autoptr(Expr) expr = strpbrk(text, "*/+-%(<>") ? expr_new(text, NULL) : NULL;
    if (!expr || !*expr_names(expr))
        return false;
    for (const char *const *name = expr_names(expr); *name; name++) {
        g_autofree char *runtime = g_strconcat("$", *name, NULL);
        if (!node_get(group, *name) && !node_get(group, runtime))
            return false;
    }
    return true;
}

static void warn_of_slips(const SpecReader *reader, const Node *group, int at, const GArray *values)
{
    const char *name = group->keys[at]->text;
    const Node *node = group->items[at];
    if (node->kind == NODE_MAP && node->count && !node_is_null(node->items[0]))
        reader_warn(reader, node, "%s: only the keys of a map are taken as values", name);
    for (unsigned i = 0; i < values->len; i++) {
        Value value = g_array_index(values, Value, i);
        if (value.type != VALUE_TEXT)
            continue;
        if (looks_derived(value.text, group))
            reader_warn(reader, node, "%s: %s stays text (to compute it, move it to derived)", name,
                        value.text);
        else if (node->kind == NODE_LIST && strchr(value.text, '(') && !strchr(value.text, ')'))
            reader_warn(reader, node, "%s: %s ends at a comma (put the whole item in quotes)", name,
                        value.text);
        else
            continue;
        return;
    }
}

/* Lends the values of the parameter `at` of `group`. */
static GArray *expand(Expansion *expansion, const Node *group, int at, GError **error)
{
    const Node *node = group->items[at];
    GArray *values = g_hash_table_lookup(expansion->values, node);
    if (values)
        return values;
    values = values_from_node(node, error);
    if (!values)
        return NULL;
    g_hash_table_insert(expansion->values, (void *)node, values);
    warn_of_slips(expansion->reader, group, at, values);
    expansion->total += values->len;
    if (expansion->total <= BLOCK_MAX_VALUES)
        return values;
    fail_input(error, "more than %d values in one file, which is the limit", BLOCK_MAX_VALUES);
    return NULL;
}

/* `seen` holds the names so far. */
static bool parse_new_param(const char *written, GHashTable *seen, Param *param, GError **error)
{
    return space_parse_param(written, param, error) &&
           (g_hash_table_add(seen, (void *)param->name) ||
            fail_input(error, "%s is given twice (with or without $, it is one name)",
                       param->name));
}

static bool read_group(Expansion *expansion, const Node *node, GArray *group, GError **error)
{
    const SpecReader *reader = expansion->reader;
    if (!reader_expect(reader, node, NODE_MAP, "a group such as {M: [256, 512]}", error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < node->count; i++) {
        const Node *key = node->keys[i];
        Param param;
        if (g_str_equal(key->text, "metadata"))
            continue;
        if (!parse_new_param(key->text, seen, &param, error))
            return reader_blame(reader, key, error);
        GArray *values = expand(expansion, node, i, error);
        if (!values) {
            fail_within(error, "%s", key->text);
            return reader_blame(reader, node->items[i], error);
        }
        group_add(group, param, values);
    }
    return true;
}

static Expansion expansion_start(const SpecReader *reader)
{
    return (Expansion){reader,
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref), 0};
}

static void expansion_clear(Expansion *expansion)
{
    g_hash_table_unref(expansion->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expansion, expansion_clear)

/* Lends the group, which joins `groups`. */
static GArray *add_group(Expansion *expansion, const Node *node, GPtrArray *groups, GError **error)
{
    GArray *group = group_new();
    g_ptr_array_add(groups, group);
    return read_group(expansion, node, group, error) ? group : NULL;
}

bool block_read_params(const SpecReader *reader, const Node *node, GError **error)
{
    g_auto(Expansion) expansion = expansion_start(reader);
    for (int i = 0; i < reader_count(node); i++) {
        if (!add_group(&expansion, reader_item(node, i), reader->block->groups, error))
            return false;
    }
    return true;
}

static bool check_counts(const SpecReader *reader, const Node *node, const GArray *group,
                         bool single, GError **error)
{
    for (unsigned i = 0; i < group->len; i++) {
        const Axis *axis = &g_array_index(group, Axis, i);
        if (!axis->values->len)
            return reader_fail(reader, node, error, "%s has no values", axis->param.name);
        if (single && axis->values->len > 1)
            return reader_fail(reader, node, error, "%s has %u values (move it to params)",
                               axis->param.name, axis->values->len);
    }
    return true;
}

bool block_read_constants(const SpecReader *reader, const Node *node, GError **error)
{
    Block *block = reader->block;
    if (!block->cross_where)
        block->cross_where = reader_where(reader, node);
    g_auto(Expansion) expansion = expansion_start(reader);
    return reader_expect(reader, node, NODE_MAP, "a map such as {DTYPE: float}", error) &&
           read_group(&expansion, node, block->constants, error) &&
           check_counts(reader, node, block->constants, true, error);
}

static bool read_entries(Expansion *expansion, const Node *node, GError **error)
{
    const SpecReader *reader = expansion->reader;
    if (!reader_expect(reader, node, NODE_LIST,
                       "a list of entries such as [{A: 1, B: 2}, {A: 2, B: 1}]", error))
        return false;
    GPtrArray *entries = group_list_new();
    g_ptr_array_add(reader->block->tied, entries);
    for (int i = 0; i < node->count; i++) {
        const GArray *entry = add_group(expansion, node->items[i], entries, error);
        if (!entry || !check_counts(reader, node->items[i], entry, false, error))
            return false;
    }
    if (!node->count)
        reader_warn(reader, node, "a group has no entries, so there are no points");
    return true;
}

bool block_read_groups(const SpecReader *reader, const Node *node, GError **error)
{
    g_free(reader->block->cross_where);
    reader->block->cross_where = reader_where(reader, node);
    g_auto(Expansion) expansion = expansion_start(reader);
    for (int i = 0; i < reader_count(node); i++) {
        if (!read_entries(&expansion, reader_item(node, i), error))
            return false;
    }
    return true;
}

bool block_read_rules(const SpecReader *reader, const Node *node, GError **error)
{
    for (int i = 0; i < reader_count(node); i++) {
        Formula rule;
        if (!reader_formula(reader, reader_item(node, i), &rule, error))
            return false;
        g_array_append_val(reader->block->rules, rule);
    }
    return true;
}

/* `read` holds the names that the derived values so far have read, this one's included. */
static bool check_order(const SpecReader *reader, const Node *key, const Derived *derived,
                        GHashTable *read, GError **error)
{
    for (const char *const *name = expr_names(derived->formula.expr); *name; name++)
        g_hash_table_add(read, (void *)*name);
    return !g_hash_table_contains(read, derived->param.name) ||
           reader_fail(reader, key, error,
                       "%s is used before it is computed (each may use only those above it)",
                       derived->param.name);
}

bool block_read_derived(const SpecReader *reader, const Node *node, GError **error)
{
    if (!reader_expect(reader, node, NODE_MAP, "a map such as {THREADS: BX*BY}", error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < node->count; i++) {
        Derived derived;
        if (!parse_new_param(node->keys[i]->text, seen, &derived.param, error))
            return reader_blame(reader, node->keys[i], error);
        if (!reader_formula(reader, node->items[i], &derived.formula, error))
            return false;
        derived.param.flags |= PARAM_DERIVED;
        g_array_append_val(reader->block->derived, derived);
        if (!check_order(reader, node->keys[i], &derived, read, error))
            return false;
    }
    return true;
}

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
        else if (!parse_new_param(name, seen, &checked, error))
            return false;
        g_array_append_val(table->header, param);
    }
    return true;
}

/* Where commas do not part the cells, a spreadsheet may have written 1,5 for 1.5. */
static Value read_cell(const char *cell, char separator)
{
    if (csv_unguarded(cell) != cell)
        return value_text(csv_unguarded(cell));
    g_autofree char *dotted = g_strdelimit(g_strdup(cell), ",", '.');
    Value number = value_from_cell(dotted);
    return separator != ',' && value_is_number(number) ? number : values_read_word(cell);
}

/* 1,024 may be a thousand, a fraction or a list, and so may 1.024 where semicolons part cells. */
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

/* Up to the last that is not empty. */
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

bool block_read_columns(Spec *spec, GPtrArray *groups, const SpecFile *file, ColumnFilter *wants,
                        void *context, GError **error)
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

bool block_read_csv(Spec *spec, Block *block, const SpecFile *file, GError **error)
{
    if (!block_read_columns(spec, block->groups, file, NULL, NULL, error))
        return false;
    return block->groups->len ||
           fail_input(error, "%s:1: no shapes (give a row of names, then a row a shape)",
                      file->path);
}
