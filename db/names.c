#include "db/names.h"

#include "base/number.h"
#include "base/text.h"
#include "db/pack.h"
#include "results/dictionary.h"

struct Names {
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

void names_read_bindings(Sql *sql, int64_t run, guint32 after, guint32 last, GArray *bindings)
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

void names_read_metrics(Sql *sql, int64_t run, GPtrArray *metrics)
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

Names *names_new(Sql *sql, int64_t run)
{
    Names *names = g_new0(Names, 1);
    *names = (Names){sql, run, dictionary_new(), 0, g_ptr_array_new()};
    g_autoptr(GArray) stored = g_array_new(false, false, sizeof(Binding));
    names_read_bindings(sql, run, 0, G_MAXUINT32, stored);
    for (guint i = 0; i < stored->len; i++)
        dictionary_add(names->bindings, &g_array_index(stored, Binding, i), i + 1);
    names->binding_count = stored->len;
    names_read_metrics(sql, run, names->metrics);
    return names;
}

void names_free(Names *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->bindings);
    g_ptr_array_unref(names->metrics);
    g_free(names);
}

static guint32 binding_id(Names *names, const Binding *binding)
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

static guint metric_id(Names *names, const char *name)
{
    guint index;
    if (g_ptr_array_find(names->metrics, name, &index))
        return index + 1;
    g_ptr_array_add(names->metrics, (void *)name);
    sql_run(names->sql, "INSERT INTO metrics (run, id, name) VALUES (?, ?, ?)",
            value_int(names->run), value_int(names->metrics->len), sql_text(name));
    return names->metrics->len;
}

Value names_pack_point(Names *names, GString *out, const Point *point)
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

Value names_pack_metrics(Names *names, GString *out, const Metric *metrics, int count)
{
    g_string_truncate(out, 0);
    for (int i = 0; i < count; i++) {
        g_string_append(out, i ? ",\"" : "{\"");
        number_append_int(out, metric_id(names, metrics[i].name));
        pack_append_number(g_string_append(out, "\":"), metrics[i].value);
    }
    g_string_append_c(out, '}');
    return sql_text(count ? out->str : NULL);
}
