/* Helps the user to type a filter, by completing names and values and recalling earlier filters. */
#pragma once

#include "ui/app.h"

/* These are the key actions of the filter's prompt. */
void filter_input_complete(App *app, const char *key);
void filter_input_recall(App *app, const char *key);

/* Adds a filter that was in force to those that can be recalled. */
void filter_input_remember(const char *filter);
void filter_input_close(void);
