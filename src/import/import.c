#include "import/import.h"

#include <json_tokener.h>
#include <math.h>
#include <string.h>

#include "analysis/rank.h"
#include "base/csv.h"
#include "base/error.h"
#include "base/file.h"
#include "base/gzip.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/words.h"
#include "db/results.h"

enum { LARGEST_FILE = G_MAXINT - 1, DEEPEST_JSON = 64 };

static const Importer *const importers[] = {
    &importer_kbench_json,
    &importer_kbench_jsonl,
    &importer_kernel_tuner,
    &importer_t4,
    &importer_ktt,
    &importer_nvbench,
    &importer_google_benchmark,
    &importer_hyperfine,
    &importer_xla,
    &importer_tunableop,
    &importer_ncu,
    &importer_csv,
    NULL,
};

bool import_parse_status(const char *spelling, Status *status)
{
    /* The spellings are in lower case, and have only their letters and digits. */
    static const char *const spellings[STATUS_COUNT] = {
        [STATUS_OK] = " ok correct success passed pass valid ",
        [STATUS_BUILT] = " built ",
        [STATUS_BUILD_FAILED] = " buildfailed compile compilefailed compileerror compilationfailed "
                                "compilationfailedconfig ",
        [STATUS_RUN_FAILED] = " runfailed runtime runtimefailed runtimeerror runtimefailedconfig "
                              "errorconfig error failed fail failure crashed ",
        [STATUS_TIMEOUT] = " timeout timedout ",
        [STATUS_WRONG] = " wrong incorrect correctness verificationfailed ",
        [STATUS_NO_RESULT] = " noresult ",
        [STATUS_SKIPPED] = " skipped skip constraints invalid invalidconfig ",
    };
    char word[32] = " ";
    size_t size = 1;
    for (; *spelling && size < sizeof word - 2; spelling++) {
        if (!strchr("-_ ", *spelling))
            word[size++] = g_ascii_tolower(*spelling);
    }
    word[size] = ' ';
    for (int i = 0; i < STATUS_COUNT; i++) {
        if (strstr(spellings[i], word)) {
            *status = (Status)i;
            return true;
        }
    }
    return false;
}

void import_normalise(Result *result, size_t position)
{
    result->position = (int64_t)position;
    if (result->status == STATUS_OK && !(isfinite(result->time_ms) && result->time_ms > 0)) {
        result->status = STATUS_NO_RESULT;
        result->error = result->error ? result->error : "the file gives no usable time";
    }
    if (result->status != STATUS_OK)
        result->time_ms = NAN;
}

void import_put(Table *table, Result result)
{
    import_normalise(&result, table_size(table));
    table_put(table, table_size(table), &result);
}

void import_put_cells(Table *table, Result result, const TableCell *cells, int count)
{
    import_normalise(&result, table_size(table));
    table_put_cells(table, table_size(table), &result, cells, count);
}

static char *decode(const char *bytes, size_t size, GError **error)
{
    if (history_has_magic(bytes, size))
        fail_input(error, "a history is read only from a plain file: unpack it, or copy it to one");
    else if (g_str_has_prefix(bytes, "PK\3\4"))
        fail_input(error, "it is a workbook or a zip archive; save the table as CSV");
    else
        return text_decode(bytes, size, error);
    return NULL;
}

