#include "ui/views/source_diff.h"

#include <string.h>

#include "core/source_diff.h"
#include "ui/task.h"

typedef struct {
    const char *path;
    Query base, other;
    char *text;
    GError *error;
} DiffQuery;

static void run_query(void *data)
{
    DiffQuery *query = data;
    g_autoptr(History) history = history_open(query->path, HISTORY_READ, &query->error);
    if (history)
        query->text = source_diff(history, &query->base, &query->other, &query->error);
}

static Style style_of(const char *line)
{
    if (g_str_has_prefix(line, "--- ") || g_str_has_prefix(line, "+++ "))
        return STYLE_BOLD;
    return *line == '+' ? STYLE_GOOD : *line == '-' ? STYLE_BAD : STYLE_PLAIN;
}

void source_diff_add(Pager *pager, const char *diff)
{
    g_autofree char *text = g_strchomp(g_strdup(diff));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        pager_add(pager, NULL, style_of(*line), *line);
}

void source_diff_add_briefly(Pager *pager, const char *diff, const char *first)
{
    g_auto(GStrv) lines = g_strsplit(diff, "\n", -1);
    g_autofree char *wanted = first ? g_path_get_basename(first) : NULL;
    for (int is_wanted = true; is_wanted >= false; is_wanted--) {
        bool is_shown = !is_wanted;
        for (char **line = lines; *line; line++) {
            if (g_str_has_prefix(*line, "--- ") && line[1] && g_str_has_prefix(line[1], "+++ ")) {
                bool is_gone = g_str_equal(line[1], "+++ /dev/null");
                const char *name = line[!is_gone] + MIN(strlen(line[!is_gone]), strlen("+++ b/"));
                g_autofree char *file = g_path_get_basename(name);
                is_shown = (g_strcmp0(file, wanted) == 0) == is_wanted;
                if (is_shown)
                    pager_add(pager, NULL, STYLE_BOLD, name);
                line++;
            } else if (is_shown && **line && !strchr(" @\\", **line)) {
                g_autofree char *text = strchr("+-", **line)
                                            ? g_strdup_printf("%c %s", **line, g_strchug(*line + 1))
                                            : g_strdup(*line);
                pager_add(pager, NULL, style_of(text), text);
            }
        }
    }
}

static void end_query(App *app, void *data, bool cancelled)
{
    g_autofree DiffQuery *query = data;
    g_autofree char *text = query->text;
    g_autoptr(GError) error = query->error;
    if (cancelled)
        return;
    if (!text || !*text) {
        pager_add(app->pager, NULL, STYLE_DIM,
                  text ? "The runs have the same specs and sources." : error->message);
        return;
    }
    source_diff_add(app->pager, text);
}

void source_diff_show(App *app, const Run *base, const Run *other)
{
    if (base->id < 0 || other->id < 0) {
        app_show_message(app, "a file of results has no sources");
        return;
    }
    app_show_pager(app, pager_new("Sources, from A to B", 0));
    DiffQuery *query = g_new(DiffQuery, 1);
    *query = (DiffQuery){history_path(app->history), {.id = base->id}, .other = {.id = other->id}};
    task_start(&app->pager_task, run_query, end_query, query);
    task_await(app, app->pager_task);
}
