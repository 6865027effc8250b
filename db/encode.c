#include "db/encode.h"

#include <json_tokener.h>
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/json_read.h"
#include "base/number.h"
#include "base/text.h"
#include "results/dictionary.h"

static void append_number(GString *out, double number)
{
    if (isnan(number))
        g_string_append(out, "null");
    else if (isinf(number))
        g_string_append(out, number < 0 ? "-9e999" : "9e999");
    else
        number_append(out, number);
}

static void append_comma(GString *out, size_t index)
{
    if (index)
        g_string_append_c(out, ',');
}

static void append_numbers(GString *out, const double *numbers, size_t count)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < count; i++) {
        append_comma(out, i);
        append_number(out, numbers[i]);
    }
    g_string_append_c(out, ']');
}

static void append_metrics(GString *out, const GArray *metrics)
{
    g_string_append_c(out, '{');
    for (guint i = 0; i < metrics->len; i++) {
        append_comma(out, i);
        json_append_bytes(out, g_array_index(metrics, Metric, i).name);
        g_string_append_c(out, ':');
        append_number(out, g_array_index(metrics, Metric, i).value);
    }
    g_string_append_c(out, '}');
}

Value encode_numbers(GString *out, const double *numbers, size_t count)
{
    append_numbers(g_string_truncate(out, 0), numbers, count);
    return sql_text(count ? out->str : NULL);
}

Value encode_metrics(GString *out, const GArray *metrics)
{
    append_metrics(g_string_truncate(out, 0), metrics);
    return sql_text(metrics->len ? out->str : NULL);
}

Value encode_readings(GString *out, const GPtrArray *readings)
{
    g_string_assign(out, "[");
    for (guint i = 0; i < readings->len; i++) {
        const Reading *reading = readings->pdata[i];
        append_comma(out, i);
        g_string_append(out, "{\"samples\":");
        append_numbers(out, (const double *)reading->samples->data, reading->samples->len);
        g_string_append(out, ",\"metrics\":");
        append_metrics(out, reading->metrics);
        if (reading->input_id)
            json_append_bytes(g_string_append(out, ",\"input_id\":"), reading->input_id);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
    return sql_text(readings->len ? out->str : NULL);
}

Value encode_texts(GString *out, char *const *texts, size_t count)
{
    g_string_assign(out, "[");
    for (size_t i = 0; i < count; i++) {
        append_comma(out, i);
        json_append_bytes(out, texts[i] ? texts[i] : "");
    }
    g_string_append_c(out, ']');
    return sql_text(out->str);
}

Value encode_strv(GString *out, GStrv texts)
{
    return encode_texts(out, texts, texts ? g_strv_length(texts) : 0);
}

static const char *skip_punctuation(const char *at)
{
    while (*at == ',' || *at == '"' || *at == ':' || *at == '[' || *at == ']' || *at == '{' ||
           *at == '}' || *at == ' ')
        at++;
    return at;
}

bool decode_next_number(const char **at, double *number)
{
    const char *start = *at = skip_punctuation(*at);
    if (*start == 'n' && g_str_has_prefix(start, "null")) {
        *number = NAN;
        *at += strlen("null");
    } else if (*start) {
        *number = number_scan(start, at);
    }
    return *at != start;
}

bool decode_next_id(const char **at, guint32 *id)
{
    const char *start = skip_punctuation(*at);
    const char *end = start;
    guint32 digits = 0;
    for (; *end >= '0' && *end <= '9'; end++)
        digits = digits * 10 + (*end - '0');
    *id = digits;
    *at = end;
    return end != start;
}

bool decode_numbers(const char *text, GArray *numbers)
{
    const char *at = text ? text : "";
    double number;
    while (decode_next_number(&at, &number))
        g_array_append_val(numbers, number);
    return !*at;
}

static bool read_metrics(json_object *object, GArray *metrics)
{
    if (!json_object_is_type(object, json_type_object))
        return false;
    JSON_FOR_MEMBERS (object, member) {
        metrics_set(metrics, member.key, json_as_number(member.val));
    }
    return true;
}

bool decode_metrics(const char *text, GArray *metrics)
{
    if (!text)
        return true;
    json_object *object = json_tokener_parse(text);
    bool whole = read_metrics(object, metrics);
    json_object_put(object);
    return whole;
}

static bool add_reading(json_object *object, GPtrArray *readings)
{
    json_object *samples = json_get(object, "samples");
    if (!json_object_is_type(samples, json_type_array))
        return false;
    Reading *reading = reading_new(json_get_text(object, "input_id"));
    g_ptr_array_add(readings, reading);
    for (size_t i = 0; i < json_length(samples); i++) {
        double sample = json_as_number(json_at(samples, i));
        g_array_append_val(reading->samples, sample);
    }
    return read_metrics(json_get(object, "metrics"), reading->metrics);
}

bool decode_readings(const char *text, GPtrArray *readings)
{
    if (!text)
        return true;
    json_object *list = json_tokener_parse(text);
    bool whole = json_object_is_type(list, json_type_array);
    for (size_t i = 0; whole && i < json_length(list); i++)
        whole = add_reading(json_at(list, i), readings);
    json_object_put(list);
    return whole;
}

Value encode_verified(Verified verified)
{
    return verified == VERIFIED_UNKNOWN ? value_none() : value_bool(verified == VERIFIED_YES);
}

Verified decode_verified(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return VERIFIED_UNKNOWN;
    return sqlite3_column_int(row, column) ? VERIFIED_YES : VERIFIED_NO;
}

struct NameIds {
    Sql *sql;
    int64_t run;
    GHashTable *bindings;
    guint32 binding_count;
    GPtrArray *metrics;
};

static const char *const TYPE_NAMES[] = {
    [VALUE_MISSING] = "missing", [VALUE_NONE] = "none",   [VALUE_BOOL] = "bool",
    [VALUE_INT] = "int",         [VALUE_FLOAT] = "float", [VALUE_TEXT] = "text",
};

static Value read_value(Sql *sql, sqlite3_stmt *row, int type_column, int column)
{
    const char *type = column_word(row, type_column);
    if (g_str_equal(type, TYPE_NAMES[VALUE_INT]))
        return value_int(sqlite3_column_int64(row, column));
    if (g_str_equal(type, TYPE_NAMES[VALUE_FLOAT]))
        return value_float(column_number(row, column));
    if (g_str_equal(type, TYPE_NAMES[VALUE_TEXT]))
        return value_text(column_word(row, column));
    if (g_str_equal(type, TYPE_NAMES[VALUE_BOOL]))
        return value_bool(sqlite3_column_int(row, column));
    if (g_str_equal(type, TYPE_NAMES[VALUE_NONE]))
        return value_none();
    if (!g_str_equal(type, TYPE_NAMES[VALUE_MISSING]))
        sql_fail_damaged(sql, "a value has an unknown type");
    return value_missing();
}

void bindings_read(Sql *sql, int64_t run, guint32 after, guint32 last, GArray *bindings)
{
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT id, name, flags, type, value FROM bindings "
                                  "WHERE run = ? AND id > ? AND id <= ? ORDER BY id",
                                  value_int(run), value_int(after), value_int(last));
    while (sql_next(sql, row)) {
        if (sqlite3_column_int64(row, 0) != ++after) {
            sql_fail_damaged(sql, "a parameter's value is missing");
            return;
        }
        Binding binding = {{text_intern(column_word(row, 1)), sqlite3_column_int(row, 2)},
                           read_value(sql, row, 3, 4)};
        g_array_append_val(bindings, binding);
    }
}

