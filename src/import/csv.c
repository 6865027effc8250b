/* Imports tables of parameters and times, as people, spreadsheets and other tools write them.
 * csv_header.c gives each column a role, and this file reads the rows by those roles. In the table
 * of Modular's kbench, the column `spec` holds the parameters. */
#include <math.h>
#include <string.h>

#include "base/csv_cells.h"
#include "base/error.h"
#include "base/numeral.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"
#include "import/csv_header.h"
#include "import/import.h"
#include "spec/tunableop.h"

typedef struct {
    Table *table;
    CsvText csv;       /* from the header on */
    CsvHeader *header; /* NULL until the header */
    GStrv headings;    /* as they are written */
    int row_count;     /* below the header */
    CsvNumbers *numbers;
    GPtrArray *known;   /* for each column, a map of its cells' text to TableCell */
    GPtrArray *problem; /* words: the names of a dialect's problem */
    GHashTable *ranks;  /* Modular's: what the ranks of one result share, to its row */
    GArray *cells, *samples, *metrics; /* of the row at hand */
    double spare_ms;                   /* of the row at hand */
} Loader;

/* Returns "" for a column that the table or the row lacks. */
static const char *cell_of(const Loader *loader, char **cells, int count, CsvRole role)
{
    int column = loader->header->at[role];
    return column >= 0 && column < count ? cells[column] : "";
}

static bool is_modular(const Loader *loader)
{
    return loader->header->at[CSV_ROLE_SPEC] >= 0;
}

static bool is_param(CsvRole role)
{
    return role == CSV_ROLE_PARAM || role == CSV_ROLE_PROBLEM;
}

/* Cells. */

static bool is_unclear(Loader *loader, int column, const char *cell)
{
    double number;
    return numeral_scan(cell).end > cell &&
           !csv_numbers_scan(loader->numbers, column, cell, &number);
}

static bool fail_number(Loader *loader, int column, const char *cell, GError **error)
{
    const CsvColumn *of = &loader->header->columns[column];
    const char *cause = of->role == CSV_ROLE_METRIC
                            ? "is no number; a parameter's column must stand before the time's"
                            : "is no time";
    double number;
    if (csv_numbers_read(loader->numbers, column, cell, &number))
        cause = "has no unit; name the column time_ms, or time (us) and the like";
    else if (is_unclear(loader, column, cell))
        cause = CSV_UNCLEAR_NUMBER;
    return fail_input(error, "%s: \"%s\" %s", of->param.name, cell, cause);
}

/* A cell's own unit wins over its column's. */
static bool parse_time(Loader *loader, int column, const char *cell, double *ms)
{
    double number;
    const char *unit = csv_numbers_scan(loader->numbers, column, cell, &number);
    if (!unit)
        return false;
    double scale =
        *unit ? units_time_scale(unit + strspn(unit, " ")) : loader->header->columns[column].scale;
    if (scale > 0)
        *ms = number * scale;
    return scale > 0;
}

