/* Help with typing a filter: completing its names and values, and recalling earlier ones. */
#pragma once

#include "ui/app.h"

/* Key actions, for while the filter is being typed. */
void suggest_complete(App *app, const char *key);
void suggest_recall(App *app, const char *key);

/* Once the typing has ended: keeps the filter that is then in force, for recall. */
void suggest_remember(const char *filter);
void suggest_close(void);
