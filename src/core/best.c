#include "core/best.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/select.h"
#include "analysis/weights.h"
#include "base/error.h"
#include "base/file.h"
#include "core/export.h"
#include "core/full_check.h"
#include "core/marked_lines.h"
#include "core/run.h"
#include "report/best.h"
#include "report/results.h"

CoverGoal best_goal(int most, double within)
{
    return (CoverGoal){.most = most, .within = within > 0 ? 1 + within : 0};
}

Best *best_choose(History *history, const Query *query, CoverGoal goal, GError **error)
{
    g_autoptr(Best) best = g_new0(Best, 1);
    best->ranked = query_load(history, query, error);
    if (!best->ranked)
        return NULL;
    const Ranking *ranking = best->ranked->ranking;
    if (ranking->size && ranking->split->plain) {
        fail_input(error, "no parameter is known to be tunable; name them with --tune");
        return NULL;
    }
    best->ranked->rows = select_rows(ranking, query->filters, error);
    if (!best->ranked->rows || !weights_check(ranking, error))
        return NULL;
    best->cover = cover_new(ranking, best->ranked->rows, goal);
    if (!best->cover->configs->len) {
        bool filtered = query->filters && *query->filters;
        fail_work(
            error, "there is no winner: no result%s succeeded%s", filtered ? " that matches" : "",
            run_fact(ranking->table->run, FACT_CONSTRAINTS) ? " and met the constraints" : "");
        return NULL;
    }
    return g_steal_pointer(&best);
}

Best *best_choose_checked(History *history, const Query *query, CoverGoal goal, Cancel *cancel,
                          GError **error)
{
    g_autoptr(Best) best = best_choose(history, query, goal, error);
    if (!best || !full_check_is_needed(best->cover))
        return g_steal_pointer(&best);
    const Run *run = best->ranked->table->run;
    Choice choice = {query->rank, query->filters, .goal = goal};
    if (!full_check_picks(history, run, &choice, query->notes,
                          cancel ? cancel : run_catch_signals())) {
        fail_work(error, "the full check was stopped, so nothing is picked");
        return NULL;
    }
    /* By now `last` may name another run. */
    Query again = *query;
    again.id = run->id;
    return best_choose(history, &again, goal, error);
}

static bool lacks_full_check(const Table *table, const GArray *rows)
{
    for (guint i = 0; table->run->id > 0 && table->run->config && i < rows->len; i++) {
        if (row_lacks_full_check(table_row(table, select_at(rows, i))))
            return true;
    }
    return false;
}

static size_t count_fully_checked(const Table *table)
{
    size_t count = 0;
    for (size_t row = 0; row < table_size(table); row++)
        count += !row_lacks_full_check(table_row(table, row));
    return count;
}

bool best_add_selector(Best **best, History *history, const Query *query,
                       const OutputFormat *format, Cancel *cancel, GError **error)
{
    if (!format->config && format->layout != FORMAT_JSON)
        return true;
    /* A config that fails gives way to another. This ends once a round has checked nothing. */
    for (size_t checked = SIZE_MAX;;) {
        Best *now = *best;
        const Table *table = now->ranked->table;
        now->spec = export_load_spec(history, table->run);
        now->selector = selector_new(now->cover, now->ranked->rows, now->spec);
        g_autoptr(GArray) choices = selector_list_choices(now->selector);
        if (!format->config || !format->config->is_selector || !lacks_full_check(table, choices) ||
            checked == count_fully_checked(table))
            return true;
        checked = count_fully_checked(table);
        Choice choice = {query->rank, query->filters, now->cover->goal, choices};
        if (!full_check_picks(history, table->run, &choice, query->notes,
                              cancel ? cancel : run_catch_signals()))
            return fail_work(error, "the full check was stopped, so nothing is picked");
        Query again = *query;
        again.id = table->run->id;
        *best = best_choose(history, &again, choice.goal, error);
        best_free(now);
        if (!*best)
            return false;
    }
}

void best_free(Best *best)
{
    if (!best)
        return;
    selector_free(best->selector);
    g_clear_pointer(&best->spec, spec_free);
    g_clear_pointer(&best->cover, cover_free);
    ranked_free(best->ranked);
    g_free(best);
}

GArray *best_rows(const Cover *cover)
{
    GArray *rows = g_array_new(false, false, sizeof(guint32));
    for (guint i = 0; i < cover->problems->len; i++) {
        guint32 row = cover_problem(cover, i)->row;
        if (row != NO_ROW)
            g_array_append_val(rows, row);
    }
    return rows;
}

static bool is_unsolvable(G_GNUC_UNUSED const Cover *cover, const CoverProblem *problem)
{
    return !problem->solvable;
}

/* Returns a list such as "M=1; M=2 and 3 more", or NULL if no problem passes `test`. */
static char *name_problems(const Cover *cover, bool (*test)(const Cover *, const CoverProblem *))
{
    enum { MOST_NAMED = 10 };
    GString *names = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < cover->problems->len; i++) {
        const CoverProblem *problem = cover_problem(cover, i);
        if (!test(cover, problem))
            continue;
        count++;
        if (count > MOST_NAMED)
            continue;
        g_autoptr(Point) point = cover_problem_point(cover->ranking, problem->sample);
        g_autofree char *name = point_describe(point);
        g_string_append_printf(names, "%s%s", count > 1 ? "; " : "", *name ? name : "the problem");
    }
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %d more", count - MOST_NAMED);
    return g_string_free(names, count == 0);
}

