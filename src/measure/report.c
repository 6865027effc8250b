#include "measure/report.h"

#include <string.h>

#include "base/csv.h"
#include "base/units.h"
#include "base/words.h"

/* Modular's Python helper puts apostrophes around a name that has a comma: '"a,b"'. */
static char *drop_apostrophes(const char *text)
{
    GString *out = g_string_new(text);
    g_string_replace(out, "\n'\"", "\n\"", 0);
    if (out->len != strlen(text))
        g_string_replace(out, "\"',", "\",", 0);
    return g_string_free(out, false);
}

/* Cells beyond the header's come from bare commas or quotes in the name, which is first. */
static GStrv fit_row(char **cells, guint width)
{
    guint count = g_strv_length(cells), extra = count > width ? count - width : 0;
    while (extra && !*cells[width + extra - 1])
        extra--;
    GString *name = g_string_new(cells[0]);
    for (guint i = 1; i <= extra; i++)
        g_string_append_printf(name, ",%s", cells[i]);
    GPtrArray *row = words_new();
    g_ptr_array_add(row, g_string_free(name, false));
    for (guint i = extra + 1; row->len < width; i++)
        words_add(row, i < count ? cells[i] : "");
    return words_finish(row);
}

GPtrArray *report_parse(const char *text, GError **error)
{
    g_autofree char *mended = drop_apostrophes(text);
    GPtrArray *rows = csv_read_rows(mended, error);
    for (guint i = 1; rows && i < rows->len; i++) {
        g_auto(GStrv) cells = rows->pdata[i];
        rows->pdata[i] = fit_row(cells, g_strv_length(rows->pdata[0]));
    }
    return rows;
}

int report_find_column(char **header, const char *name)
{
    for (int i = 0; header[i]; i++) {
        if (g_ascii_strcasecmp(header[i], name) == 0)
            return i;
    }
    return -1;
}

int report_find_time(char **header, double *scale)
{
    for (int i = 0; header[i]; i++) {
        if (g_ascii_strncasecmp(header[i], "met (", 5) != 0 || !g_str_has_suffix(header[i], ")"))
            continue;
        g_autofree char *unit = g_strndup(header[i] + 5, strlen(header[i]) - 6);
        *scale = units_time_scale(unit);
        if (*scale > 0)
            return i;
    }
    return -1;
}

const char *report_input_id(const char *name)
{
    static const char marker[] = "/input_id:";
    const char *last = g_strrstr(name, marker);
    return last ? last + strlen(marker) : name;
}
