#include "export/export.h"

#include <math.h>
#include <string.h>

#include "analysis/select.h"
#include "analysis/summary.h"
#include "base/cancel.h"
#include "base/json.h"
#include "base/number.h"

static void put_texts(GString *out, const char *key, GStrv texts)
{
    json_append_key(out, key);
    json_append_texts(out, (const char *const *)texts);
}

static void put_timestamp(GString *out, const char *key, double seconds)
{
    g_autofree char *text = export_timestamp(seconds);
    json_put_text(out, key, text);
}

char *export_timestamp(double seconds)
{
    g_autoptr(GDateTime) time = seconds > 0 ? g_date_time_new_from_unix_utc((gint64)seconds) : NULL;
    return time ? g_date_time_format_iso8601(time) : NULL;
}

void export_append_params(GString *out, const Point *point)
{
    g_string_append_c(out, '{');
    for (int i = 0; i < point->count; i++)
        json_put_value(out, point->bindings[i].param.name, point->bindings[i].value);
    g_string_append_c(out, '}');
}

void export_append_stats(GString *out, const Table *table, size_t row)
{
    g_string_append_c(out, '{');
    for (int metric = -1; metric < (int)table->metrics->len; metric++) {
        Summary summary;
        if (!summary_of(table, row, metric, &summary))
            continue;
        for (int i = 0; i < SUMMARY_COUNT; i++) {
            g_autofree char *key =
                g_strconcat(summary_name(table, metric), "_", summary_labels[i], NULL);
            json_put_value(out, key, value_float(summary.values[i]));
        }
    }
    g_string_append_c(out, '}');
}

static void put_metrics(GString *out, const Table *table, size_t row)
{
    json_append_key(out, "metrics");
    g_string_append_c(out, '{');
    for (int i = 0; i < (int)table->metrics->len; i++) {
        double value = table_metric_value(table, row, i);
        if (!isnan(value))
            json_put_value(out, table_metric(table, i)->name, value_float(value));
    }
    g_string_append_c(out, '}');
}

static void spell_if_non_finite(GString *members, const char *name, double number)
{
    if (isfinite(number))
        return;
    g_autofree char *text = value_to_string(value_float(number));
    json_put_text(members, name, text);
}

/* Only in a row where a null stands for inf or nan. */
static void put_non_finite(GString *out, const Table *table, size_t row, const Point *point)
{
    g_autoptr(GString) params = g_string_new(NULL), metrics = g_string_new(NULL);
    for (int i = 0; i < point->count; i++) {
        if (point->bindings[i].value.type == VALUE_FLOAT)
            spell_if_non_finite(params, point->bindings[i].param.name, point->bindings[i].value.f);
    }
    for (int i = 0; i < (int)table->metrics->len; i++) {
        if (!isnan(table_metric_value(table, row, i)))
            spell_if_non_finite(metrics, table_metric(table, i)->name,
                                table_metric_value(table, row, i));
    }
    if (params->len || metrics->len)
        g_string_append_printf(out, ", \"non_finite\": {\"params\": {%s}, \"metrics\": {%s}}",
                               params->str, metrics->str);
}

static void put_problem(GString *out, const Ranking *ranking)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; i < (int)ranking->table->params->len; i++) {
        const char *name = table_param(ranking->table, i)->param.name;
        if (split_is_problem(ranking->split, name))
            g_ptr_array_add(names, (char *)name);
    }
    g_ptr_array_add(names, NULL);
    put_texts(out, "problem", (GStrv)names->pdata);
}

static Value yes_no_or_null(bool known, bool yes)
{
    return known ? value_bool(yes) : value_none();
}

/* Leaves the object open. */
static void append_row(GString *out, const Ranking *ranking, size_t row)
{
    const Table *table = ranking->table;
    const Row *result = table_row(table, row);
    g_autoptr(Point) point = table_point(table, row);
    g_autofree char *label = point_label(point, table->run->stem ? table->run->stem : "");
    g_auto(GStrv) flags = g_strsplit(result->flags ? result->flags : "", " ", -1);
    guint8 tied = ranking->tied[row];

    g_string_append_c(out, '{');
    json_put_value(out, "run", value_int(table->run->id));
    json_put_text(out, "point", label);
    json_append_key(out, "params");
    export_append_params(out, point);
    json_put_text(out, "status", status_name(result->status));
    json_put_value(out, "rank", ranking->rank[row] ? value_int(ranking->rank[row]) : value_none());
    json_put_value(out, "tied", yes_no_or_null(tied != TIED_UNKNOWN, tied == TIED_YES));
    json_put_value(out, "time_ms", value_float(result->time_ms));
    json_append_key(out, "samples_ms");
    json_append_numbers(out, table_samples(table, row), result->sample_count);
    put_metrics(out, table, row);
    json_append_key(out, "stats");
    export_append_stats(out, table, row);
    json_put_text(out, "error", result->error);
    put_problem(out, ranking);
    json_put_text(out, "stage", stage_name(result->stage));
    json_put_value(
        out, "verified",
        yes_no_or_null(result->verified != VERIFIED_UNKNOWN, result->verified == VERIFIED_YES));
    json_put_text(out, "device", result->device);
    put_texts(out, "flags", flags);
    put_non_finite(out, table, row, point);
}

