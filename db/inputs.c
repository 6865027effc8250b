#include "db/inputs.h"

#include <inttypes.h>
#include <string.h>

#include "base/protect.h"
#include "base/secrets.h"
#include "db/private.h"

static void protect_specs(Sql *sql, int64_t run)
{
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT path, dir FROM spec_files JOIN runs ON id = run "
                                  "WHERE run = ? AND dir LIKE '/%'",
                                  value_int(run));
    while (sql_next(sql, row)) {
        g_autofree char *path = g_canonicalize_filename(column_word(row, 0), column_word(row, 1));
        protect_run_file(path);
    }
}

/* Every reader of a run comes here, so this is where its files are kept from being replaced. */
GHashTable *inputs_read(Sql *sql, int64_t run)
{
    GHashTable *inputs = inputs_new();
    sqlite3_stmt *row =
        sql_query(sql, "SELECT path, sha256, kind FROM inputs WHERE run = ?", value_int(run));
    while (sql_next(sql, row)) {
        Input input = {column_word(row, 0), column_word(row, 1), INPUT_FORMAT1};
        if (!input_kind_parse(column_word(row, 2), &input.kind) ||
            (input.kind != INPUT_VARIABLE && *input.name != '/'))
            continue;
        if (input_kind_is_under_test(input.kind))
            protect_run_file(input.name);
        inputs_put(inputs, input);
    }
    protect_specs(sql, run);
    return inputs;
}

GHashTable *history_get_inputs(History *history, int64_t run, GError **error)
{
    Sql *sql = history_begin(history, SQL_READ);
    g_autoptr(GHashTable) inputs = inputs_read(sql, run);
    return sql_end(sql, error) ? g_steal_pointer(&inputs) : NULL;
}

Run *history_get_run_with_inputs(History *history, int64_t id, GError **error)
{
    g_autoptr(Run) run = history_get_run(history, id, error);
    GHashTable *inputs = run ? history_get_inputs(history, id, error) : NULL;
    if (!inputs)
        return NULL;
    g_hash_table_unref(run->inputs);
    run->inputs = inputs;
    return g_steal_pointer(&run);
}

static GBytes *read_source(Sql *sql, const char *digest)
{
    GBytes *content = NULL;
    sqlite3_stmt *row =
        sql_query(sql, "SELECT content FROM sources WHERE sha256 = ?", sql_text(digest));
    if (sql_next(sql, row)) {
        const void *bytes = sqlite3_column_blob(row, 0);
        content = g_bytes_new(bytes, sqlite3_column_bytes(row, 0));
        sqlite3_reset(row);
    }
    return content;
}

GBytes *history_get_sealed_source(History *history, const char *digest)
{
    Sql *sql = history_begin(history, SQL_READ);
    GBytes *content = read_source(sql, digest);
    sql_end(sql, NULL);
    return content;
}

/* An archive has secrets between its NUL bytes too. */
static GBytes *rewrite(GBytes *content, char *(*change)(const char *text))
{
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    GString *out = g_string_sized_new(size);
    for (size_t at = 0; at < size;) {
        size_t length = strnlen(bytes + at, size - at);
        g_autofree char *text = length ? g_strndup(bytes + at, length) : NULL;
        g_autofree char *changed = text ? change(text) : NULL;
        if (changed)
            g_string_append(out, changed);
        else
            g_string_append_c(out, '\0');
        at += MAX(length, 1);
    }
    return g_string_free_to_bytes(out);
}

GBytes *history_get_source(History *history, const char *digest)
{
    g_autoptr(GBytes) sealed = history_get_sealed_source(history, digest);
    g_autoptr(GBytes) content = sealed ? rewrite(sealed, secrets_unseal) : NULL;
    g_autofree char *found =
        content ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content) : NULL;
    return g_strcmp0(found, digest) == 0 ? g_steal_pointer(&content) : NULL;
}

static bool has_source(Sql *sql, const char *digest)
{
    return sql_integer(sql, "SELECT 1 FROM sources WHERE sha256 = ?", sql_text(digest));
}

static void insert_source(Sql *sql, const char *digest, GBytes *sealed)
{
    sqlite3_stmt *insert = sql_query(sql, "INSERT INTO sources (sha256, content) VALUES (?, ?)",
                                     sql_text(digest), value_none());
    size_t size;
    const void *bytes = g_bytes_get_data(sealed, &size);
    if (insert)
        sqlite3_bind_blob64(insert, 2, size ? bytes : "", size, SQLITE_STATIC);
    sql_next(sql, insert);
}

bool writer_add_input(Writer *writer, const Input *input, GBytes *content, GError **error)
{
    Sql *sql = writer_begin(writer);
    sql_run(sql, "REPLACE INTO inputs (run, path, sha256, kind) VALUES (?, ?, ?, ?)",
            value_int(writer_run(writer)), sql_text(input->name), sql_text(input->digest),
            sql_text(input_kind_name(input->kind)));
    if (content && !has_source(sql, input->digest)) {
        g_autoptr(GBytes) sealed = rewrite(content, secrets_seal);
        insert_source(sql, input->digest, sealed);
    }
    return writer_end(writer, error);
}

void inputs_copy_source(Sql *to, Sql *from, const char *digest)
{
    g_autoptr(GBytes) sealed = has_source(to, digest) ? NULL : read_source(from, digest);
    if (sealed)
        insert_source(to, digest, sealed);
}

void inputs_delete_unread_sources(Sql *sql)
{
    sql_script(sql, "DELETE FROM sources WHERE sha256 NOT IN (SELECT sha256 FROM inputs)");
}

bool history_trim_sources(History *history, const SourceLimits *limits, SourceTotals *totals,
                          GError **error)
{
    g_autoptr(GString) spared = g_string_new("[0");
    for (size_t i = 0; i < limits->spared_count; i++)
        g_string_append_printf(spared, ",%" PRId64, limits->spared[i]);
    g_string_append_c(spared, ']');
    Sql *sql = history_begin(history, limits->dry_run ? SQL_READ : SQL_WRITE);
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT sha256, length(content), ifnull(used, 0), ifnull(spared, 0) FROM sources LEFT JOIN "
        "(SELECT sha256, max(ifnull(ended, started)) AS used, "
        "max(run IN (SELECT value FROM json_each(?))) AS spared "
        "FROM inputs JOIN runs ON id = run GROUP BY sha256) USING (sha256) ORDER BY 4 DESC, 3 DESC",
        sql_text(spared->str));
    g_autoptr(GPtrArray) unwanted = g_ptr_array_new_with_free_func(g_free);
    *totals = (SourceTotals){0};
    for (double kept = 0; sql_next(sql, row);) {
        double size = sqlite3_column_double(row, 1);
        kept += size;
        if (sqlite3_column_int(row, 3) ||
            (sqlite3_column_double(row, 2) >= limits->used_before && kept <= limits->max_bytes))
            continue;
        g_ptr_array_add(unwanted, column_copy(row, 0));
        totals->freed++;
        totals->freed_bytes += size;
    }
    for (guint i = 0; i < unwanted->len && !limits->dry_run; i++)
        sql_run(sql, "DELETE FROM sources WHERE sha256 = ?", sql_text(unwanted->pdata[i]));
    return sql_end(sql, error);
}
