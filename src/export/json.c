#include "export/export.h"

#include <math.h>
#include <string.h>

#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/cancel.h"
#include "base/json.h"
#include "base/number.h"
#include "report/runs.h"

static void put_texts(GString *out, const char *key, GStrv texts)
{
    json_append_key(out, key);
    json_append_texts(out, (const char *const *)texts);
}

static void put_timestamp(GString *out, const char *key, double seconds)
{
    g_autofree char *text = run_timestamp(seconds);
    json_put_text(out, key, text);
}

static void spell_if_non_finite(GString *members, const char *name, double number)
{
    if (isfinite(number))
        return;
    g_autofree char *text = value_to_string(value_float(number));
    json_put_text(members, name, text);
}

static bool has_non_finite(const Table *table, size_t row)
{
    for (int i = 0; i < (int)table->params->len; i++) {
        Value value = table_value(table, row, i);
        if (value.type == VALUE_FLOAT && !isfinite(value.f))
            return true;
    }
    for (int i = 0; i < (int)table->metrics->len; i++) {
        if (isinf(table_metric_value(table, row, i)))
            return true;
    }
    return false;
}

/* JSON has no number for inf or nan, so they are null, and this key spells them out. */
static void put_non_finite(GString *out, const Table *table, size_t row)
{
    g_autoptr(Point) point = table_point(table, row);
    g_autoptr(GString) params = g_string_new(NULL);
    g_autoptr(GString) metrics = g_string_new(NULL);
    for (int i = 0; i < point->count; i++) {
        if (point->bindings[i].value.type == VALUE_FLOAT)
            spell_if_non_finite(params, point->bindings[i].param.name, point->bindings[i].value.f);
    }
    for (int i = 0; i < (int)table->metrics->len; i++) {
        if (!isnan(table_metric_value(table, row, i)))
            spell_if_non_finite(metrics, table_metric(table, i)->name,
                                table_metric_value(table, row, i));
    }
    g_string_append_printf(out, ", \"non_finite\": {\"params\": {%s}, \"metrics\": {%s}}",
                           params->str, metrics->str);
}

/* Leaves the object open. */
static void append_row(GString *out, const GArray *columns, const Ranking *ranking, size_t row)
{
    g_string_append_c(out, '{');
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = column_at(columns, i);
        json_append_key(out, column->name);
        column_append_json(&(CellRef){column, ranking, row}, out);
    }
    if (has_non_finite(ranking->table, row))
        put_non_finite(out, ranking->table, row);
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

/* Adds what the rows do not say: the kind of each parameter, and each row's position in the mesh.
 */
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
    json_append_key(out, "problem");
    result_append_problem(out, ranking);
    json_put_value(out, "guessed", value_bool(ranking->split->guessed));
    json_put_value(out, "plain", value_bool(ranking->split->plain));
    json_put_text(out, "objective", ranking_objective(ranking));
    json_put_value(out, "maximise", value_bool(ranking->objective.maximise));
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
    json_put_value(out, "points", value_int(run_point_count(run)));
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

bool export_json(FILE *out, Format format, const Ranking *ranking, const GArray *rows,
                 ExportExtra *extra, void *context, GError **error)
{
    g_autoptr(GArray) columns = result_columns(ranking, IN_JSON);
    bool wrapped = format == FORMAT_JSON;
    g_autoptr(GString) text = g_string_new(NULL);
    if (wrapped) {
        append_run(text, ranking, rows);
        fprintf(out, "{\"run\": %s,\n\"results\": [\n", text->str);
    }
    for (guint i = 0; i < rows->len && !ferror(out) && !cancel_asked(); i++) {
        append_row(g_string_truncate(text, 0), columns, ranking, select_at(rows, i));
        if (extra && !extra(context, text, select_at(rows, i), error))
            return false;
        fputs(g_string_append(text, wrapped && i + 1 < rows->len ? "},\n" : "}\n")->str, out);
    }
    if (wrapped)
        fputs("]}\n", out);
    return true;
}