static int line_at(const char *text, const char *at)
{
    int line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

/* Parses the JSON value at `start`, which is within `text`, and sets `end` past it. */
static json_object *parse_json(const char *text, const char *start, const char **end,
                               GError **error)
{
    size_t size = strlen(start);
    json_tokener *tokener = json_tokener_new_ex(DEEPEST_JSON);
    json_object *json = json_tokener_parse_ex(tokener, start, (int)size + 1);
    enum json_tokener_error cause = json_tokener_get_error(tokener);
    *end = start + MIN(json_tokener_get_parse_end(tokener), size);
    json_tokener_free(tokener);
    if (!json)
        fail_input(error, "line %d: the JSON is damaged: %s", line_at(text, *end),
                   json_tokener_error_desc(cause));
    return json;
}

static const Importer *find_importer(const ImportSource *source)
{
    const Importer *const *importer = importers;
    while (*importer && !(*importer)->recognises(source))
        importer++;
    return *importer;
}

static bool read_source(const Importer *importer, const ImportSource *source, Table *table,
                        GError **error)
{
    run_set_fact(table->run, FACT_IMPORTED, importer->name);
    return importer->read(source, table, error) &&
           (table_size(table) || fail_input(error, "it holds no results"));
}

static const char *find_opening_brace(const char *text)
{
    const char *found = strstr(text, "\n{");
    return found ? found + 1 : NULL;
}

/* A JsonReport is a JSON document that may lie among other output, as when a benchmark's standard
 * output was saved. */
typedef struct {
    json_object *json; /* NULL if none was found */
    const Importer *importer;
    GError *damage; /* of the first document that does not parse */
} JsonReport;

static void json_report_clear(JsonReport *report)
{
    json_object_put(report->json);
    g_clear_error(&report->damage);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonReport, json_report_clear)

/* Tries the start of the text, and then each line that begins with a brace. */
static bool find_report(const ImportSource *source, JsonReport *report, GError **error)
{
    enum { MOST_TRIES = 10000 };
    const char *start = source->starts_as_json ? source->text : find_opening_brace(source->text);
    for (int tries = 0; start && tries < MOST_TRIES; tries++) {
        const char *end;
        g_autoptr(json_object) json =
            parse_json(source->text, start, &end, report->damage ? NULL : &report->damage);
        const Importer *importer =
            json ? find_importer(&(ImportSource){"", json, true, NULL}) : NULL;
        if (importer && report->importer &&
            (importer != report->importer || !importer->repeats_itself))
            return fail_input(error,
                              "line %d: a second report begins here; give each a file of its own",
                              line_at(source->text, start));
        if (importer) {
            json_object_put(report->json);
            report->json = g_steal_pointer(&json);
            report->importer = importer;
            g_clear_error(&report->damage);
        }
        start = find_opening_brace(MAX(end - 1, start));
    }
    return true;
}

static bool read_text(const char *text, const char *path, Table *table, GError **error)
{
    ImportSource source = {.text = text, .starts_as_json = csv_is_json(text), .path = path};
    g_auto(JsonReport) report = {0};
    if (!text[strspn(text, " \t\r\n")])
        return fail_input(error, "it is empty");
    if (importer_kbench_jsonl.recognises(&source))
        return read_source(&importer_kbench_jsonl, &source, table, error);
    if (!find_report(&source, &report, error))
        return false;
    /* Damage that follows a whole report may be a later report that was cut short. */
    if (report.json && !report.damage) {
        source.json = report.json;
        return read_source(report.importer, &source, table, error);
    }
    const Importer *importer = report.json ? NULL : find_importer(&source);
    if (importer)
        return read_source(importer, &source, table, error);
    if (report.damage)
        return fail_input(error, "%s", report.damage->message);
    if (source.starts_as_json || find_opening_brace(text))
        return fail_input(
            error, "it is JSON, but in no format that kbench imports (man kbench lists them)");
    if (strstr(text, "\nBenchmark ") && strstr(text, " Iterations"))
        return fail_input(error,
                          "it is Google Benchmark's console output; use --benchmark_format=json");
    return csv_check_text(text, error) &&
           fail_input(error, "it is not JSON, nor a table with a column of times such as time_ms "
                             "or \"time (us)\"");
}

static void complete_run(Table *table, const char *path)
{
    Run *run = table->run;
    if (!run->name)
        run->name = g_path_get_basename(path);
    if (!run->stem)
        run->stem = g_strndup(run->name, strcspn(run->name, "."));
    if (run_state_is_live(run->state))
        run->state = RUN_DONE;
    run->results = (int64_t)table_size(table);
    run->ok = run->failed = 0;
    for (size_t row = 0; row < table_size(table); row++) {
        run->ok += table_row(table, row)->status == STATUS_OK;
        run->failed += status_is_failure(table_row(table, row)->status);
    }
    run->progress.finished = run->results;
    run->progress.total = MAX(run->progress.total, run->results);
}

bool import_is_named_like_results(const char *path)
{
    return g_regex_match_simple("^[^=<>]*\\.(csv|tsv|jsonl?|gz|db)$", path,
                                G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static Table *read_history(const char *path, GError **error)
{
    g_autoptr(History) history = history_open(path, HISTORY_READ, error);
    g_autoptr(GPtrArray) runs = history ? history_list_runs(history, error) : NULL;
    if (runs && !runs->len)
        fail_input(error, "%s: the history holds no run", path);
    if (!runs || !runs->len)
        return NULL;
    Table *table = history_load_table(history, ((Run *)runs->pdata[runs->len - 1])->id, error);
    if (!table)
        return NULL;
    Run *run = table->run;
    g_autofree char *choice = g_strdup_printf(
        "the newest of its %u runs is taken; with --db, any can be named", runs->len);
    run_set_fact(run, FACT_ASSUMED, runs->len > 1 ? choice : NULL);
    run->id = 0;
    if (run_state_is_live(run->state))
        run->state = RUN_STOPPED;
    return table;
}

Table *import_file(const char *path, char **digest, GError **error)
{
    if (!digest && history_is_file(path))
        return read_history(path, error);
    size_t size;
    g_autofree char *bytes = gzip_read_file(path, LARGEST_FILE, &size, error);
    if (!bytes)
        return NULL;
    g_autofree char *text = decode(bytes, size, error);
    g_clear_pointer(&bytes, g_free);
    g_autoptr(Table) table = table_new(run_new());
    if (!text || !read_text(text, path, table, error)) {
        fail_within(error, "%s", path);
        return NULL;
    }
    complete_run(table, path);
    if (digest)
        *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_steal_pointer(&table);
}

Table *import_text(const char *text, const char *path, const char *format, GError **error)
{
    g_autoptr(Table) table = table_new(run_new());
    if (!read_text(text, path, table, error))
        return NULL;
    const char *found = run_fact(table->run, FACT_IMPORTED);
    if (!g_str_equal(found, format)) {
        fail_input(error, "its format is %s, not %s", found, format);
        return NULL;
    }
    complete_run(table, path);
    return g_steal_pointer(&table);
}

ImportRow *import_row_new(void)
{
    ImportRow *row = g_new(ImportRow, 1);
    *row = (ImportRow){.result = {.status = STATUS_OK, .stage = STAGE_MEASURED, .time_ms = NAN},
                       .bindings = g_array_new(false, false, sizeof(Binding)),
                       .samples = g_array_new(false, false, sizeof(double)),
                       .metrics = metrics_new()};
    return row;
}

void import_row_free(ImportRow *row)
{
    g_array_unref(row->bindings);
    g_array_unref(row->samples);
    g_array_unref(row->metrics);
    g_free(row);
}

bool import_row_has(const ImportRow *row, const char *name)
{
    for (guint i = 0; i < row->bindings->len; i++) {
        if (g_str_equal(g_array_index(row->bindings, Binding, i).param.name, name))
            return true;
    }
    return false;
}

void import_row_bind(ImportRow *row, const char *name, Value value)
{
    g_autoptr(GString) unique = g_string_new(name);
    while (!unique->len || import_row_has(row, unique->str))
        g_string_append_c(unique, '_');
    Binding binding = {{text_intern(unique->str), 0}, value};
    g_array_append_val(row->bindings, binding);
}

void import_row_measure(ImportRow *row, const char *name, double value)
{
    if (!isnan(value))
        metrics_set(row->metrics, name, value);
}

void import_row_fail(ImportRow *row, Status status, const char *cause)
{
    row->result.status = status;
    row->result.error = cause ? text_intern(cause) : NULL;
}

void import_row_add_sample(ImportRow *row, double ms)
{
    if (isfinite(ms) && ms >= 0)
        g_array_append_val(row->samples, ms);
    else if (row->result.status == STATUS_OK)
        import_row_fail(row, STATUS_NO_RESULT, "a sample is negative or not finite");
}

bool import_row_add_samples(ImportRow *row, json_object *object, const char *key, double scale,
                            GError **error)
{
    json_object *list = json_get(object, key);
    for (size_t i = 0; i < json_length(list); i++) {
        json_object *item = json_at(list, i);
        if (item && isnan(json_as_number(item)) && !json_object_is_type(item, json_type_double))
            return fail_input(error, "%s[%zu] must be a number", key, i);
        import_row_add_sample(row, json_as_number(item) * scale);
    }
    return json_allow(object, key, json_type_array, error);
}

void import_row_put(const ImportRow *row, Table *table)
{
    g_autoptr(Point) point = point_new((int)row->bindings->len);
    for (int i = 0; i < point->count; i++)
        point->bindings[i] = g_array_index(row->bindings, Binding, i);
    Result result = row->result;
    result.point = point;
    result.samples = (const void *)row->samples->data;
    result.sample_count = (int)row->samples->len;
    result.metrics = (const void *)row->metrics->data;
    result.metric_count = (int)row->metrics->len;
    if (isnan(result.time_ms))
        result.time_ms = stats_median(result.samples, row->samples->len);
    import_put(table, result);
}

bool import_rows(Table *table, json_object *object, const char *key, ImportRowReader *read,
                 void *context, GError **error)
{
    json_object *list = json_get(object, key);
    for (size_t i = 0; i < json_length(list); i++) {
        if (!json_object_is_type(json_at(list, i), json_type_object))
            return fail_input(error, "%s[%zu] must be an object", key, i);
        g_autoptr(ImportRow) row = import_row_new();
        if (!read(row, json_at(list, i), context, error))
            return fail_within(error, "%s[%zu]", key, i);
        import_row_put(row, table);
    }
    return json_require(object, key, json_type_array, error);
}

void import_rank_as_tuning(Table *table, const char *objective)
{
    Run *run = table->run;
    run->split = g_new(Split, 1);
    *run->split = (Split){.problem = g_new0(char *, 1)};
    if (objective && table_find_metric(table, objective) >= 0) {
        run->objective = objective_guess(objective);
    }
}

void import_leave_unranked(Table *table)
{
    Split *split = table->run->split = g_new(Split, 1);
    *split = (Split){.problem = g_new0(char *, table->params->len + 1), .plain = true};
    for (int i = 0; i < (int)table->params->len; i++)
        split->problem[i] = g_strdup(table_param(table, i)->param.name);
}

void import_set_problem(Table *table, const char *const *names)
{
    GPtrArray *problem = words_new();
    for (int i = 0; i < (int)table->params->len; i++) {
        const char *name = table_param(table, i)->param.name;
        if (g_strv_contains(names, name))
            words_add(problem, name);
    }
    Split *split = table->run->split = g_new0(Split, 1);
    split->plain = problem->len == table->params->len;
    split->problem = words_finish(problem);
}

void import_note_devices(Table *table)
{
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    for (size_t i = 0; i < table_size(table); i++) {
        const char *model = table_row(table, i)->device;
        if (model && !g_ptr_array_find(models, model, NULL))
            g_ptr_array_add(models, (char *)model);
    }
    g_ptr_array_add(models, NULL);
    g_autofree char *all = g_strjoinv(", ", (GStrv)models->pdata);
    run_set_fact(table->run, FACT_DEVICE, *all ? all : NULL);
}

void import_set_name(Table *table, const char *name)
{
    if (!name || !*name)
        return;
    g_free(table->run->name);
    g_free(table->run->stem);
    table->run->name = g_strdup(name);
    table->run->stem = g_strdup(name);
}

void import_set_date(Table *table, double started)
{
    if (started > 0)
        table->run->started = started;
}
