#include "export/jax.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/protect.h"
#include "report/runs.h"

/* Sets one of the report's fixed keys, which replaces any parameter of the same name. */
static void set_dimension(Point **point, const char *name, const char *text)
{
    g_autoptr(Point) before = *point;
    *point = point_with(before, name, text ? value_text(text) : value_none());
}

static void append_dimensions(GString *out, const Table *table, size_t row)
{
    g_autofree char *started = run_timestamp(table->run->started);
    g_autofree char *ended = run_timestamp(table->run->ended);
    g_autoptr(Point) point = table_point(table, row);
    set_dimension(&point, "testsuite", "microbenchmark");
    set_dimension(&point, "test_name", table->run->name);
    set_dimension(&point, "test_start_timestamp", started);
    set_dimension(&point, "test_end_timestamp", ended);
    for (int i = 0; i < point->count; i++) {
        g_autofree char *text = value_to_string(point->bindings[i].value);
        json_put_text(out, point->bindings[i].param.name, text);
    }
}

static GString *format_lines(const Table *table, const GArray *rows)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        if (table_row(table, row)->status != STATUS_OK)
            continue;
        result_append_stats(g_string_append(out, "{\"metrics\": "), table, row);
        append_dimensions(g_string_append(out, ", \"dimensions\": {"), table, row);
        g_string_append(out, "}}\n");
    }
    return out;
}

void jax_write(FILE *out, const Table *table, const GArray *rows)
{
    g_autoptr(GString) lines = format_lines(table, rows);
    fputs(lines->str, out);
}

/* Returns an errno, or 0. A short write is undone, so that no half line stays in the file. */
static int append_whole(int fd, GString *lines)
{
    flock(fd, LOCK_EX);
    off_t size = lseek(fd, 0, SEEK_END);
    char last;
    if (size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n')
        g_string_prepend_c(lines, '\n');
    ssize_t written = write(fd, lines->str, lines->len);
    if (written == (ssize_t)lines->len)
        return 0;
    return written < 0 || ftruncate(fd, size) != 0 ? errno : ENOSPC;
}

char *jax_append(const char *place, const Table *table, const GArray *rows, GError **error)
{
    g_autofree char *path = g_str_has_suffix(place, ".jsonl")
                                ? g_strdup(place)
                                : g_build_filename(place, "metrics_report.jsonl", NULL);
    g_autofree char *dir = g_path_get_dirname(path);
    if (!protect_check(path, error) || !folder_make(dir, error))
        return NULL;
    g_autoptr(GString) lines = format_lines(table, rows);
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    int cause = fd < 0 ? errno : append_whole(fd, lines);
    if (fd >= 0 && close(fd) != 0 && !cause)
        cause = errno;
    if (!cause)
        return g_steal_pointer(&path);
    fail_work(error, "%s: cannot append: %s", path, g_strerror(cause));
    return NULL;
}
