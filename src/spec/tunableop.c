#include "spec/tunableop.h"

#include <string.h>

#include "base/error.h"

static bool is_operation(const char *cell)
{
    return strstr(cell, "TunableOp_") && !strchr(cell, ' ');
}

static bool is_first_row(G_GNUC_UNUSED void *context, char **cells, int count, int line)
{
    enum { MOST_TITLE_ROWS = 10 };
    if (line > MOST_TITLE_ROWS || count < 2)
        return false;
    return is_operation(cells[0]) ||
           (!g_ascii_strcasecmp(cells[0], "Validator") && g_str_has_suffix(cells[1], "_VERSION"));
}

/* A table with a header of its own may name these operations too. */
static bool is_wide_row(G_GNUC_UNUSED void *context, char **cells, int count,
                        G_GNUC_UNUSED int line)
{
    return count > 1 && *cells[1];
}

static bool find_start(const char *text, CsvText *rows)
{
    CsvText first;
    return csv_find_row(text, is_wide_row, NULL, rows) &&
           csv_find_row(rows->text, is_first_row, NULL, &first) && first.text == rows->text;
}

bool tunableop_recognise(const char *text)
{
    CsvText rows;
    return find_start(text, &rows);
}

typedef struct {
    GString *out;
    GRegex *shape;
    char separator;
    char *device;
    int line; /* the last that `out` has */
} Rewriter;

static void put_cell(const Rewriter *rewriter, const char *text, size_t length)
{
    g_autofree char *cell = g_strndup(text ? text : "", length);
    csv_append_quoted(rewriter->out, cell);
    g_string_append_c(rewriter->out, rewriter->separator);
}

static void put_text(const Rewriter *rewriter, const char *text)
{
    put_cell(rewriter, text, text ? strlen(text) : 0);
}

/* An operation is like GemmTunableOp_float_NT, and its shape like nt_4096_4096_64_ld_64_64_4096. */
static bool rewrite_row(void *self, char **cells, int count, int line, GError **error)
{
    Rewriter *rewriter = self;
    if (!g_ascii_strcasecmp(cells[0], "Validator")) {
        if (count > 2 && g_str_equal(cells[1], "GCN_ARCH_NAME")) {
            g_free(rewriter->device);
            rewriter->device = g_strdup(cells[2]);
        }
        return true;
    }
    g_autoptr(GMatchInfo) match = NULL;
    if (count < 2 || !is_operation(cells[0]) ||
        !g_regex_match(rewriter->shape, cells[1], 0, &match))
        return fail_input(error,
                          "line %d: expected an operation and a shape, such as "
                          "GemmTunableOp_float_NT,nt_4096_4096_64",
                          line);
    for (; rewriter->line < line; rewriter->line++)
        g_string_append_c(rewriter->out, '\n');
    const char *type = strchr(cells[0], '_') + 1, *layout = strrchr(type, '_');
    put_cell(rewriter, cells[0], type - 1 - cells[0]);
    put_cell(rewriter, type, layout ? (size_t)(layout - type) : strlen(type));
    for (int group = 1; group <= g_regex_get_capture_count(rewriter->shape); group++) {
        g_autofree char *part = g_match_info_fetch(match, group);
        put_text(rewriter, part);
    }
    put_text(rewriter, rewriter->device);
    /* With PYTORCH_TUNABLEOP_BLAS_LOG, a line ends in the call's arguments, in braces. */
    bool is_tuned = count > 2 && *cells[2] != '{';
    put_text(rewriter, is_tuned ? cells[2] : NULL);
    csv_append_quoted(rewriter->out, is_tuned && count > 3 ? cells[3] : "");
    return true;
}

char *tunableop_make_table(const char *text, CsvText *table, GError **error)
{
    CsvText rows;
    bool found = find_start(text, &rows);
    g_assert(found);
    g_autoptr(GString) out =
        g_string_new("op,dtype,layout,M,N,K,batch,lda,ldb,ldc,variant,device,solution,time_ms");
    g_strdelimit(out->str, ",", rows.separator);
    g_autoptr(GRegex) shape = g_regex_new("^([a-zA-Z]{2})_(\\d+)_(\\d+)_(\\d+)(?:_B_(\\d+))?"
                                          "(?:_ld_(\\d+)_(\\d+)_(\\d+))?(?:_(.*))?$",
                                          0, 0, NULL);
    Rewriter rewriter = {.out = out, .shape = shape, .separator = rows.separator};
    bool ok = csv_each_row(rows, rewrite_row, &rewriter, error);
    g_free(rewriter.device);
    if (!ok)
        return NULL;
    *table = (CsvText){.text = out->str, .line = 0, .separator = rows.separator};
    return g_string_free(g_steal_pointer(&out), false);
}
