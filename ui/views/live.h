/* What other parts of the UI ask of the Live view. */
#pragma once

#include "ui/app.h"

/* Puts the cursor on a result, which is then listed even if it is not among its problem's best. */
void live_view_go_to(App *app, guint32 row);
