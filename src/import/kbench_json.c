/* What export_json.c writes. A run's number, tags, folder and command line belong to the history
 * that made it, and are not taken over. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "export/export.h"
#include "import/import.h"

/* Never NULL. What is not text is left out. */
static GStrv texts_of(json_object *list)
{
    GStrv texts = g_new0(char *, json_length(list) + 1);
    for (size_t i = 0, count = 0; i < json_length(list); i++) {
        if (json_as_text(json_at(list, i)))
            texts[count++] = g_strdup(json_as_text(json_at(list, i)));
    }
    return texts;
}

/* JSON has no number for inf or nan, so the row spells those out beside their nulls. */
static Value exact_value(json_object *row, const char *group, JsonMember member)
{
    const char *text = json_get_text(json_get(json_get(row, "non_finite"), group), member.key);
    double number = 0;
    return text && number_parse(text, &number) ? value_float(number) : json_as_value(member.val);
}

/* The $ is a row's own, since one group of a spec may write it and another not. */
static unsigned flags_of(const char *name, const char *label, json_object *declared)
{
    g_autofree char *marked = g_strconcat("/$", name, "=", NULL);
    g_autofree char *bare = g_strconcat("/", name, "=", NULL);
    unsigned flags = strstr(label, marked) ? PARAM_RUNTIME : 0;
    for (size_t i = 0; i < json_length(declared); i++) {
        json_object *param = json_at(declared, i);
        if (g_strcmp0(json_get_text(param, "name"), name))
            continue;
        bool runtime = json_get_bool(param, "runtime") && (flags || !strstr(label, bare));
        return (runtime ? PARAM_RUNTIME : 0) |
               (json_get_bool(param, "derived") ? PARAM_DERIVED : 0) |
               (json_get_bool(param, "shape") ? PARAM_SHAPE : 0);
    }
    return flags;
}

static void read_columns(ImportRow *entry, json_object *row, json_object *declared)
{
    const char *label = json_get_text(row, "point");
    JSON_FOR_MEMBERS (json_get(row, "params"), param) {
        import_row_bind(entry, param.key, exact_value(row, "params", param));
        g_array_index(entry->bindings, Binding, entry->bindings->len - 1).param.flags =
            flags_of(param.key, label ? label : "", declared);
    }
    JSON_FOR_MEMBERS (json_get(row, "metrics"), metric) {
        Value value = exact_value(row, "metrics", metric);
        import_row_measure(entry, metric.key,
                           value_is_number(value) ? value_as_double(value) : NAN);
    }
}

static bool check_row(json_object *row, GError **error)
{
    return json_require(row, "params", json_type_object, error) &&
           json_require(row, "status", json_type_string, error) &&
           json_allow(row, "time_ms", json_type_double, error) &&
           json_allow(row, "metrics", json_type_object, error) &&
           json_allow(row, "stage", json_type_string, error);
}

static const char *join_words(json_object *list)
{
    g_auto(GStrv) words = texts_of(list);
    g_autofree char *joined = g_strjoinv(" ", words);
    return *joined ? text_intern(joined) : NULL;
}

/* Reads one of RESULT_FIELDS. Text is borrowed from `row`. */
static bool read_field(json_object *row, const char *key, FieldType type, void *field,
                       GError **error)
{
    json_object *member = json_get(row, key);
    const char *text = json_as_text(member);
    switch (type) {
    case FIELD_NUMBER:
        *(double *)field = json_as_number(member);
        break;
    case FIELD_INTEGER:
        *(int64_t *)field = json_get_int(row, key);
        break;
    case FIELD_TEXT:
        *(const char **)field = text;
        break;
    case FIELD_WORDS:
        *(const char **)field = join_words(member);
        break;
    case FIELD_STATUS:
        if (text && !import_parse_status(text, field))
            return fail_input(error, "%s is not a status", text);
        break;
    case FIELD_STAGE:
        if (text && !stage_parse(text, field))
            return fail_input(error, "%s is not a stage", text);
        break;
    case FIELD_VERIFIED:
        if (json_object_is_type(member, json_type_boolean))
            *(Verified *)field = json_object_get_boolean(member) ? VERIFIED_YES : VERIFIED_NO;
        break;
    }
    return true;
}

