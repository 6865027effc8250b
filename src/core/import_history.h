/* Imports the runs of other histories. The partitions of one sweep are joined into one run. */
#pragma once

#include "core/import.h"
#include "db/history.h"

/* It holds the other histories open, with the list of their runs. */
typedef struct HistoryImport HistoryImport;

/* It borrows `request`, for its tags and its notes. */
HistoryImport *import_history_new(const ImportRequest *request);
void import_history_free(HistoryImport *histories);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HistoryImport, import_history_free)

/* Opens one history, and lists its runs. */
bool import_history_add(HistoryImport *histories, const char *path, GError **error);
/* Copies every listed run into `history`. */
bool import_history_store(const HistoryImport *histories, History *history, GError **error);
