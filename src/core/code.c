#include "core/code.h"

#include "analysis/select.h"
#include "base/error.h"
#include "core/disassemble.h"
#include "db/attempts.h"

CodeReport *code_report_new(const Table *table, const guint32 *rows, int count)
{
    CodeReport *report = g_new0(CodeReport, 1);
    report->count = count;
    for (int i = 0; i < count; i++)
        report->sides[i] =
            (Code){table_point(table, rows[i]), .time_ms = table_row(table, rows[i])->time_ms};
    return report;
}

/* Returns the path of the row's binary, and notes its resources and its levels. */
static char *find_binary(CodeReport *report, Code *code, History *history, int64_t run, guint32 row,
                         GError **error)
{
    g_autoptr(ResultLogs) logs = run > 0 ? history_get_logs(history, run, row, error) : NULL;
    if (run > 0 && !logs)
        return NULL;
    const Build *build = logs ? logs->build : NULL;
    unsigned levels = 0;
    if (build && build->status != STATUS_BUILT)
        fail_input(error, "it did not build: %s",
                   build->error ? build->error : "no reason is known");
    else if (!build || !build->path)
        fail_input(error, "it has no compiled code, since kbench built nothing for it");
    else
        levels = disassemble_levels(build->path, error);
    if (!levels) {
        g_autofree char *point = point_describe(code->point);
        fail_within(error, "%s", point);
        return NULL;
    }
    report->levels &= levels;
    code->resources = build->metrics ? g_array_ref(build->metrics) : metrics_new();
    return g_strdup(build->path);
}

static bool read_level(CodeReport *report, char *const *binaries, CodeLevel level, GError **error)
{
    report->level = level;
    for (int i = 0; i < report->count; i++) {
        g_autofree char *text = disassemble(binaries[i], level, error);
        if (!text)
            return false;
        g_clear_pointer(&report->sides[i].lines, g_array_unref);
        report->sides[i].lines = listing_parse(text, level);
    }
    return true;
}

static bool read_last_level(CodeReport *report, char *const *binaries, GError **error)
{
    for (CodeLevel level = CODE_LEVEL_COUNT; level-- > 0;) {
        bool has_earlier = report->levels & ((1U << level) - 1);
        if (report->levels & 1U << level &&
            read_level(report, binaries, level, has_earlier ? NULL : error))
            return true;
        if (!has_earlier)
            break;
    }
    return false;
}

bool code_report_fill(CodeReport *report, History *history, int64_t run, const guint32 *rows,
                      const char *level, GError **error)
{
    g_auto(GStrv) binaries = g_new0(char *, report->count + 1);
    report->levels = G_MAXUINT;
    for (int i = 0; i < report->count; i++) {
        if (!(binaries[i] = find_binary(report, &report->sides[i], history, run, rows[i], error)))
            return false;
    }
    if (!report->levels)
        return fail_input(error, "the two were compiled for different kinds of device");
    if (!level)
        return read_last_level(report, binaries, error);
    for (CodeLevel named = 0; named < CODE_LEVEL_COUNT; named++) {
        if (report->levels & 1U << named && g_ascii_strcasecmp(level, code_level_names[named]) == 0)
            return read_level(report, binaries, named, error);
    }
    g_autofree char *levels = code_levels_describe(report->levels);
    return fail_input(error, "this build has no level %s; it has %s", level, levels);
}

static int count_differences(const Table *table, guint32 a, guint32 b)
{
    int count = 0;
    for (int i = 0; i < (int)table->params->len; i++)
        count += table_cell(table, a, i) != table_cell(table, b, i);
    return count;
}

static guint32 find_beside(const Ranking *ranking, guint32 first, const char *const *terms,
                           GError **error)
{
    g_autoptr(GArray) rows = select_rows(ranking, terms, error);
    guint32 nearest = NO_ROW;
    int least = G_MAXINT;
    for (guint i = 0; rows && i < rows->len; i++) {
        guint32 row = select_at(rows, i);
        int count = count_differences(ranking->table, first, row);
        if (ranking->problem[row] != ranking->problem[first])
            count += (int)ranking->table->params->len;
        if (row != first && count < least) {
            least = count;
            nearest = row;
        }
    }
    if (rows && nearest == NO_ROW)
        fail_input(error, "no other result matches --beside");
    return nearest;
}

CodeReport *code_find(History *history, const Query *query, const char *const *beside,
                      const char *level, GError **error)
{
    g_autoptr(Ranked) ranked = query_select(history, query, error);
    if (!ranked)
        return NULL;
    if (!ranked->rows->len) {
        fail_input(error, "no result matches");
        return NULL;
    }
    guint32 rows[] = {select_at(ranked->rows, 0), NO_ROW};
    bool two = beside && *beside;
    if (two && (rows[1] = find_beside(ranked->ranking, rows[0], beside, error)) == NO_ROW)
        return NULL;
    if (ranked->rows->len > 1)
        notes_add(query->notes, "%u results match, and this is the first in rank",
                  ranked->rows->len);
    g_autoptr(CodeReport) report = code_report_new(ranked->table, rows, 1 + two);
    bool found = code_report_fill(report, history, ranked->table->run->id, rows, level, error);
    return found ? g_steal_pointer(&report) : NULL;
}
