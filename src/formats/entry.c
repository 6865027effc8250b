#include "formats/entry.h"

#include <math.h>

#include "analysis/rank.h"
#include "base/error.h"
#include "base/stats.h"
#include "base/text.h"

Entry *entry_new(void)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.result = {.status = STATUS_OK, .stage = STAGE_MEASURED, .time_ms = NAN},
                     .bindings = g_array_new(false, false, sizeof(Binding)),
                     .samples = g_array_new(false, false, sizeof(double)),
                     .metrics = metrics_new()};
    return entry;
}

void entry_free(Entry *entry)
{
    g_array_unref(entry->bindings);
    g_array_unref(entry->samples);
    g_array_unref(entry->metrics);
    g_free(entry);
}

bool entry_has(const Entry *entry, const char *name)
{
    for (guint i = 0; i < entry->bindings->len; i++) {
        if (g_str_equal(g_array_index(entry->bindings, Binding, i).param.name, name))
            return true;
    }
    return false;
}

void entry_bind(Entry *entry, const char *name, Value value)
{
    g_autoptr(GString) unique = g_string_new(name);
    while (!unique->len || entry_has(entry, unique->str))
        g_string_append_c(unique, '_');
    Binding binding = {{text_intern(unique->str), 0}, value};
    g_array_append_val(entry->bindings, binding);
}

void entry_measure(Entry *entry, const char *name, double value)
{
    if (!isnan(value))
        metrics_set(entry->metrics, name, value);
}

void entry_fail(Entry *entry, Status status, const char *cause)
{
    entry->result.status = status;
    entry->result.error = cause ? text_intern(cause) : NULL;
}

void entry_add_sample(Entry *entry, double ms)
{
    if (isfinite(ms) && ms >= 0)
        g_array_append_val(entry->samples, ms);
    else if (entry->result.status == STATUS_OK)
        entry_fail(entry, STATUS_NO_RESULT, "a sample is negative or not finite");
}

bool entry_add_samples(Entry *entry, json_object *object, const char *key, double scale,
                       GError **error)
{
    json_object *list = member_any(object, key);
    for (size_t i = 0; i < item_count(list); i++) {
        json_object *item = item_at(list, i);
        if (item && isnan(item_number(item)) && !json_object_is_type(item, json_type_double))
            return fail_input(error, "%s[%zu] must be a number", key, i);
        entry_add_sample(entry, item_number(item) * scale);
    }
    return member_allow(object, key, json_type_array, error);
}

void entry_put(const Entry *entry, Table *table)
{
    g_autoptr(Point) point = point_new((int)entry->bindings->len);
    for (int i = 0; i < point->count; i++)
        point->bindings[i] = g_array_index(entry->bindings, Binding, i);
    Result result = entry->result;
    result.point = point;
    result.samples = (const void *)entry->samples->data;
    result.sample_count = (int)entry->samples->len;
    result.metrics = (const void *)entry->metrics->data;
    result.metric_count = (int)entry->metrics->len;
    if (isnan(result.time_ms))
        result.time_ms = stats_median(result.samples, entry->samples->len);
    import_put(table, result);
}

bool entries_read(Table *table, json_object *object, const char *key, EntryReader *read,
                  void *context, GError **error)
{
    json_object *list = member_any(object, key);
    for (size_t i = 0; i < item_count(list); i++) {
        if (!json_object_is_type(item_at(list, i), json_type_object))
            return fail_input(error, "%s[%zu] must be an object", key, i);
        g_autoptr(Entry) entry = entry_new();
        if (!read(entry, item_at(list, i), context, error))
            return fail_within(error, "%s[%zu]", key, i);
        entry_put(entry, table);
    }
    return member_require(object, key, json_type_array, error);
}

void entries_rank_as_tuning(Table *table, const char *objective)
{
    Run *run = table->run;
    run->split = g_new(Split, 1);
    *run->split = (Split){.problem = g_new0(char *, 1)};
    if (objective && table_find_metric(table, objective) >= 0) {
        run->objective = g_strdup(objective);
        run->maximise = ranking_more_is_better(objective);
    }
}

void entries_leave_unranked(Table *table)
{
    Split *split = table->run->split = g_new(Split, 1);
    *split = (Split){.problem = g_new0(char *, table->params->len + 1), .plain = true};
    for (int i = 0; i < (int)table->params->len; i++)
        split->problem[i] = g_strdup(table_param(table, i)->param.name);
}

void entries_name(Table *table, const char *name)
{
    if (!name || !*name)
        return;
    g_free(table->run->name);
    g_free(table->run->stem);
    table->run->name = g_strdup(name);
    table->run->stem = g_strdup(name);
}

void entries_date(Table *table, double started)
{
    if (started > 0)
        table->run->started = started;
}
