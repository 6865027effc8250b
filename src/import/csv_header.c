#include "import/csv_header.h"

#include <string.h>

#include "base/csv_cells.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

bool csv_words_have(const char *words, const char *text)
{
    for (size_t length = strlen(text); *words; words += *words == '|') {
        size_t size = strcspn(words, "|");
        if (size == length && !g_ascii_strncasecmp(words, text, size))
            return true;
        words += size;
    }
    return false;
}

static bool has_heading(char **cells, const char *words)
{
    while (*cells && !csv_words_have(words, *cells))
        cells++;
    return *cells != NULL;
}

/* Our own export of another tool's table keeps its headings, but is read as ours. */
const CsvDialect *csv_header_dialect(char **cells)
{
    for (const CsvDialect *dialect = csv_dialects; dialect->name; dialect++) {
        bool fits = true;
        for (size_t i = 0; fits && i < G_N_ELEMENTS(dialect->signature); i++)
            fits = !dialect->signature[i] || has_heading(cells, dialect->signature[i]);
        if (fits)
            return has_heading(cells, "samples_ms") ? NULL : dialect;
    }
    return NULL;
}

static const char *const role_names[] = {
    [CSV_ROLE_TIME] = "time_ms",        [CSV_ROLE_SAMPLES] = "samples_ms",
    [CSV_ROLE_STATUS] = "status",       [CSV_ROLE_ERROR] = "error",
    [CSV_ROLE_SPEC] = "spec",           [CSV_ROLE_NAME] = "name",
    [CSV_ROLE_MESH_INDEX] = "mesh_idx",
};

/* Returns how well a heading suits a role, or 0. Our own export puts a dot before a name of ours
 * that a parameter or a metric has taken. */
static int rate_heading(const char *heading, CsvRole role, double *scale)
{
    int dots = (int)strspn(heading, ".");
    *scale = 1;
    if (!g_ascii_strcasecmp(heading + dots, role_names[role]))
        return TIME_NAME_PLAIN + 1 + dots;
    TimeName fit = csv_heading_time(heading, scale);
    if (role == CSV_ROLE_TIME)
        return (int)fit;
    return role == CSV_ROLE_SAMPLES && *scale > 0 &&
           g_regex_match_simple("^samples[ _/([-]+(in )?[^ _/]+$", heading, G_REGEX_CASELESS, 0);
}

static bool names_time(char **cells, int line)
{
    enum { MOST_TITLE_ROWS = 50 };
    double scale;
    for (; *cells && line <= MOST_TITLE_ROWS; cells++) {
        if (rate_heading(*cells, CSV_ROLE_TIME, &scale) ||
            rate_heading(*cells, CSV_ROLE_SAMPLES, &scale))
            return true;
    }
    return false;
}

static int count_filled(char **cells)
{
    int count = 0;
    for (; *cells; cells++)
        count += **cells != '\0';
    return count;
}

/* A title or a row of data may hold a word such as Duration too. */
static bool is_clear_header(G_GNUC_UNUSED void *context, char **cells, int count, int line)
{
    if (csv_header_dialect(cells))
        return true;
    for (int i = 0; i < count; i++) {
        if (g_ascii_isdigit(*cells[i]))
            return false;
    }
    return count_filled(cells) > 1 && names_time(cells, line);
}

static bool is_first_header(void *is_past_title, char **cells, G_GNUC_UNUSED int count, int line)
{
    bool is_header = !*(bool *)is_past_title && names_time(cells, line);
    *(bool *)is_past_title |= count_filled(cells) > 1;
    return is_header;
}

bool csv_header_find(const char *text, CsvText *table)
{
    return csv_find_row(text, is_clear_header, NULL, table) ||
           csv_find_row(text, is_first_header, &(bool){false}, table);
}

/* Other tools' tables. */

static void apply_rule(CsvHeader *header, CsvColumn *column, const CsvRule *rule,
                       const GMatchInfo *match)
{
    column->rule = rule;
    column->role = rule->role;
    if (rule->role == CSV_ROLE_TIME && header->at[CSV_ROLE_TIME] >= 0)
        column->role = CSV_ROLE_METRIC;
    if (column->role == CSV_ROLE_TIME || column->role == CSV_ROLE_SPARE_TIME)
        csv_heading_time(column->param.name, &column->scale);
    if (rule->unit && column->scale == 0)
        column->scale = units_time_scale(rule->unit);
    if (rule->name) {
        g_autofree char *name = g_match_info_expand_references(match, rule->name, NULL);
        column->param.name = text_intern(name);
    }
}

