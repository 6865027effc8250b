/* The state that the views share, and the actions that several of them offer. The state is the
 * history, the open spec and runs, the filter and the status line. */
#pragma once

#include "core/options.h"
#include "ui/keymap.h"
#include "ui/open_run.h"
#include "ui/open_spec.h"
#include "ui/view_refresh.h"
#include "ui/widgets/prompt.h"

enum { MAX_COMPARED = 8 };

/* A view keeps its state in its own file under views/. To add one, write that file and list the
 * view in widgets/bars.c. */
typedef struct {
    const char *name;
    const Key *keys;
    /* Computes what to show, given the filter `terms`, which may be NULL. It is called when the
     * view, the filter or the data has changed. It fails only if the terms do not apply to this
     * view, and is then called again with other terms. */
    bool (*load)(App *app, GStrv terms, GError **error);
    const ViewModelOps *model_ops; /* replaces `load` in a view that shows runs */
    /* Does a few milliseconds of slow work, and returns false if there was none. It may be NULL. */
    bool (*work)(App *app);
    void (*draw)(App *app, Rect area);
    void (*move)(Motion motion);
    /* Adds the arguments of the `kbench` command that prints what the view shows. Returns false if
     * the view shows nothing. */
    bool (*command)(const App *app, GPtrArray *words);
    void (*close)(void);
} View;

extern const View mesh_view, live_view, results_view, history_view, compare_view, insight_view,
    trend_view;

typedef void AnswerFunc(App *app, const char *text);

struct App {
    const Options *options;
    History *history;
    OpenSpec *open_spec; /* NULL if no spec is open */
    OpenRun *run;        /* shown by Live and Results; NULL while the history is empty */
    GPtrArray *compared; /* OpenRun: Compare's runs, base first; never just one */
    bool run_chosen;     /* the user chose `run`; otherwise it is the latest run */
    GStrv problem;       /* the user's problem parameters, overriding the options; or NULL */
    const char *metric;  /* the metric to rank by; NULL for each run's own objective */
    int64_t started;     /* the last run that was started here, or 0 */
    uint64_t changes;    /* counts the changes of the history */
    double last_read;    /* the clock_now at which the runs were last read */

    const View *view;
    bool stale;    /* the view must be refreshed at once */
    bool outdated; /* the view's data has changed, so it is refreshed at `next_load` */
    double next_load;
    Pager *pager;               /* shown in place of the view; or NULL */
    BackgroundTask *pager_task; /* the task that will add text to the pager; or NULL */

    char *filter;        /* the text as the user typed it */
    GStrv terms;         /* the terms of the last valid filter; never NULL */
    char *filter_error;  /* why `filter` does not apply to this view; or NULL */
    char *filter_before; /* the previous filter, while a new one is typed; otherwise NULL */

    Prompt *prompt; /* or NULL */
    AnswerFunc *on_answer;
    const Key *choices; /* the answers to a question, or a menu's keys; or NULL */
    char *question;     /* shown while `prompt` or `choices` is open; or NULL */
    char *message;      /* shown until the next key; or NULL */
    Style message_style;
    char *message_command; /* the command for what the message reports, which y copies; or NULL */
    bool done;
};

/* Opens the history. `options` must outlive the app. */
App *app_new(const Options *options, GError **error);
void app_free(App *app);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(App, app_free)

/* Reads one batch of what has changed in the history. Returns true if more is waiting. */
bool app_follow(App *app);
void app_show(App *app, const View *view);
/* Shows `pager` in place of the view, and takes ownership of it. NULL shows the view again. */
void app_show_pager(App *app, Pager *pager);

void app_show_message(App *app, const char *format, ...) G_GNUC_PRINTF(2, 3);
void app_show_error(App *app, const GError *error);
/* Returns the words of a `kbench` command as one line, with the app's --db. */
char *app_make_command(const App *app, const char *const *words);
/* Puts a command on the clipboard, and shows it. */
void app_copy_command(App *app, const char *command);
/* Opens a prompt that starts with the text `offer`. `label` is borrowed. `on_answer` is not called
 * if the user cancels. */
void app_ask_text(App *app, const char *label, const char *offer, AnswerFunc *on_answer);
/* Shows a question. A key of `answers` answers it, and any other key dismisses it. If `answers` is
 * NULL, the text is a hint above the open prompt. */
void app_ask_choice(App *app, const Key *answers, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Returns whether a prompt or a question receives all keys. */
bool app_is_asking(const App *app);
/* Closes a prompt, question or menu whose subject has gone. The filter's prompt stays open. */
void app_drop_question(App *app);

void app_set_filter(App *app, const char *text);
void app_set_terms(App *app, GStrv terms);

bool app_open_run(App *app, int64_t run, GError **error);
/* Closes a run that has been deleted. */
void app_forget_run(App *app, int64_t run);
/* Shows the runs in Compare, each against the first. */
bool app_compare(App *app, const int64_t *runs, int count, GError **error);
/* Sets the parameters that define a problem in every open run, and takes ownership of `problem`.
 * NULL restores each run's own split. */
void app_set_problem(App *app, GStrv problem);
/* Sets the metric that ranks every open run. `metric` must outlive the app, and may be NULL. */
void app_set_metric(App *app, const char *metric);

/* Returns whether the open run is in the history, rather than read from a file. */
bool app_run_is_recorded(const App *app);
/* Asks for a tag, and gives it to the run. */
void app_tag(App *app, int64_t run);
/* Compares the run with the previous run of the same name, or else with the one just before it. */
void app_compare_with_previous(App *app, int64_t run);
/* Calls app_compare, and shows any error on the status line. */
void app_show_comparison(App *app, const int64_t *runs, int count);

/* Adds the argument that names the run in a command: its number, or its file. */
void app_add_run_word(GPtrArray *words, const OpenRun *open_run);
/* Adds those, and --metric. */
void app_add_ranking_words(GPtrArray *words, const App *app);
/* Draws a message that there is no run, and says how to start one. */
void app_draw_no_run(const App *app, Rect area);

/* Is the action of the quit key. It quits at once, unless a named task or a run is in progress. */
void app_ask_quit(App *app, const char *key);
/* Asks about the newest live run before `stopped`, or quits if there is none. */
void app_quit_past(App *app, int64_t stopped);
