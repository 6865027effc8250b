#include "report/best.h"

#include <math.h>

#include "analysis/result_columns.h"
#include "analysis/select.h"
#include "base/json.h"
#include "base/units.h"
#include "report/unseen.h"

static bool is_cover(const Cover *cover)
{
    return cover->goal.most || cover->goal.within > 0;
}

char *best_format_slowdown(double slowdown)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(g_ascii_formatd(digits, sizeof digits, "%.3f", slowdown), "x", NULL);
}

char *best_summary(const Cover *cover)
{
    guint configs = cover->configs->len, problems = 0;
    for (guint i = 0; i < cover->problems->len; i++)
        problems += cover_problem(cover, i)->row != NO_ROW;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u config%s for %u", configs, configs == 1 ? "" : "s", problems);
    if (problems < cover->problems->len)
        g_string_append_printf(text, " of %u", cover->problems->len);
    g_string_append(text, cover->problems->len == 1 ? " problem" : " problems");
    g_autofree char *worst = best_format_slowdown(cover->worst);
    if (isfinite(cover->worst))
        g_string_append_printf(text, "; worst slowdown %s", worst);
    g_autofree char *weighted = best_format_slowdown(cover->weighted);
    if (isfinite(cover->weighted))
        g_string_append_printf(text, "; weighted slowdown %s", weighted);
    if (!cover->exact)
        g_string_append(text,
                        "; not exact: the search was cut short, so a better choice may exist");
    return g_string_free(text, false);
}

/* Frees `point`. NULL is written as null. */
static void append_point(GString *out, const char *key, Point *point)
{
    if (key)
        json_append_key(out, key);
    if (point)
        result_append_params(out, point);
    else
        g_string_append(out, "null");
    point_free(point);
}

static void append_problem(GString *out, const Cover *cover, const CoverProblem *problem)
{
    const Ranking *ranking = cover->ranking;
    bool served = problem->row != NO_ROW;
    g_string_append_c(out, '{');
    append_point(out, "problem", cover_problem_point(ranking, problem->sample));
    append_point(out, "config", served ? cover_config_point(ranking, problem->row) : NULL);
    append_point(out, "params", served ? table_point(ranking->table, problem->row) : NULL);
    json_append_key(out, "time_ms");
    json_append_number(out, served ? table_row(ranking->table, problem->row)->time_ms : NAN);
    json_append_key(out, "slowdown");
    json_append_number(out, problem->slowdown);
    g_string_append_c(out, '}');
}

static void append_whole(GString *out, const Cover *cover, const Selector *selector)
{
    g_string_append(out, "{\"configs\": [");
    for (guint i = 0; i < cover->configs->len; i++) {
        g_string_append(out, i ? ",\n  " : "\n  ");
        append_point(out, NULL, cover_config_point(cover->ranking, select_at(cover->configs, i)));
    }
    g_string_append(out, "\n], \"problems\": [");
    for (guint i = 0; i < cover->problems->len; i++) {
        g_string_append(out, i ? ",\n  " : "\n  ");
        append_problem(out, cover, cover_problem(cover, i));
    }
    g_string_append(out, "\n], \"worst_slowdown\": ");
    json_append_number(out, cover->worst);
    if (!isnan(cover->weighted)) {
        json_append_key(out, "weighted_slowdown");
        json_append_number(out, cover->weighted);
    }
    unseen_append_json(out, selector);
    g_string_append_printf(out, ", \"exact\": %s}\n", cover->exact ? "true" : "false");
}

static void print_json(FILE *out, Format format, const Cover *cover, const Selector *selector)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (format == FORMAT_JSON)
        append_whole(text, cover, selector);
    for (guint i = 0; format == FORMAT_JSONL && i < cover->problems->len; i++) {
        append_problem(text, cover, cover_problem(cover, i));
        g_string_append_c(text, '\n');
    }
    fputs(text->str, out);
}

/* Returns the indices of the table's parameters, with the problem's first. */
static GArray *order_columns(const Ranking *ranking)
{
    GArray *columns = g_array_new(false, false, sizeof(guint32));
    guint problems = 0;
    for (guint32 i = 0; i < ranking->table->params->len; i++) {
        bool first =
            split_is_problem(ranking->split, table_param(ranking->table, (int)i)->param.name);
        g_array_insert_val(columns, first ? problems++ : columns->len, i);
    }
    return columns;
}

static void put_figures(TableWriter *writer, bool for_people, const Cover *cover,
                        const CoverProblem *problem)
{
    const Ranking *ranking = cover->ranking;
    double ms = table_row(ranking->table, problem->row)->time_ms;
    if (for_people) {
        table_writer_take_figure(writer, isnan(ms) ? NULL : units_format_time(ms));
        table_writer_take_figure(writer, best_format_slowdown(problem->slowdown));
    } else {
        table_writer_put_number(writer, ms);
        table_writer_put_number(writer, problem->slowdown);
    }
    if (ranking->metric >= 0)
        table_writer_put_number(writer,
                                table_metric_value(ranking->table, problem->row, ranking->metric));
    if (is_cover(cover))
        table_writer_put_value(writer, value_int(problem->config + 1));
}

static void put_problem(TableWriter *writer, bool for_people, const Cover *cover,
                        const GArray *columns, const CoverProblem *problem)
{
    const Table *table = cover->ranking->table;
    bool served = problem->row != NO_ROW;
    g_autoptr(Point) point = served ? table_point(table, problem->row)
                                    : cover_problem_point(cover->ranking, problem->sample);
    for (guint i = 0; i < columns->len; i++)
        table_writer_put_value(
            writer, point_get(point, table_param(table, (int)select_at(columns, i))->param.name));
    if (served)
        put_figures(writer, for_people, cover, problem);
    else if (for_people)
        table_writer_put_remark(writer, problem->solvable ? "not covered" : "no config works");
    if (!served || cover_misses(cover, problem))
        table_writer_style_row(writer, EMPHASIS_BAD);
    table_writer_end_row(writer);
}

static void print_table(FILE *out, Format format, const Cover *cover)
{
    const Ranking *ranking = cover->ranking;
    bool for_people = format_is_for_people(format);
    g_autoptr(TableWriter) writer = table_writer_new(out, format);
    g_autoptr(GArray) columns = order_columns(ranking);
    for (guint i = 0; i < columns->len; i++)
        table_writer_add_column(
            writer, table_param(ranking->table, (int)select_at(columns, i))->param.name);
    table_writer_add_column(writer, for_people ? "time" : "time_ms");
    table_writer_add_column(writer, "slowdown");
    if (ranking->metric >= 0)
        table_writer_add_column(writer, ranking_objective(ranking));
    if (is_cover(cover))
        table_writer_add_column(writer, "config");
    for (guint i = 0; i < cover->problems->len; i++)
        put_problem(writer, for_people, cover, columns, cover_problem(cover, i));
    table_writer_finish(writer);
}

void best_print(FILE *out, Format format, const Cover *cover, const Selector *selector)
{
    if (format_is_json(format)) {
        print_json(out, format, cover, selector);
        return;
    }
    g_autofree char *summary = best_summary(cover);
    if (format_is_for_people(format) && is_cover(cover))
        format_print_line(out, format, EMPHASIS_STRONG, summary);
    print_table(out, format, cover);
}
