#include "ui/chore.h"

#include "ui/app.h"

typedef struct {
    ErrandWork *work;
    ErrandEnd *end;
    void *data;
    char *label;
    Errand *errand;
    bool cancelled;
} Chore;

static GSList *chores; /* the newest first */

bool chore_can_start(App *app, ErrandWork *work)
{
    for (const GSList *link = chores; link; link = link->next) {
        const Chore *chore = link->data;
        if (chore->work == work) {
            app_say(app, "%s is not done yet", chore->cancelled ? "Cancelling" : chore->label);
            return false;
        }
    }
    return true;
}

static void do_chore(void *data)
{
    const Chore *chore = data;
    chore->work(chore->data);
}

static void end_chore(App *app, void *data, bool cut_short G_GNUC_UNUSED)
{
    g_autofree Chore *chore = data;
    chores = g_slist_remove(chores, chore);
    chore->end(app, chore->data, chore->cancelled);
    g_free(chore->label);
}

void chore_start(App *app, const char *label, ErrandWork *work, ErrandEnd *end, void *data)
{
    Chore *chore = g_new(Chore, 1);
    *chore = (Chore){work, end, data, .label = g_strdup(label)};
    chores = g_slist_prepend(chores, chore);
    errand_start(&chore->errand, do_chore, end_chore, chore);
    errand_await(app, chore->errand);
}

static Chore *newest(void)
{
    const GSList *link = chores;
    while (link && ((Chore *)link->data)->cancelled)
        link = link->next;
    return link ? link->data : NULL;
}

const char *chore_label(void)
{
    const Chore *chore = newest();
    return chore ? chore->label : NULL;
}

void chore_cancel(void)
{
    Chore *chore = newest();
    if (!chore)
        return;
    chore->cancelled = true;
    errand_cancel(chore->errand);
}
