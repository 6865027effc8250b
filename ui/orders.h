/* Small changes to a run. Each is a chore, since another program may be writing to the history, and
 * says on the status line if it fails. */
#pragma once

#include "ui/app.h"

void order_request(App *app, int64_t run, Request request);
/* The program ends once the run has been asked to stop. */
void order_stop_and_quit(App *app, int64_t run);
void order_tag(App *app, int64_t run, const char *tag);
