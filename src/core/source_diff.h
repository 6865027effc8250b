/* Shows how the specs, sources and scripts of two runs differ. */
#pragma once

#include "core/query.h"

/* Returns a unified diff, which is empty if they are the same. A file whose content is not kept
 * gets a line that says so. Secrets are not shown. */
char *source_diff(History *history, const Query *base, const Query *other, GError **error);