static bool read_row(ImportRow *entry, json_object *row, void *declared, GError **error)
{
    if (!check_row(row, error))
        return false;
#define READ_FIELD(name, c_type, type)                                                             \
    if (!read_field(row, #name, type, &entry->result.name, error))                                 \
        return false;
    RESULT_FIELDS(READ_FIELD)
    read_columns(entry, row, declared);
    return import_row_add_samples(entry, row, "samples_ms", 1, error);
}

/* From a run or a row. With no `problem` the split is left to be guessed. */
static void read_split(Table *table, json_object *json)
{
    if (!json_get_typed(json, "problem", json_type_array))
        return;
    Split *split = table->run->split = g_new(Split, 1);
    *split = (Split){texts_of(json_get(json, "problem")), json_get_bool(json, "guessed"), true};
    for (int i = 0; i < (int)table->params->len; i++) {
        Param param = table_param(table, i)->param;
        split->plain &= (param.flags & PARAM_DERIVED) || split_is_problem(split, param.name);
    }
    if (json_get_typed(json, "plain", json_type_boolean))
        split->plain = json_get_bool(json, "plain");
}

static void read_objective(Run *run, json_object *json)
{
    const char *objective = json_get_text(json, "objective");
    run->objective = objective_named(objective, json_get_bool(json, "maximise"));
}

static void read_circumstances(Run *run, json_object *json)
{
    JSON_FOR_MEMBERS (json_get(json, "facts"), fact)
        run_set_fact(run, fact.key, json_as_text(fact.val));
    const char *state = json_get_text(json, "state"), *stem = json_get_text(json, "stem");
    if (state && run_state_parse(state, &run->state) && run_state_is_live(run->state))
        run->state = RUN_STOPPED;
    if (stem) {
        g_free(run->stem);
        run->stem = g_strdup(stem);
    }
    run->ended = json_get_date(json, "ended");
    double elapsed = json_get_number(json, "elapsed_s");
    run->progress.elapsed = elapsed > 0 && elapsed < G_MAXINT ? elapsed : 0;
    for (Spent spent = 0; spent < SPENT_COUNT; spent++) {
        double seconds = json_get_number(json_get(json, "spent_s"), spent_name(spent));
        run->progress.spent[spent] = seconds > 0 && seconds < G_MAXINT ? seconds : 0;
    }
}

/* Rows are written in order of rank; these put them back in the mesh's. */
static void read_positions(Table *table, json_object *positions)
{
    if (json_length(positions) != table_size(table))
        return;
    for (size_t i = 0; i < table_size(table); i++) {
        Value position = json_as_value(json_at(positions, i));
        if (position.type == VALUE_INT && position.i >= 0 && position.i < INT64_MAX)
            g_array_index(table->rows, Row, i).position = position.i;
    }
}

static bool recognises_json(const ImportSource *source)
{
    return json_get_typed(source->json, "run", json_type_object) &&
           json_get(source->json, "results");
}

static bool read_json(const ImportSource *source, Table *table, GError **error)
{
    json_object *run = json_get(source->json, "run");
    if (json_get_number(run, "layout") > JSON_LAYOUT)
        return fail_input(error, "a newer kbench wrote this file; it needs that version");
    if (!import_rows(table, source->json, "results", read_row, json_get(run, "params"), error))
        return false;
    import_set_name(table, json_get_text(run, "name"));
    import_set_date(table, json_get_date(run, "started"));
    read_circumstances(table->run, run);
    read_positions(table, json_get(run, "positions"));
    read_split(table, run);
    read_objective(table->run, run);
    return true;
}

static json_object *first_line(const char *text)
{
    text += strspn(text, " \t\n");
    return *text == '{' ? json_parse(text, strcspn(text, "\n")) : NULL;
}

static bool recognises_lines(const ImportSource *source)
{
    g_autoptr(json_object) row = first_line(source->text);
    return json_get(row, "params") && json_get(row, "status");
}

static bool read_line(Table *table, const char *line, size_t size, GError **error)
{
    if (strspn(line, " \t") == size)
        return true;
    g_autoptr(json_object) row = json_parse(line, size);
    g_autoptr(ImportRow) entry = import_row_new();
    if (!row)
        return fail_input(error, "it is not a whole JSON object");
    if (!read_row(entry, row, NULL, error))
        return false;
    import_row_put(entry, table);
    return true;
}

static bool read_lines(const ImportSource *source, Table *table, GError **error)
{
    const char *line = source->text;
    for (size_t number = 1; *line; number++) {
        size_t size = strcspn(line, "\n");
        if (!read_line(table, line, size, error))
            return fail_within(error, "line %zu", number);
        line += size + (line[size] == '\n');
    }
    g_autoptr(json_object) first = first_line(source->text);
    const char *label = json_get_text(first, "point");
    g_autofree char *stem = label ? g_strndup(label, strcspn(label, "/")) : NULL;
    import_set_name(table, stem);
    read_split(table, first);
    return true;
}

const Importer importer_kbench_json = {
    .name = "json", .recognises = recognises_json, .read = read_json};
const Importer importer_kbench_jsonl = {
    .name = "jsonl", .recognises = recognises_lines, .read = read_lines};
