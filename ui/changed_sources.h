/* Tells whether the open run's sources are still what it measured. */
#pragma once

#include "ui/app.h"

/* Looks at the files now and then. Returns whether the answer has changed. */
bool changed_sources_poll(const App *app);
/* Lends the name of a file that has changed since the open run, or returns NULL. */
const char *changed_sources_name(void);
void changed_sources_close(void);
