/* What the last finished run of the open spec's name says of its points. */
#pragma once

#include "ui/app.h"

/* Starts to read it again, if the history has changed and no run is going; says whether it did.
 * The view loads again once it is read. */
bool precedent_refresh(App *app);
void precedent_forget(void);

bool precedent_has_times(void);
/* In ms; NAN if that run has no time for the point. */
double precedent_time(const Point *point);
/* Seconds a point; or 0. */
double precedent_pace(void);