static bool read_samples(Loader *loader, int column, char *cell, GError **error)
{
    char *rest = NULL;
    for (char *word = strtok_r(cell, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        double ms;
        if (!parse_time(loader, column, word, &ms))
            return fail_number(loader, column, word, error);
        g_array_append_val(loader->samples, ms);
    }
    return true;
}

/* The first column that fails a row gives its status. */
static void set_status(Result *result, Status status)
{
    if (result->status == STATUS_OK)
        result->status = status;
}

static bool parse_status(const char *cell, Result *result)
{
    Status status;
    if (!import_parse_status(cell, &status))
        return false;
    set_status(result, status);
    return true;
}

static void fail_result(const Loader *loader, int column, const char *cell, Status status,
                        Result *result)
{
    if (result->status != STATUS_OK)
        return;
    g_autofree char *cause = g_strdup_printf("%s is %s", loader->headings[column], cell);
    result->status = status;
    result->error = text_intern(cause);
}

static void read_outcome(const Loader *loader, int column, const char *cell, Result *result)
{
    const CsvOutcome *outcome = loader->header->columns[column].rule->outcomes;
    while (outcome->words && !csv_words_have(outcome->words, cell))
        outcome++;
    if (outcome->verified != VERIFIED_UNKNOWN)
        result->verified = outcome->verified;
    if (outcome->status != STATUS_OK)
        fail_result(loader, column, cell, outcome->status, result);
}

static bool read_param(Loader *loader, int column, const char *text, GError **error)
{
    GHashTable *known = loader->known->pdata[column];
    TableCell *cell = g_hash_table_lookup(known, text);
    if (!cell) {
        Binding binding = {loader->header->columns[column].param, value_missing()};
        /* Our own export has no thousands separators, so there 64,128 is a list. */
        if (loader->header->is_ours && loader->csv.separator == ',' &&
            g_regex_match_simple("^\\d+(,[1-9]\\d*)+$", text, 0, 0))
            binding.value = value_text(text);
        else if (!csv_numbers_read_value(loader->numbers, column, text, &binding.value, error))
            return fail_within(error, "%s", binding.param.name);
        /* Other tools write no lists, so in their tables 8,192 is a spreadsheet's 8192. */
        Numeral numeral = numeral_scan(text);
        if (loader->header->dialect && binding.value.type == VALUE_TEXT && numeral.separator &&
            !*numeral.end && numeral.value == floor(numeral.value) && fabs(numeral.value) < 0x1p53)
            binding.value = value_int((int64_t)numeral.value);
        cell = g_new(TableCell, 1);
        *cell = table_make_cell(loader->table, &binding);
        g_hash_table_insert(known, g_strdup(text), cell);
    }
    g_array_append_val(loader->cells, *cell);
    return true;
}

/* Other tools' columns may hold text. In a table of unknown origin, a column with nothing but text
 * is a parameter, such as a kernel's name. */
static bool read_text_metric(Loader *loader, int column, const char *cell, GError **error)
{
    CsvHeader *header = loader->header;
    if (is_unclear(loader, column, cell))
        return fail_number(loader, column, cell, error);
    if (header->dialect || is_modular(loader))
        return true;
    if (csv_numbers_count(loader->numbers, column))
        return fail_number(loader, column, cell, error);
    header->columns[column].role = CSV_ROLE_PARAM;
    return read_param(loader, column, cell, error);
}

static bool read_metric(Loader *loader, int column, const char *cell, Result *result,
                        GError **error)
{
    const CsvColumn *of = &loader->header->columns[column];
    Metric metric = {of->param.name, 0};
    const char *unit = csv_numbers_scan(loader->numbers, column, cell, &metric.value);
    if (!unit || (*unit && !g_str_equal(unit, "%")))
        return read_text_metric(loader, column, cell, error);
    if (of->role == CSV_ROLE_SPARE_TIME)
        loader->spare_ms = metric.value * of->scale;
    else if (of->rule && of->rule->unit)
        metric.value *= of->scale;
    double share = *unit ? metric.value / 100 : metric.value;
    if (of->rule && of->rule->wrong_above > 0 && !(share <= of->rule->wrong_above))
        fail_result(loader, column, cell, STATUS_WRONG, result);
    g_array_append_val(loader->metrics, metric);
    return true;
}

/* A column named error may also hold a measured error, except at the end of our own export. */
static bool read_error(Loader *loader, int column, const char *cell, Result *result, GError **error)
{
    double number;
    if (loader->header->at[CSV_ROLE_VERIFIED] < 0 &&
        csv_numbers_read(loader->numbers, column, cell, &number))
        return read_metric(loader, column, cell, result, error);
    result->error = csv_unguarded(cell);
    return true;
}

/* Reads a label such as gemm/BM=32/$M=256. A slash only begins a parameter where NAME= follows
 * it. */
static bool read_spec(Loader *loader, const char *spec, GError **error)
{
    static GRegex *start;
    if (g_once_init_enter(&start))
        g_once_init_leave(&start, g_regex_new("/(\\$?)([^/=$]+)=", 0, 0, NULL));
    g_auto(GStrv) parts = g_regex_split(start, spec, 0);
    if (!*parts)
        return fail_input(error, "its spec is empty");
    Run *run = loader->table->run;
    run->stem = run->stem ? run->stem : g_strdup(*parts);
    for (char **part = parts + 1; *part; part += 3) {
        Binding binding = {{text_intern(part[1]), *part[0] ? PARAM_RUNTIME : 0},
                           value_from_cell(part[2] ? part[2] : "")};
        TableCell cell = table_make_cell(loader->table, &binding);
        for (guint i = 0; i < loader->cells->len; i++) {
            if (g_array_index(loader->cells, TableCell, i).param == cell.param)
                return fail_input(error, "its spec gives %s twice", part[1]);
        }
        g_array_append_val(loader->cells, cell);
        if (!part[2])
            break;
    }
    return true;
}

static bool read_cell(Loader *loader, int column, char *cell, Result *result, GError **error)
{
    CsvRole role = loader->header->columns[column].role;
    bool is_known_layout = loader->header->dialect || loader->header->is_ours;
    if (!is_known_layout && (is_param(role) || role == CSV_ROLE_METRIC) &&
        csv_words_have("fail|failed|incorrect|wrong|mismatch", cell))
        fail_result(loader, column, cell, STATUS_WRONG, result);
    if (is_param(role))
        return !*cell || read_param(loader, column, cell, error);
    if (role == CSV_ROLE_SPEC)
        return read_spec(loader, cell, error);
    if (csv_cell_is_blank(cell))
        return true;
    switch (role) {
    case CSV_ROLE_TIME: /* Some tools write the failure in place of the time. */
        return parse_time(loader, column, cell, &result->time_ms) || parse_status(cell, result) ||
               fail_number(loader, column, cell, error);
    case CSV_ROLE_SAMPLES:
        return read_samples(loader, column, cell, error);
    case CSV_ROLE_METRIC:
    case CSV_ROLE_SPARE_TIME:
        return read_metric(loader, column, cell, result, error);
    case CSV_ROLE_STATUS:
        return parse_status(cell, result) ||
               fail_input(error, "\"%s\" is no status, such as ok, build-failed or run-failed",
                          cell);
    case CSV_ROLE_ERROR:
        return read_error(loader, column, cell, result, error);
    case CSV_ROLE_OUTCOME:
        read_outcome(loader, column, cell, result);
        return true;
    case CSV_ROLE_VERIFIED:
        result->verified = csv_words_have("true|yes|1", cell) ? VERIFIED_YES : VERIFIED_NO;
        return true;
    case CSV_ROLE_DEVICE:
        result->device = cell;
        return true;
    default: /* A first column without a name numbers the rows. */
        return !column || *loader->header->columns[column].param.name ||
               fail_input(error, "column %d holds \"%s\" but has no name", column + 1, cell);
    }
}

/* Rows. */

/* The rows of several ranks give one result: the slowest, or one without a time. */
static bool merge_rank(Loader *loader, char **cells, int count, Result result)
{
    char *key = g_strjoin("\n", cell_of(loader, cells, count, CSV_ROLE_MESH_INDEX),
                          cell_of(loader, cells, count, CSV_ROLE_NAME),
                          cell_of(loader, cells, count, CSV_ROLE_SPEC), NULL);
    void *found;
    if (!g_hash_table_lookup_extended(loader->ranks, key, NULL, &found)) {
        g_hash_table_insert(loader->ranks, key, GSIZE_TO_POINTER(table_size(loader->table)));
        return false;
    }
    g_free(key);
    size_t row = GPOINTER_TO_SIZE(found);
    const Row *kept = table_row(loader->table, row);
    import_normalise(&result, row);
    if (kept->status == STATUS_OK && !(result.time_ms <= kept->time_ms))
        table_put_cells(loader->table, row, &result, (const TableCell *)loader->cells->data,
                        (int)loader->cells->len);
    return true;
}

static bool check_shape(const Loader *loader, char **cells, int count, GError **error)
{
    const CsvHeader *header = loader->header;
    while (count > header->count && !*cells[count - 1])
        count--;
    bool too_few = false;
    for (int i = count; i < header->count; i++) {
        CsvRole role = header->columns[i].role;
        too_few |= role == CSV_ROLE_TIME || role == CSV_ROLE_SPEC || role == CSV_ROLE_OUTCOME ||
                   is_param(role);
    }
    if (too_few || count > header->count)
        return fail_input(error, "it has %d cells, and the header %d", count, header->count);
    if (csv_cell_is_total(*cells) && !*cell_of(loader, cells, count, CSV_ROLE_STATUS))
        return fail_input(error, "\"%s\" sums up other rows; remove that row", *cells);
    return true;
}

static bool read_row(Loader *loader, char **cells, int count, GError **error)
{
    Result result = {.status = STATUS_OK, .stage = STAGE_MEASURED, .time_ms = NAN};
    g_array_set_size(loader->cells, 0);
    g_array_set_size(loader->samples, 0);
    g_array_set_size(loader->metrics, 0);
    loader->spare_ms = NAN;
    for (int i = 0; i < MIN(count, loader->header->count); i++) {
        if (!read_cell(loader, i, cells[i], &result, error))
            return false;
    }
    result.samples = (const double *)loader->samples->data;
    result.sample_count = (int)loader->samples->len;
    result.metrics = (const Metric *)loader->metrics->data;
    result.metric_count = (int)loader->metrics->len;
    if (csv_cell_is_blank(cell_of(loader, cells, count, CSV_ROLE_TIME)))
        result.time_ms = result.sample_count ? stats_median(result.samples, result.sample_count)
                                             : loader->spare_ms;
    if (g_str_equal(cell_of(loader, cells, count, CSV_ROLE_NAME), "build"))
        result.status = STATUS_BUILT;
    if (!is_modular(loader) || !merge_rank(loader, cells, count, result))
        import_put_cells(loader->table, result, (const TableCell *)loader->cells->data,
                         (int)loader->cells->len);
    return true;
}

/* Headers. */

typedef struct {
    int column;
    char **headings;
    const char *first; /* interned */
    bool varies;
} Variety;

static bool find_variety(void *self, char **cells, int count, G_GNUC_UNUSED int line,
                         G_GNUC_UNUSED GError **error)
{
    Variety *variety = self;
    const char *cell = variety->column < count ? cells[variety->column] : "";
    if (!*cell || g_str_equal(cell, variety->headings[variety->column]))
        return true;
    if (!variety->first)
        variety->first = text_intern(cell);
    variety->varies = !g_str_equal(cell, variety->first);
    return !variety->varies;
}

typedef struct {
    const CsvHeader *header;
    GHashTable *points;
    guint repeats;
} Census;

static bool count_repeat(void *self, char **cells, int count, G_GNUC_UNUSED int line,
                         G_GNUC_UNUSED GError **error)
{
    Census *census = self;
    GString *point = g_string_new(NULL);
    for (int i = 0; i < MIN(count, census->header->count); i++) {
        if (is_param(census->header->columns[i].role))
            g_string_append_printf(point, "%s\n", cells[i]);
    }
    census->repeats += !g_hash_table_add(census->points, g_string_free(point, false));
    return true;
}

/* Counts the rows that have the parameters of an earlier one. */
static guint count_repeats(const Loader *loader)
{
    g_autoptr(GHashTable) points = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Census census = {loader->header, points, 0};
    csv_each_row(loader->csv, count_repeat, &census, NULL);
    return census.repeats;
}

/* The columns may have been moved, so one that tells rows apart is an axis wherever it stands. */
static void settle_axis_or_metric(Loader *loader, CsvColumn *column)
{
    guint repeats = count_repeats(loader);
    column->role = CSV_ROLE_PROBLEM;
    if (!repeats || count_repeats(loader) == repeats)
        column->role = CSV_ROLE_METRIC;
}

/* Settles the roles that depend on the rows. `cells` is the first. */
static void settle_roles(Loader *loader, char **cells, int count)
{
    for (int i = 0; i < loader->header->count; i++) {
        CsvColumn *column = &loader->header->columns[i];
        if (column->role == CSV_ROLE_PROBLEM_IF_VARIED) {
            Variety variety = {.column = i, .headings = loader->headings};
            csv_each_row(loader->csv, find_variety, &variety, NULL);
            column->role = variety.varies ? CSV_ROLE_PROBLEM : CSV_ROLE_NONE;
        } else if (column->role == CSV_ROLE_PROBLEM_OR_METRIC) {
            if (i >= count || numeral_scan(cells[i]).end == cells[i])
                column->role = CSV_ROLE_PROBLEM;
        }
    }
    for (int i = 0; i < loader->header->count; i++) {
        CsvColumn *column = &loader->header->columns[i];
        if (column->role == CSV_ROLE_PROBLEM_OR_METRIC)
            settle_axis_or_metric(loader, column);
        if (column->role == CSV_ROLE_PROBLEM)
            words_add(loader->problem, column->param.name);
    }
}

static void forget_header(Loader *loader)
{
    g_clear_pointer(&loader->header, g_free);
    g_clear_pointer(&loader->headings, g_strfreev);
    g_clear_pointer(&loader->numbers, csv_numbers_free);
    g_ptr_array_set_size(loader->known, 0);
    loader->row_count = 0;
}

static bool read_header(Loader *loader, char **cells, int count, GError **error)
{
    forget_header(loader);
    loader->header = csv_header_new(cells, count, error);
    if (!loader->header)
        return false;
    loader->headings = g_strdupv(cells);
    g_autofree bool *measured = g_new(bool, count);
    for (int i = 0; i < count; i++) {
        CsvRole role = loader->header->columns[i].role;
        measured[i] = role == CSV_ROLE_TIME || role == CSV_ROLE_SAMPLES ||
                      role == CSV_ROLE_METRIC || role == CSV_ROLE_SPARE_TIME;
        g_ptr_array_add(loader->known,
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free));
    }
    loader->numbers = csv_numbers_new(loader->csv, measured, count);
    return true;
}

