/* Words a selector's loss on shapes that were not tuned. */
#pragma once

#include "analysis/selector.h"

/* Returns a sentence on what the reader of an export loses under that rule. */
char *unseen_describe(const Selector *selector, UnseenRule rule);
/* Returns a sentence that names the shape to tune next, or NULL. */
char *unseen_describe_next(const Selector *selector, UnseenRule rule);
/* Appends `unseen_slowdown` and `tune_next` to a JSON object that is still open. */
void unseen_append_json(GString *out, const Selector *selector);
