/* The specs and the runs that the command line names. */
#pragma once

#include "ui/app.h"

/* Opens them, and chooses the first view. */
bool operands_open(App *app, GError **error);
