/* Deleting a run. */
#pragma once

#include "ui/app.h"

/* Asks first. It says on the status line how it went. */
void deletion_ask(App *app, const Run *run);
