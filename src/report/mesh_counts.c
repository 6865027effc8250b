#include "report/mesh_counts.h"

#include <inttypes.h>

#include "mesh/summary.h"

/* Counts past 2^53 are rounded. */
static Value count_value(double count)
{
    return count < 0x1p63 ? value_int((int64_t)count) : value_float(count);
}

static Value tally_value(uint64_t count)
{
    return count <= INT64_MAX ? value_int((int64_t)count) : value_float((double)count);
}

static void put_row(TableWriter *writer, const char *what, Value count, bool exact,
                    const char *rule)
{
    table_writer_put_text(writer, what);
    table_writer_put_value(writer, count);
    table_writer_put_value(writer, value_bool(exact));
    table_writer_put_text(writer, rule);
    table_writer_end_row(writer);
}

static void print_rows(TableWriter *writer, const Mesh *mesh, const MeshCount *count,
                       const MeshSummary *summary)
{
    static const char *const columns[] = {"what", "count", "exact", "rule"};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_writer_add_column(writer, columns[i]);
    put_row(writer, "points", tally_value(count->points), count->points < UINT64_MAX, NULL);
    put_row(writer, "possible", count_value(count->possible), count->possible <= 0x1p53, NULL);
    for (int i = 0; i < mesh_rule_count(mesh); i++)
        put_row(writer, "removed", count_value(count->removed[i]), count->removed[i] <= 0x1p53,
                mesh_rule_source(mesh, i));
    put_row(writer, "problems", tally_value(summary->problems.count), summary->problems.exact,
            NULL);
    put_row(writer, "builds", tally_value(summary->builds.count), summary->builds.exact, NULL);
}

static void print_rules(TableWriter *writer, const Mesh *mesh, const MeshCount *count)
{
    table_writer_add_column(writer, "rule");
    table_writer_add_column(writer, "removes");
    for (int i = 0; i < mesh_rule_count(mesh); i++) {
        table_writer_put_text(writer, mesh_rule_source(mesh, i));
        table_writer_put_value(writer, count_value(count->removed[i]));
        table_writer_end_row(writer);
    }
}

static char *describe(PartialCount tally, const char *noun)
{
    return g_strdup_printf("%s%" PRIu64 " %s%s", tally.exact ? "" : "at least ", tally.count, noun,
                           tally.count == 1 ? "" : "s");
}

static void print_summary(FILE *out, Format format, const MeshCount *count,
                          const MeshSummary *summary)
{
    g_autofree char *problems = describe(summary->problems, "problem");
    g_autofree char *builds = describe(summary->builds, "distinct build");
    g_autofree char *line =
        g_strdup_printf("%s%" PRIu64 " / %.0f points (actual / max possible), %s, %s",
                        count->points < UINT64_MAX ? "" : "at least ", count->points,
                        count->possible, problems, builds);
    format_print_line(out, format, EMPHASIS_STRONG, line);
}

void mesh_counts_print(FILE *out, Format format, const Mesh *mesh, const Split *split,
                       const MeshCount *count)
{
    g_autoptr(MeshSummary) summary = mesh_summary_new(mesh, split);
    while (mesh_summary_step(summary))
        continue;
    if (format_is_for_people(format)) {
        print_summary(out, format, count, summary);
        if (!mesh_rule_count(mesh))
            return;
    }
    g_autoptr(TableWriter) writer = table_writer_new(out, format);
    if (format_is_for_people(format))
        print_rules(writer, mesh, count);
    else
        print_rows(writer, mesh, count, summary);
    table_writer_finish(writer);
}