static void put_facts(GString *out, const Run *run)
{
    json_append_key(out, "facts");
    g_string_append_c(out, '{');
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(run->facts), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next)
        json_put_text(out, name->data, run_fact(run, name->data));
    g_string_append_c(out, '}');
}

static void put_spent(GString *out, const Run *run)
{
    json_append_key(out, "spent_s");
    g_string_append_c(out, '{');
    for (Spent spent = 0; spent < SPENT_COUNT; spent++)
        json_put_value(out, spent_name(spent), value_float(run->progress.spent[spent]));
    g_string_append_c(out, '}');
}

/* What the rows leave unsaid: each parameter's kind, and each row's place in the mesh. */
static void put_mesh(GString *out, const Table *table, const GArray *rows)
{
    json_append_key(out, "params");
    g_string_append_c(out, '[');
    for (int i = 0; i < (int)table->params->len; i++) {
        Param param = table_param(table, i)->param;
        g_string_append(out, i ? ", {" : "{");
        json_put_text(out, "name", param.name);
        json_put_value(out, "runtime", value_bool(param.flags & PARAM_RUNTIME));
        json_put_value(out, "derived", value_bool(param.flags & PARAM_DERIVED));
        json_put_value(out, "shape", value_bool(param.flags & PARAM_SHAPE));
        g_string_append_c(out, '}');
    }
    g_string_append(out, "], \"positions\": [");
    for (guint i = 0; i < rows->len; i++) {
        g_string_append(out, i ? ", " : "");
        number_append_int(out, table_row(table, select_at(rows, i))->position);
    }
    g_string_append_c(out, ']');
}

static void put_ranking(GString *out, const Ranking *ranking)
{
    put_problem(out, ranking);
    json_put_value(out, "guessed", value_bool(ranking->split->guessed));
    json_put_value(out, "plain", value_bool(ranking->split->plain));
    json_put_text(out, "objective", ranking_objective(ranking));
    json_put_value(out, "maximise", value_bool(ranking->maximise));
}

static void append_run(GString *out, const Ranking *ranking, const GArray *rows)
{
    static const char *const headline_facts[] = {FACT_HOST, FACT_DEVICE, FACT_COMMIT};
    const Run *run = ranking->table->run;
    g_string_append_c(out, '{');
    json_put_value(out, "layout", value_int(JSON_LAYOUT));
    json_put_value(out, "id", value_int(run->id));
    json_put_text(out, "uuid", run->uuid);
    json_put_text(out, "name", run->name);
    json_put_text(out, "stem", run->stem);
    json_put_text(out, "state", run_state_name(run->state));
    put_texts(out, "tags", run->tags);
    put_timestamp(out, "started", run->started);
    put_timestamp(out, "ended", run->ended);
    json_put_value(out, "elapsed_s", value_float(run->progress.elapsed));
    json_put_value(out, "points", value_int(export_point_count(run)));
    json_put_value(out, "ok", value_int(run->ok));
    json_put_value(out, "failed", value_int(run->failed));
    for (size_t i = 0; i < G_N_ELEMENTS(headline_facts); i++)
        json_put_text(out, headline_facts[i], run_fact(run, headline_facts[i]));
    json_put_text(out, "dir", run->dir);
    put_texts(out, "args", run->args);
    put_spent(out, run);
    put_facts(out, run);
    put_ranking(out, ranking);
    put_mesh(out, ranking->table, rows);
    g_string_append_c(out, '}');
}

int64_t export_point_count(const Run *run)
{
    return run->state == RUN_DONE ? run->results : MAX(run->results, run->progress.total);
}

bool export_json(FILE *out, Format format, const Ranking *ranking, const GArray *rows,
                 ExportExtra *extra, void *context, GError **error)
{
    bool wrapped = format == FORMAT_JSON;
    g_autoptr(GString) text = g_string_new(NULL);
    if (wrapped) {
        append_run(text, ranking, rows);
        fprintf(out, "{\"run\": %s,\n\"results\": [\n", text->str);
    }
    for (guint i = 0; i < rows->len && !ferror(out) && !cancel_asked(); i++) {
        append_row(g_string_truncate(text, 0), ranking, select_at(rows, i));
        if (extra && !extra(context, text, select_at(rows, i), error))
            return false;
        fputs(g_string_append(text, wrapped && i + 1 < rows->len ? "},\n" : "}\n")->str, out);
    }
    if (wrapped)
        fputs("]}\n", out);
    return true;
}
