/* The line above the footer: the filter or a prompt, messages, questions and slow work. */
#pragma once

#include "ui/app.h"

/* Takes the rows that it needs off the bottom of `area`. */
void status_draw(const App *app, Rect *area);
