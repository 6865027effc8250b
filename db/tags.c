/* The names that people call runs by: numbers, tags and `last`. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "db/private.h"

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static bool is_last(const char *name)
{
    return g_str_equal(name, "last") || g_str_has_prefix(name, "last~");
}

static int64_t find_last(Sql *sql, const char *name)
{
    const char *tilde = strchr(name, '~');
    if (tilde && !is_number(tilde + 1))
        return fail_input(sql_error(sql), "%s: a number must follow the ~, as in last~1", name);
    int64_t back = tilde ? g_ascii_strtoll(tilde + 1, NULL, 10) : 0;
    g_autofree char *dir = realpath(".", NULL);
    int64_t here = sql_integer(sql, "SELECT count(*) FROM runs WHERE dir = ?", sql_text(dir));
    int64_t count = here ? here : sql_ask(sql, "SELECT count(*) FROM runs");
    if (!count)
        return fail_input(sql_error(sql), "%s: there are no runs yet (kbench run SPEC makes one)",
                          sql->path);
    if (back >= count)
        return fail_input(sql_error(sql), "%s: there %s only %" PRId64 " run%s%s", name,
                          count == 1 ? "is" : "are", count, count == 1 ? "" : "s",
                          here ? " from this directory" : "");
    return sql_integer(sql,
                       "SELECT id FROM runs WHERE ?1 IS NULL OR dir = ?1 "
                       "ORDER BY id DESC LIMIT 1 OFFSET ?2",
                       sql_text(here ? dir : NULL), value_int(back));
}

static int64_t find_tag(Sql *sql, const char *tag)
{
    int64_t run = sql_integer(sql, "SELECT run FROM tags WHERE name = ?", sql_text(tag));
    if (run)
        return run;
    g_auto(GStrv) known =
        sql_texts(sql, sql_bind(sql, "SELECT name FROM tags UNION SELECT 'last'", NULL, 0));
    g_autofree char *hint = text_suggestion(tag, (const char *const *)known);
    return fail_input(sql_error(sql), "%s: no run is tagged %s%s", sql->path, tag,
                      *hint ? hint : " (kbench runs lists them)");
}

int64_t history_find_run(History *history, const char *name, GError **error)
{
    Sql *sql = history_begin(history, SQL_READ);
    int64_t run;
    if (!name || is_last(name)) {
        run = find_last(sql, name ? name : "last");
    } else if (is_number(name)) {
        run = g_ascii_strtoll(name, NULL, 10);
        runs_require(sql, run);
    } else {
        run = find_tag(sql, name);
    }
    return sql_end(sql, error) ? run : 0;
}

bool history_check_tag(const char *tag, GError **error)
{
    g_autofree char *shown = text_printable(tag, false);
    if (!tag[strspn(tag, " ")])
        return fail_input(error, "a tag cannot be empty");
    if (is_number(tag) || is_last(tag))
        return fail_input(error, "%s cannot be a tag: it already names a run", shown);
    if (*tag == '-')
        return fail_input(error, "%s cannot be a tag: it would be read as an option", shown);
    if (strpbrk(tag, "=<>"))
        return fail_input(error, "%s cannot be a tag: it would be read as a filter", shown);
    if (!g_str_equal(tag, shown))
        return fail_input(error, "%s cannot be a tag: it is not printable", shown);
    return true;
}

bool history_tag_run(History *history, int64_t run, const char *tag, GError **error)
{
    if (!history_check_tag(tag, error))
        return false;
    Sql *sql = history_begin(history, SQL_WRITE);
    runs_require(sql, run);
    sql_run(sql, "REPLACE INTO tags (name, run) VALUES (?, ?)", sql_text(tag), value_int(run));
    return sql_end(sql, error);
}
