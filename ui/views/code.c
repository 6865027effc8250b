#include "ui/views/code.h"

#include "base/words.h"
#include "core/code.h"

typedef struct {
    const char *history, *level;
    int64_t run;
    guint32 rows[2];
    CodeReport *report;
    GError *error;
} CodeQuery;

/* What the pager shows, if it shows code. */
static struct {
    guint32 rows[2];
    int count;
    int64_t run;
    CodeLevel level;
    unsigned levels;
} self;

static void run_query(void *data)
{
    CodeQuery *query = data;
    g_autoptr(History) history = history_open(query->history, HISTORY_READ, &query->error);
    if (history)
        code_report_fill(query->report, history, query->run, query->rows, query->level,
                         &query->error);
}

static void add_heading(void *pager, const char *text)
{
    pager_add_heading(pager, text);
}

static void add_row(void *pager, const char *left, const char *right, bool differs)
{
    if (right)
        pager_add_pair(pager, differs ? STYLE_GOOD : STYLE_PLAIN, left, right);
    else
        pager_add(pager, NULL, STYLE_PLAIN, left);
}

static void end_query(App *app, void *data, bool cancelled)
{
    g_autofree CodeQuery *query = data;
    g_autoptr(CodeReport) report = query->report;
    g_autoptr(GError) error = query->error;
    if (cancelled)
        return;
    if (error) {
        pager_add(app->pager, NULL, STYLE_BAD, error->message);
        return;
    }
    self.level = report->level;
    self.levels = report->levels;
    code_lay_out(report, &(CodeSink){add_heading, add_row, app->pager});
}

/* Adds a term for each of the point's values that `other`, which may be NULL, lacks. */
static void add_terms(GPtrArray *words, const char *option, const Point *point, const Point *other)
{
    for (int i = 0; i < point->count; i++) {
        const Binding *binding = &point->bindings[i];
        if (binding->param.flags & PARAM_DERIVED ||
            (other && value_compare(binding->value, point_get(other, binding->param.name)) == 0))
            continue;
        g_autofree char *value = value_to_string(binding->value);
        if (option)
            words_add(words, option);
        words_add_printf(words, "%s=%s", binding->param.name, value);
    }
}

static char *describe_command(const App *app, const CodeQuery *query)
{
    const Code *sides = query->report->sides;
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "kbench", "code");
    app_add_run_word(words, app->run);
    add_terms(words, NULL, sides[0].point, NULL);
    if (query->report->count == 2)
        add_terms(words, "--beside", sides[1].point, sides[0].point);
    if (query->level)
        words_add(words, "--level", query->level);
    if (app->options->db)
        words_add(words, "--db", app->options->db);
    return text_join_words(words_lend(words));
}

static void show_level(App *app, const Table *table, const char *level)
{
    CodeQuery *query = g_new(CodeQuery, 1);
    *query = (CodeQuery){history_path(app->history),
                         level,
                         table->run->id,
                         {self.rows[0], self.rows[1]},
                         .report = code_report_new(table, self.rows, self.count)};
    g_autofree char *title = g_strconcat("Code", level ? ": " : NULL, level, NULL);
    g_autofree char *command = describe_command(app, query);
    app_show_pager(app, pager_new(title, 0));
    pager_set_command(app->pager, command);
    pager_set_owner(app->pager, &self);
    task_start(&app->pager_task, run_query, end_query, query);
    task_await(app, app->pager_task);
}

void code_show(App *app, const Ranking *ranking, const guint32 *rows, int count)
{
    self.rows[0] = rows[0];
    self.rows[1] = rows[count - 1];
    self.count = count;
    self.levels = 0;
    self.run = ranking->table->run->id;
    show_level(app, ranking->table, NULL);
}

void code_show_next_level(App *app, G_GNUC_UNUSED const char *key)
{
    do
        self.level = (self.level + 1) % CODE_LEVEL_COUNT;
    while (!(self.levels & 1U << self.level));
    show_level(app, app->run->table, code_level_names[self.level]);
}

bool code_has_levels(const App *app)
{
    return pager_owner(app->pager) == &self && self.levels & (self.levels - 1) && app->run &&
           open_run_record(app->run)->id == self.run;
}
