#include "db/pack.h"

#include <json.h>
#include <math.h>
#include <string.h>

#include "base/number.h"

void pack_append_number(GString *out, double number)
{
    if (isnan(number))
        g_string_append(out, "null");
    else if (isinf(number))
        g_string_append(out, number < 0 ? "-9e999" : "9e999");
    else
        number_append(out, number);
}

static void append_text(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(out, '\\');
        if (*text == '\n')
            g_string_append(out, "\\n");
        else if ((unsigned char)*text < ' ')
            g_string_append_printf(out, "\\u%04x", *text);
        else
            g_string_append_c(out, *text);
    }
    g_string_append_c(out, '"');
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
        pack_append_number(out, numbers[i]);
    }
    g_string_append_c(out, ']');
}

static void append_metrics(GString *out, const GArray *metrics)
{
    g_string_append_c(out, '{');
    for (guint i = 0; i < metrics->len; i++) {
        append_comma(out, i);
        append_text(out, g_array_index(metrics, Metric, i).name);
        g_string_append_c(out, ':');
        pack_append_number(out, g_array_index(metrics, Metric, i).value);
    }
    g_string_append_c(out, '}');
}

Value pack_numbers(GString *out, const double *numbers, size_t count)
{
    append_numbers(g_string_truncate(out, 0), numbers, count);
    return sql_text(count ? out->str : NULL);
}

Value pack_metrics(GString *out, const GArray *metrics)
{
    append_metrics(g_string_truncate(out, 0), metrics);
    return sql_text(metrics->len ? out->str : NULL);
}

Value pack_readings(GString *out, const GPtrArray *readings)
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
            append_text(g_string_append(out, ",\"input_id\":"), reading->input_id);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
    return sql_text(readings->len ? out->str : NULL);
}

Value pack_texts(GString *out, char *const *texts, size_t count)
{
    g_string_assign(out, "[");
    for (size_t i = 0; i < count; i++) {
        append_comma(out, i);
        append_text(out, texts[i] ? texts[i] : "");
    }
    g_string_append_c(out, ']');
    return sql_text(out->str);
}

Value pack_strv(GString *out, GStrv texts)
{
    return pack_texts(out, texts, texts ? g_strv_length(texts) : 0);
}

static const char *skip_punctuation(const char *at)
{
    while (*at == ',' || *at == '"' || *at == ':' || *at == '[' || *at == ']' || *at == '{' ||
           *at == '}' || *at == ' ')
        at++;
    return at;
}

bool unpack_next_number(const char **at, double *number)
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

bool unpack_next_id(const char **at, guint32 *id)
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

bool unpack_numbers(const char *text, GArray *numbers)
{
    const char *at = text ? text : "";
    double number;
    while (unpack_next_number(&at, &number))
        g_array_append_val(numbers, number);
    return !*at;
}

static double number_of(json_object *number)
{
    return number ? json_object_get_double(number) : NAN;
}

static bool read_metrics(json_object *object, GArray *metrics)
{
    if (!json_object_is_type(object, json_type_object))
        return false;
    json_object_iter member;
    json_object_object_foreachC(object, member)
    {
        metrics_set(metrics, member.key, number_of(member.val));
    }
    return true;
}

bool unpack_metrics(const char *text, GArray *metrics)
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
    json_object *samples = json_object_object_get(object, "samples");
    if (!json_object_is_type(samples, json_type_array))
        return false;
    Reading *reading =
        reading_new(json_object_get_string(json_object_object_get(object, "input_id")));
    g_ptr_array_add(readings, reading);
    for (size_t i = 0; i < json_object_array_length(samples); i++) {
        double sample = number_of(json_object_array_get_idx(samples, i));
        g_array_append_val(reading->samples, sample);
    }
    return read_metrics(json_object_object_get(object, "metrics"), reading->metrics);
}

bool unpack_readings(const char *text, GPtrArray *readings)
{
    if (!text)
        return true;
    json_object *list = json_tokener_parse(text);
    bool whole = json_object_is_type(list, json_type_array);
    for (size_t i = 0; whole && i < json_object_array_length(list); i++)
        whole = add_reading(json_object_array_get_idx(list, i), readings);
    json_object_put(list);
    return whole;
}

Verified unpack_verified(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return VERIFIED_UNKNOWN;
    return sqlite3_column_int(row, column) ? VERIFIED_YES : VERIFIED_NO;
}