static void assign_by_rules(CsvHeader *header)
{
    const CsvDialect *dialect = header->dialect;
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (const CsvRule *rule = dialect->rules; rule->pattern; rule++) {
        g_autofree char *whole = g_strdup_printf("^(?:%s)$", rule->pattern);
        g_ptr_array_add(patterns, g_regex_new(whole, G_REGEX_CASELESS, 0, NULL));
    }
    CsvRole usual = dialect->role;
    for (int i = 0; i < header->count; i++) {
        CsvColumn *column = &header->columns[i];
        bool is_read = *column->param.name && !csv_heading_is_remark(column->param.name);
        column->role = is_read ? usual : CSV_ROLE_NONE;
        for (guint k = 0; k < patterns->len && !column->rule; k++) {
            g_autoptr(GMatchInfo) match = NULL;
            if (g_regex_match(patterns->pdata[k], column->param.name, 0, &match))
                apply_rule(header, column, &dialect->rules[k], match);
        }
        if (column->rule && column->rule->role_after)
            usual = column->rule->role_after;
        if (column->role < CSV_ROLE_PARAM)
            header->at[column->role] = i;
    }
}

/* Some tools repeat a heading, as nvbench does with Noise. */
static void number_repeats(CsvHeader *header)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < header->count; i++) {
        Param *param = &header->columns[i].param;
        if (*param->name && !g_hash_table_add(seen, (char *)param->name)) {
            g_autofree char *name = g_strdup_printf("%s (column %d)", param->name, i + 1);
            param->name = text_intern(name);
        }
    }
}

/* Any other table. */

static bool check_repeats(const CsvHeader *header, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < header->count; i++) {
        const char *name = header->columns[i].param.name;
        if (*name && !g_hash_table_add(seen, (char *)name))
            return fail_input(error, "two columns are named %s", name);
    }
    return true;
}

static bool find_role(CsvHeader *header, CsvRole role, GError **error)
{
    int best = 0, rival = -1;
    double best_scale = 0;
    for (int i = 0; i < header->count; i++) {
        double scale;
        int fit = rate_heading(header->columns[i].param.name, role, &scale);
        if (fit > best) {
            best = fit;
            best_scale = scale;
            rival = -1;
            header->at[role] = i;
        } else if (fit && fit == best) {
            rival = i;
        }
    }
    if (!best)
        return true;
    CsvColumn *column = &header->columns[header->at[role]];
    column->role = role;
    column->scale = best_scale;
    return rival < 0 ||
           fail_input(error, "both \"%s\" and \"%s\" could be %s; keep or rename one",
                      column->param.name, header->columns[rival].param.name, role_names[role]);
}

static bool has_modular_time(const CsvHeader *header)
{
    int time = header->at[CSV_ROLE_TIME];
    return time >= 0 && !g_ascii_strncasecmp(header->columns[time].param.name, "met", 3);
}

static const CsvOutcome correctness[] = {
    {"true|yes|y|1|ok|pass|passed", .status = STATUS_OK},
    {.status = STATUS_WRONG},
};
static const CsvRule correctness_rule = {.outcomes = correctness};

/* Before the time, some of these names could be those of a setting. */
static bool tells_correctness(const char *heading, bool follows_time)
{
    return csv_words_have("correct|is_correct|correctness|passed|allclose", heading) ||
           (follows_time && csv_words_have("valid|is_valid|success", heading));
}

static bool is_left_out(const CsvHeader *header, int column, int time)
{
    const char *name = header->columns[column].param.name;
    if (!*name || (header->at[CSV_ROLE_SPEC] >= 0 && csv_words_have("iters|kbench_filter", name)))
        return true;
    return column > time && csv_heading_is_remark(name);
}