/* A row of units may follow the header. It gives the time its unit, or must agree with it. */
static bool read_units(Loader *loader, const char *cell, GError **error)
{
    CsvColumn *time = &loader->header->columns[loader->header->at[CSV_ROLE_TIME]];
    double scale = csv_cell_time_unit(cell);
    if (time->scale > 0 && time->scale != scale)
        return fail_input(error, "%s has another unit here, %s", time->param.name, cell);
    time->scale = scale;
    return true;
}

static bool has_digit(char **cells)
{
    while (*cells && !strpbrk(*cells, G_CSET_DIGITS))
        cells++;
    return *cells != NULL;
}

static bool take_row(Loader *loader, char **cells, int count, GError **error)
{
    if (!loader->header)
        return read_header(loader, cells, count, error);
    /* Files that were joined repeat their header, and some tools write a table in parts. */
    if (g_strv_equal((const char **)cells, (const char **)loader->headings))
        return true;
    if (loader->header->dialect && csv_header_dialect(cells) == loader->header->dialect)
        return read_header(loader, cells, count, error);
    if (!loader->row_count) {
        const char *time = cell_of(loader, cells, count, CSV_ROLE_TIME);
        if (csv_cell_time_unit(time) > 0)
            return read_units(loader, time, error);
        /* Every result of another tool has a number, so this row only describes the columns. */
        if (loader->header->dialect && !has_digit(cells))
            return true;
        settle_roles(loader, cells, count);
    }
    loader->row_count++;
    return check_shape(loader, cells, count, error) && read_row(loader, cells, count, error);
}

