/* Resuming and deleting runs. Each says on the status line if it fails. */
#pragma once

#include "ui/app.h"

/* Starts an engine for what the run lacks, and shows it live. */
void upkeep_resume(App *app, int64_t run);
/* Asks first. */
void upkeep_delete(App *app, const Run *run);
/* Measures the compared runs again, as filtered, and compares the two new runs as they grow. */
void upkeep_rerun(App *app, bool winners);
