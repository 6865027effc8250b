/* Finds what results were compiled to. It reads the builds that were measured, and compiles
 * nothing. */
#pragma once

#include "core/query.h"
#include "report/code.h"

/* Returns a report on one or two of the table's rows, which has their points but no code yet. */
CodeReport *code_report_new(const Table *table, const guint32 *rows, int count);
/* Adds the code of the same rows of a run. It reads no table, so any thread may call it. If `level`
 * is NULL, it takes the last stage that can be read here. */
bool code_report_fill(CodeReport *report, History *history, int64_t run, const guint32 *rows,
                      const char *level, GError **error);

/* Reports on the first result that the query selects. If there are terms `beside`, the second is
 * the result that matches them and is most like the first. */
CodeReport *code_find(History *history, const Query *query, const char *const *beside,
                      const char *level, GError **error);