static bool load_row(void *loader, char **cells, int count, int line, GError **error)
{
    return take_row(loader, cells, count, error) || fail_within(error, "line %d", line);
}

static void add_names(GString *note, const CsvHeader *header, CsvRole role, const char *lead)
{
    int time = header->at[CSV_ROLE_TIME];
    for (int i = time + 1; i < header->count; i++) {
        if (header->columns[i].role != role)
            continue;
        g_string_append_printf(note, "%s%s", lead, header->columns[i].param.name);
        lead = ", ";
    }
}

/* Only in a known layout is it certain that what follows the time was measured. */
static void describe_run(Loader *loader)
{
    const CsvHeader *header = loader->header;
    Run *run = loader->table->run;
    if (header->dialect) {
        run_set_fact(run, FACT_IMPORTED, header->dialect->name);
        run_set_fact(run, FACT_MEASURE, header->dialect->measure);
        import_set_problem(loader->table, words_lend(loader->problem));
        import_note_devices(loader->table);
    } else if (!is_modular(loader) && !header->is_ours) {
        g_autoptr(GString) note = g_string_new(NULL);
        add_names(note, header, CSV_ROLE_METRIC, "read as metrics, since they follow the time: ");
        if (note->len)
            add_names(note, header, CSV_ROLE_PARAM, "; read as parameters, since they hold text: ");
        run_set_fact(run, FACT_ASSUMED, note->len ? note->str : NULL);
    }
}

