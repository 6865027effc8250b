/* Bisects a change of a trend as a named task, and remembers what each bisection found. */
#pragma once

#include "analysis/trend.h"
#include "ui/app.h"

/* The change is from the entry before `index` to that one. */
void bisect_task_start(App *app, const Trend *trend, const TrendSeries *series, guint index);
/* Returns the latest step of that entry's bisection, or its outcome; or NULL if it has had none. */
char *bisect_task_describe(const TrendEntry *entry);
/* Call this after task_close_all. */
void bisect_task_close(void);
