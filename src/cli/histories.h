/* `kbench import` of other histories. */
#pragma once

#include "db/history.h"

/* Those that are to be imported. */
typedef struct Histories Histories;

Histories *histories_new(void);
void histories_free(Histories *histories);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Histories, histories_free)

/* Opens one, and lists its runs. */
bool histories_add(Histories *histories, const char *path, GError **error);
/* Imports every run, and says what became of each. With `tags`, they must come to one run. */
bool histories_import(const Histories *histories, History *history, GStrv tags, GError **error);