/* Our export ends in rank, error and verified. Returns how many columns stand before those. */
static int assign_our_ending(CsvHeader *header)
{
    static const char *const names[] = {"rank", "error", "verified"};
    int end = header->count;
    while (end && !*header->columns[end - 1].param.name)
        end--;
    int first = end - (int)G_N_ELEMENTS(names);
    if (!header->is_ours || first <= header->at[CSV_ROLE_SAMPLES])
        return header->count;
    for (int i = first; i < end; i++) {
        const char *name = header->columns[i].param.name;
        if (g_ascii_strcasecmp(name + strspn(name, "."), names[i - first]) != 0)
            return header->count;
    }
    header->columns[end - 1].role = CSV_ROLE_VERIFIED;
    header->at[CSV_ROLE_VERIFIED] = end - 1;
    return first;
}

/* compile_time_s and std_ms were measured, while timeout_s and sleep_ms are settings. */
static bool is_measured_time(const char *heading)
{
    double scale;
    bool names_the_time = csv_heading_time(heading, &scale);
    return scale > 0 &&
           (names_the_time ||
            g_regex_match_simple("^(?!.*(timeout|limit|budget))(.*(time|duration|latency)|"
                                 "(min|max|std|stdev|stddev|p\\d\\d)[ _(])",
                                 heading, G_REGEX_CASELESS, 0));
}

/* Parameters stand before the time and metrics after it, unless nothing stands before it. */
static void assign_the_rest(CsvHeader *header)
{
    int time = header->at[header->at[CSV_ROLE_TIME] < 0 ? CSV_ROLE_SAMPLES : CSV_ROLE_TIME];
    int error = header->at[CSV_ROLE_ERROR];
    if (header->is_ours && error >= 0 && error < time) {
        header->columns[error].role = CSV_ROLE_NONE;
        header->at[CSV_ROLE_ERROR] = -1;
    }
    bool has_params = false;
    int end = assign_our_ending(header);
    for (int i = 0; i < end; i++) {
        CsvColumn *column = &header->columns[i];
        const char *name = column->param.name;
        if (column->role != CSV_ROLE_NONE || is_left_out(header, i, time))
            continue;
        bool is_time = !header->is_ours && is_measured_time(name);
        bool is_outcome = !header->is_ours && tells_correctness(name, i > time);
        has_params |= i < time && !is_time && !is_outcome;
        if (is_outcome) {
            column->role = CSV_ROLE_OUTCOME;
            column->rule = &correctness_rule;
        } else if (is_time || header->at[CSV_ROLE_SPEC] >= 0 ||
                   (i > time && (has_params || header->is_ours))) {
            column->role = CSV_ROLE_METRIC;
            column->param.name = text_intern(name + (*name == '.'));
        } else {
            column->role = CSV_ROLE_PARAM;
        }
    }
}

static bool assign_by_headings(CsvHeader *header, GError **error)
{
    if (!check_repeats(header, error))
        return false;
    for (CsvRole role = CSV_ROLE_TIME; role <= CSV_ROLE_MESH_INDEX; role++) {
        bool applies =
            role < CSV_ROLE_SPEC ||
            (role == CSV_ROLE_SPEC ? has_modular_time(header) : header->at[CSV_ROLE_SPEC] >= 0);
        if (applies && !find_role(header, role, error))
            return false;
    }
    header->is_ours = header->at[CSV_ROLE_SAMPLES] == header->at[CSV_ROLE_TIME] + 2;
    assign_the_rest(header);
    return true;
}

CsvHeader *csv_header_new(char **cells, int count, GError **error)
{
    g_autofree CsvHeader *header = g_malloc(sizeof(CsvHeader) + count * sizeof(CsvColumn));
    *header = (CsvHeader){.dialect = csv_header_dialect(cells), .count = count};
    for (CsvRole role = 0; role < CSV_ROLE_PARAM; role++)
        header->at[role] = -1;
    for (int i = 0; i < count; i++) {
        const char *name = csv_unguarded(cells[i]);
        Param param = {text_intern(name + (*name == '$')), *name == '$' ? PARAM_RUNTIME : 0};
        header->columns[i] = (CsvColumn){.param = param};
    }
    if (header->dialect) {
        assign_by_rules(header);
        number_repeats(header);
    } else if (!assign_by_headings(header, error)) {
        return NULL;
    }
    return g_steal_pointer(&header);
}
