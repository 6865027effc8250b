#include "ui/chore.h"

#include "ui/app.h"

static struct {
    Errand *errand;
    ErrandEnd *end;
    char *label;
} self;

bool chore_can_start(App *app)
{
    if (self.errand)
        app_say(app, "%s is not done yet", self.label ? self.label : "Cancelling");
    return !self.errand;
}

static void end_chore(App *app, void *data, bool cancelled)
{
    self.errand = NULL;
    g_clear_pointer(&self.label, g_free);
    self.end(app, data, cancelled);
}

void chore_start(App *app, const char *label, ErrandWork *work, ErrandEnd *end, void *data)
{
    self.end = end;
    self.label = g_strdup(label);
    self.errand = errand_start(work, end_chore, data);
    errand_await(app, self.errand);
}

const char *chore_label(void)
{
    return self.label;
}

void chore_cancel(void)
{
    errand_cancel(self.errand);
    g_clear_pointer(&self.label, g_free);
}