void metric_names_read(Sql *sql, int64_t run, GPtrArray *metrics)
{
    sqlite3_stmt *row =
        sql_query(sql, "SELECT id, name FROM metrics WHERE run = ? AND id > ? ORDER BY id",
                  value_int(run), value_int(metrics->len));
    while (sql_next(sql, row)) {
        if (sqlite3_column_int64(row, 0) == metrics->len + 1)
            g_ptr_array_add(metrics, (void *)text_intern(column_word(row, 1)));
        else
            sql_fail_damaged(sql, "a metric's name is missing");
    }
}

NameIds *name_ids_new(Sql *sql, int64_t run)
{
    NameIds *names = g_new0(NameIds, 1);
    *names = (NameIds){sql, run, dictionary_new(), 0, g_ptr_array_new()};
    g_autoptr(GArray) stored = g_array_new(false, false, sizeof(Binding));
    bindings_read(sql, run, 0, G_MAXUINT32, stored);
    for (guint i = 0; i < stored->len; i++)
        dictionary_add(names->bindings, &g_array_index(stored, Binding, i), i + 1);
    names->binding_count = stored->len;
    metric_names_read(sql, run, names->metrics);
    return names;
}

void name_ids_free(NameIds *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->bindings);
    g_ptr_array_unref(names->metrics);
    g_free(names);
}

static guint32 binding_id(NameIds *names, const Binding *binding)
{
    guint32 id = dictionary_find(names->bindings, binding);
    if (id)
        return id;
    g_assert(binding->value.type != VALUE_LIST);
    id = ++names->binding_count;
    dictionary_add(names->bindings, binding, id);
    sql_run(names->sql,
            "INSERT INTO bindings (run, id, name, flags, type, value) VALUES (?, ?, ?, ?, ?, ?)",
            value_int(names->run), value_int(id), sql_text(binding->param.name),
            value_int(binding->param.flags), sql_text(TYPE_NAMES[binding->value.type]),
            binding->value);
    return id;
}

static guint metric_id(NameIds *names, const char *name)
{
    guint index;
    if (g_ptr_array_find(names->metrics, name, &index))
        return index + 1;
    g_ptr_array_add(names->metrics, (void *)name);
    sql_run(names->sql, "INSERT INTO metrics (run, id, name) VALUES (?, ?, ?)",
            value_int(names->run), value_int(names->metrics->len), sql_text(name));
    return names->metrics->len;
}

Value encode_point_ids(NameIds *names, GString *out, const Point *point)
{
    g_string_assign(out, "[");
    for (int i = 0; i < point->count; i++) {
        if (i)
            g_string_append_c(out, ',');
        number_append_int(out, binding_id(names, &point->bindings[i]));
    }
    g_string_append_c(out, ']');
    return sql_text(out->str);
}

Value encode_metric_ids(NameIds *names, GString *out, const Metric *metrics, int count)
{
    g_string_truncate(out, 0);
    for (int i = 0; i < count; i++) {
        g_string_append(out, i ? ",\"" : "{\"");
        number_append_int(out, metric_id(names, metrics[i].name));
        append_number(g_string_append(out, "\":"), metrics[i].value);
    }
    g_string_append_c(out, '}');
    return sql_text(count ? out->str : NULL);
}