static bool load(CsvText csv, Table *table, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    g_autoptr(GPtrArray) problem = words_new();
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(TableCell));
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) metrics = metrics_new();
    Loader loader = {.table = table,
                     .csv = csv,
                     .known = known,
                     .problem = problem,
                     .ranks = ranks,
                     .cells = cells,
                     .samples = samples,
                     .metrics = metrics};
    bool ok = csv_each_row(csv, load_row, &loader, error);
    if (ok && loader.header)
        describe_run(&loader);
    forget_header(&loader);
    return ok;
}

static bool recognises_table(const ImportSource *source)
{
    CsvText csv;
    return !source->starts_as_json && csv_header_find(source->text, &csv);
}

static bool read_table(const ImportSource *source, Table *table, GError **error)
{
    CsvText csv;
    return csv_header_find(source->text, &csv) && load(csv, table, error);
}

static bool recognises_tunableop(const ImportSource *source)
{
    return !source->starts_as_json && tunableop_recognise(source->text);
}

static bool read_tunableop(const ImportSource *source, Table *table, GError **error)
{
    CsvText csv;
    g_autofree char *text = tunableop_make_table(source->text, &csv, error);
    if (!text || !load(csv, table, error))
        return false;
    return !table_size(table) || table_find_param(table, "solution") >= 0 ||
           fail_input(error,
                      "it is TunableOp's list of untuned shapes, which has no times; give it "
                      "to a run with --shapes");
}

const Importer importer_csv = {.name = "csv", .recognises = recognises_table, .read = read_table};
const Importer importer_tunableop = {
    .name = "tunableop", .recognises = recognises_tunableop, .read = read_tunableop};
