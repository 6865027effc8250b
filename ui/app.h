/* What the views share: the history, the open spec and runs, the filter and the status line. */
#pragma once

#include "core/options.h"
#include "ui/keymap.h"
#include "ui/open_run.h"
#include "ui/open_spec.h"
#include "ui/view_refresh.h"
#include "ui/widgets/prompt.h"

enum { MAX_COMPARED = 8 };

/* A view keeps its state in its own file. To add one, write that file and list it in tabs.c. */
typedef struct {
    const char *name;
    const Key *keys;
    /* Works out what to show, through the filter `terms` (may be NULL). It is called when the view,
     * the filter or the data has changed. It fails only if the terms do not fit, and is then
     * called again with others. */
    bool (*load)(App *app, GStrv terms, GError **error);
    const ViewModelOps *model_ops; /* in place of that, for a view of runs */
    /* Optional. Does a few ms of slow work; false if there was none. */
    bool (*work)(App *app);
    void (*draw)(App *app, Rect area);
    void (*move)(Motion motion);
    /* Adds the words after `kbench` that print the same thing; false if nothing is shown. */
    bool (*command)(const App *app, GStrvBuilder *words);
    void (*close)(void);
} View;

extern const View mesh_view, live_view, results_view, history_view, compare_view, insight_view;

typedef void AnswerFunc(App *app, const char *text);

struct App {
    const Options *options;
    History *history;
    OpenSpec *source;    /* the spec; NULL if none was given */
    OpenRun *run;        /* of Live and Results; NULL while the history is empty */
    GPtrArray *compared; /* of OpenRun: Compare's runs, the base first; none, or two and more */
    bool run_chosen;     /* by the user; else it is the last one */
    GStrv problem;       /* chosen with a key, in place of the options'; or NULL */
    const char *metric;  /* to rank by; NULL for each run's own objective */
    int64_t started;     /* the last run that was started here, or 0 */
    uint64_t changes;    /* grows with every change of the history */
    double last_read;    /* when the runs were last read, on clock_now */

    const View *view;
    bool stale;    /* the view must load again at once */
    bool outdated; /* its data has changed, so it loads again at `next_load` */
    double next_load;
    Pager *page;                /* shown in place of the view; or NULL */
    BackgroundTask *pager_task; /* that will add to it; or NULL */

    char *filter;        /* as typed */
    GStrv terms;         /* of the last filter that fitted; never NULL */
    char *filter_error;  /* why `filter` does not fit this view; or NULL */
    char *filter_before; /* while one is being typed; else NULL */

    Prompt *prompt; /* or NULL */
    AnswerFunc *on_answer;
    const Key *choices; /* the answers to a question, or a menu's keys; or NULL */
    char *question;     /* shown while either of those is open; or NULL */
    char *message;      /* until the next key; or NULL */
    Style message_style;
    bool done;
};

/* Opens the history. `options` must outlive it. */
App *app_new(const Options *options, GError **error);
void app_free(App *app);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(App, app_free)

/* Reads a slice of what has changed in the history. True if more can be read at once. */
bool app_follow(App *app);
void app_show(App *app, const View *view);
/* Takes `page`, which may be NULL. */
void app_show_pager(App *app, Pager *page);

void app_show_message(App *app, const char *format, ...) G_GNUC_PRINTF(2, 3);
void app_show_error(App *app, const GError *error);
/* `label` is lent. `on_answer` is not called if the user backs out. */
void app_ask_text(App *app, const char *label, const char *offer, AnswerFunc *on_answer);
/* A question that one of `answers` answers, and any other key puts away. With NULL for
 * those, it is a hint above the open prompt. */
void app_ask_choice(App *app, const Key *answers, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Whether a prompt or a question has the keyboard to itself. */
bool app_is_asking(const App *app);
/* Takes back a question or a menu whose subject has gone. A filter can still be typed. */
void app_drop_question(App *app);

void app_set_filter(App *app, const char *text);
void app_set_terms(App *app, GStrv terms);

bool app_open_run(App *app, int64_t run, GError **error);
/* Closes a run that has been deleted. */
void app_forget_run(App *app, int64_t run);
/* Shows the runs in Compare, each against the first. */
bool app_compare(App *app, const int64_t *runs, int count, GError **error);
/* Splits every open run anew; NULL goes back to the runs' own split. Takes `problem`. */
void app_set_problem(App *app, GStrv problem);
/* Ranks every open run anew. `metric` is lent for good, or NULL. */
void app_set_metric(App *app, const char *metric);

/* What several views do in the same way. */

/* For key tables: whether the open run is one of the history, and not a file. */
bool app_run_is_recorded(const App *app);
/* Asks for a tag, and gives it to the run. */
void app_tag(App *app, int64_t run);
/* Shows the run against the one before it: of the same name, if there is one. */
void app_compare_with_previous(App *app, int64_t run);
void app_show_comparison(App *app, const int64_t *runs, int count);

void app_add_run_word(GStrvBuilder *words, const OpenRun *open_run);
/* --problem and --tune, where the user chose them; and with those, --metric. */
void app_add_split_words(GStrvBuilder *words, const App *app);
void app_add_ranking_words(GStrvBuilder *words, const App *app);
/* Says that there is no run, and how to get one. */
void app_draw_no_run(const App *app, Rect area);

/* Leaving the program. */

/* For key tables. It leaves at once, unless a chore or a run is going. */
void app_ask_quit(App *app, const char *key);