void best_note_unsolvable(const Best *best, const Notes *notes)
{
    g_autofree char *names = name_problems(best->cover, is_unsolvable);
    if (names)
        notes_add(notes, "no config works for %s", names);
    g_autofree char *missed = name_problems(best->cover, cover_misses);
    const GArray *rows = best->ranked->rows;
    int count = 0;
    for (guint i = 0; (names || missed) && i < rows->len; i++)
        count += cover_row_is_cut_off(best->cover->ranking, select_at(rows, i));
    if (count)
        notes_add(notes,
                  "a config cannot serve where it was cut off, as %d result%s; a run with race: "
                  "{cutoff: false} measures them all",
                  count, count == 1 ? " was" : "s were");
}

void best_note_gaps(const Best *best, const Notes *notes)
{
    CoverGoal goal = best->cover->goal;
    if (!goal.most && goal.within == 0)
        return;
    g_autoptr(GPtrArray) gaps = cover_gaps(best->cover, best->ranked->rows);
    bool can_fill = best->ranked->table->run->id != 0;
    if (gaps->len)
        notes_add(notes, "the leading configs were not measured at %u point%s%s", gaps->len,
                  gaps->len == 1 ? "" : "s",
                  can_fill ? "; --fill measures what the spec allows" : "");
}

static bool check_goal(const Cover *cover, GError **error)
{
    g_autofree char *missed = name_problems(cover, cover_misses);
    if (!missed)
        return true;
    g_autofree char *reached = best_summary(cover);
    return fail_work(error, "%s cannot be reached (%s); in the way: %s",
                     isinf(cover->worst) ? "a cover of every problem" : "--within", reached,
                     missed);
}

static bool print(FILE *out, const Best *best, const BestOutput *output, const char *path,
                  GError **error)
{
    if (!output->format->config) {
        best_print(out, output->format->layout, best->cover, best->selector);
        return true;
    }
    ConfigExportRequest request = {best->selector, best->spec,   output->template,
                                   path,           output->keep, output->allows_unfinished};
    return config_export_write(out, output->format->config, &request, error);
}

/* The caller frees the text with free(). */
static char *render(const Best *best, const BestOutput *output, const char *path, GError **error)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    bool printed = out ? print(out, best, output, path, error) : fail_work(error, "out of memory");
    if (out && fclose(out) != 0 && printed)
        printed = fail_work(error, "out of memory");
    if (printed)
        return text;
    free(text);
    return NULL;
}

static bool store(const char *text, const BestOutput *output, const char *path, GError **error)
{
    const ConfigFormat *config = output->format->config;
    MarkedLines lines = {path, output->begin, output->end,
                         config == &config_python || config == &config_triton};
    if (output->only_checks)
        return marked_lines_check(&lines, text, error);
    if (output->begin)
        return marked_lines_write(&lines, text, error);
    g_autofree char *folder = path != output->path ? g_path_get_dirname(path) : NULL;
    g_autoptr(Output) file = !folder || folder_make(folder, error) ? output_new(path, error) : NULL;
    if (!file)
        return false;
    fputs(text, file->stream);
    if (!output_commit(file, error))
        return false;
    if (folder)
        notes_add(output->notes, "wrote %s", path);
    return true;
}

/* Given a folder, a format whose reader looks for a certain name gives the file that name. */
static bool save(const Best *best, const BestOutput *output, GError **error)
{
    const ConfigFormat *config = output->format->config;
    g_autofree char *named = NULL;
    if (config && config->name_file && output->path &&
        (g_str_has_suffix(output->path, "/") || g_file_test(output->path, G_FILE_TEST_IS_DIR))) {
        g_autofree char *name = config->name_file(best->selector, error);
        if (!name)
            return false;
        named = g_build_filename(output->path, name, NULL);
    }
    const char *path = named ? named : output->path;
    char *text = render(best, output, path, error);
    bool saved = text && store(text, output, path, error);
    free(text);
    return saved;
}

static bool save_report(const Best *best, const BestOutput *output, GError **error)
{
    query_note_guess(best->cover->ranking, output->notes);
    if (!best->cover->exact && !format_is_for_people(output->format->layout))
        notes_add(output->notes, "the search was cut short, so a better choice may exist");
    return save(best, output, error);
}

static bool save_configs(const Best *best, const BestOutput *output, GError **error)
{
    if (!save(best, output, error))
        return false;
    g_autofree char *summary = best_summary(best->cover);
    notes_add(output->notes, "%s", summary);
    g_auto(GStrv) remarks = config_export_remarks(output->format->config, best->selector);
    for (char **remark = remarks; *remark; remark++)
        notes_add(output->notes, "%s", *remark);
    return true;
}

bool best_save(const Best *best, const BestOutput *output, GError **error)
{
    g_autofree char *idle = results_describe_idle(run_fact(best->ranked->table->run, FACT_IDLE));
    if (idle)
        notes_add(output->notes, "%s", idle);
    if (output->format->config)
        return check_goal(best->cover, error) && save_configs(best, output, error);
    return save_report(best, output, error) && check_goal(best->cover, error);
}
