/* `kbench import` of other histories. */
#pragma once

#include "db/history.h"

/* Those that are to be imported. */
typedef struct HistoryImport HistoryImport;

HistoryImport *import_history_new(void);
void import_history_free(HistoryImport *histories);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HistoryImport, import_history_free)

/* Opens one, and lists its runs. */
bool import_history_add(HistoryImport *histories, const char *path, GError **error);
/* Imports every run, and says what became of each. With `tags`, they must come to one run. */
bool import_history_import(const HistoryImport *histories, History *history, GStrv tags,
                           GError **error);
